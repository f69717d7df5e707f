"""Creates a warehouse, tells its format version, and upgrades it."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import cast

import duckdb

from tfdbg_sql.bundled import bundled
from tfdbg_sql.errors import TfdbgSqlError, WarehouseLockedError
from tfdbg_sql.store.connection import (
    Connection,
    LockWait,
    attach,
    attach_statement,
    check_path,
    connect,
    remove_folders,
)

VERSION_TABLE = "tfdbg_sql_version"


class _MigrationError(Exception):
    """Alembic failed, for the reason given."""


def revisions() -> list[str]:
    """The format versions, oldest first. The files are named for them, which spares Alembic."""
    return sorted(file.name[:4] for file in (bundled("migrations") / "versions").glob("[0-9]*.py"))


def fingerprint() -> bytes:
    """Bytes that change whenever a migration does."""
    return b"".join(map(Path.read_bytes, sorted(bundled("migrations").glob("versions/[0-9]*"))))


def exists(path: Path) -> bool:
    """Whether there is a file to protect. An empty one, as `mktemp` leaves, counts as none."""
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


def is_current(connection: Connection, path: Path) -> bool:
    """Whether the file has today's format. Refuses one that is not ours, or is from the future."""
    try:
        rows = connection.execute(f"SELECT version_num FROM internal.{VERSION_TABLE}").fetchall()
    except (duckdb.CatalogException, duckdb.BinderException):
        rows = []
    if not rows:
        raise TfdbgSqlError(
            f"{path} is a DuckDB file but not a tfdbg-sql warehouse; name another file with --db"
        )
    found, known = rows[0][0], revisions()
    if found not in known:
        raise TfdbgSqlError(
            f"{path} has format {found}, from a newer release (this one reads up to {known[-1]}); "
            "upgrade tfdbg-sql"
        )
    return bool(found == known[-1])


def create(path: Path, blank: Path | None = None) -> bool:
    """Make an empty warehouse, or copy a `blank` one, all at once. False if a rival was quicker."""
    path = Path(os.path.realpath(path))  # A symlink stays, and the file appears where it points.
    check_path(path)
    drafts, is_ours = f".{path.name}.draft-", False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not exists(path):
            # The log of a killed writer, whose warehouse was then deleted.
            path.with_name(f"{path.name}.wal").unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(prefix=drafts, dir=path.parent) as scratch:
            draft = Path(scratch) / "new.duckdb"
            if blank:
                shutil.copyfile(blank, draft)
            else:
                _run_alembic(draft, LockWait())
            is_ours = publish(draft, path)
    except (OSError, _MigrationError) as error:
        if not exists(path):  # Otherwise a rival was quicker, and cleared our draft away.
            reason = error.strerror if isinstance(error, OSError) else error
            raise TfdbgSqlError(f"cannot create {path}: {reason}") from error
    remove_folders(path.parent, drafts)  # Also those of processes that were killed.
    return is_ours


def upgrade(path: Path, wait: LockWait) -> None:
    """Apply the missing revisions in one transaction, so that a failure changes nothing."""
    with connect(path, write=True, wait=wait) as connection:
        if is_current(connection, path):  # Another process was quicker.
            return
    try:
        _run_alembic(path, wait)
    except _MigrationError as error:
        raise TfdbgSqlError(
            f"could not bring {path} to the current format: {error}; it is unchanged, "
            "and the release that wrote it still reads it"
        ) from error


def publish(draft: Path, path: Path) -> bool:
    """Give a finished file its name, unless a rival's has it. Says whether it did."""
    try:
        os.link(draft, path)
    except OSError:  # The rival was quicker, or the file system has no hard links.
        if exists(path):
            return False
        draft.replace(path)
    return True


def _run_alembic(path: Path, wait: LockWait) -> None:
    import sqlalchemy
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(bundled("migrations")).replace("%", "%%"))
    engine = sqlalchemy.create_engine("duckdb:///:memory:", poolclass=sqlalchemy.NullPool)
    try:
        with engine.connect() as connection:
            driver = cast(Connection, connection.connection.driver_connection)
            attach(driver, attach_statement(path, write=True), path, wait)
            with connection.begin():
                connection.exec_driver_sql("CREATE SCHEMA IF NOT EXISTS internal")
                config.attributes.update(connection=connection, version_table=VERSION_TABLE)
                command.upgrade(config, "head")
    except WarehouseLockedError:
        raise
    except Exception as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0]
        raise _MigrationError(reason) from error
    finally:
        engine.dispose()
