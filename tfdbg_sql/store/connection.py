"""Opens a warehouse file for as long as one piece of work takes."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from tfdbg_sql.errors import TfdbgSqlError, WarehouseLockedError
from tfdbg_sql.store.sql_text import identifier, literal, quote

Connection = duckdb.DuckDBPyConnection
Notify = Callable[[str], None]

CATALOG = "warehouse"
# DuckDB 2's own default does not open in the 1.4 shell.
STORAGE_VERSION = "v1.4.0"
# Windows words its part of the message in the user's language. "already open in" is DuckDB's own.
_LOCKED = re.compile(
    "Conflicting lock|Could not set lock|file handle conflict|already open in|another process"
)
_HOLDER = re.compile(r"(?:held in|open in)\s+(.+?) \(PID (\d+)\)")


def ignore(remark: str) -> None:
    """The `Notify` of those who have no one to tell."""


@dataclass(frozen=True)
class LockWait:
    """How long to wait for another process's lock, and whom to tell."""

    seconds: float = 60.0
    notify: Notify = ignore


def attach_statement(path: Path, *, write: bool, row_group_size: int | None = None) -> str:
    """SQL that makes the file the current database, under a name that no schema can clash with."""
    options = f"STORAGE_VERSION '{STORAGE_VERSION}'" if write else "READ_ONLY"
    if row_group_size:
        options += f", ROW_GROUP_SIZE {row_group_size}"
    return f"ATTACH {quote(str(path))} AS {CATALOG} (TYPE duckdb, {options}); USE {CATALOG}"


def check_path(path: Path) -> None:
    """Refuses a path at which DuckDB cannot keep a file."""
    if path.exists() and not path.is_file():  # A folder, a pipe, or a device such as /dev/null.
        raise _not_a_warehouse(path)
    # DuckDB takes a ? for the start of a URL's query, and then cannot write its log.
    if re.search("[?\ud800-\udfff]", str(path)):
        raise TfdbgSqlError(
            f"DuckDB cannot use {path}, a path that holds a ? or is not UTF-8; "
            "name another file with --db"
        )


@contextmanager
def connect(
    path: Path,
    *,
    write: bool = False,
    wait: LockWait | None = None,
    row_group_size: int | None = None,
) -> Iterator[Connection]:
    """Open the file as it is, whatever its version. A reader blocks a writer, and the reverse."""
    check_path(path)
    # DuckDB makes this folder if it runs short of memory. Two readers must not share one.
    spill = f"{path.name}.spill-"
    connection = duckdb.connect(
        config={"temp_directory": str(path.with_name(spill + os.urandom(4).hex()))}
    )
    try:
        silenced(connection)
        # DuckDB takes rows that are not yet committed for few, and would join them in a loop.
        connection.execute("SET asof_loop_join_threshold = 0")
        statement = attach_statement(path, write=write, row_group_size=row_group_size)
        attach(connection, statement, path, wait or LockWait())
        if write:
            # A checkpoint would merge the small row groups of tensor values, and so copy them all.
            connection.execute("SET max_vacuum_tasks = 0")
            # No one else has the file open, so these are of processes that were killed.
            remove_folders(path.parent, spill)
        yield connection
    finally:
        connection.close()


@contextmanager
def another(connection: Connection) -> Iterator[Connection]:
    """A connection for a second thread. The two share the warehouse, and the tables of `memory`."""
    with connection.cursor() as other:
        silenced(other).execute(f"USE {CATALOG}")
        for name, value in connection.sql("SELECT name, value FROM duckdb_variables()").fetchall():
            other.execute(f"SET VARIABLE {identifier(name)} = {literal(value)}")
        yield other


def silenced(connection: Connection) -> Connection:
    """Without DuckDB's progress bar. In Jupyter without ipywidgets there is none, and SET fails."""
    with suppress(duckdb.InvalidInputException):
        connection.execute("SET enable_progress_bar = false")
    return connection


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    """Commit what the block did, or nothing of it."""
    connection.begin()
    try:
        yield
    except BaseException:
        # A failed commit has rolled back already, and its error is the one to report.
        with suppress(duckdb.Error):
            connection.rollback()
        raise
    connection.commit()


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Turn what DuckDB raises into one line with a cause and a way out."""
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        raise TfdbgSqlError(_in_plain_words(error, path)) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C.
            raise KeyboardInterrupt from None
        raise


def _in_plain_words(error: duckdb.Error, path: Path) -> str:
    reason = one_line(error)
    if any(sign in reason for sign in ("No space left", "quota exceeded", "File too large")):
        return f"no room is left on the disk for {path}; free some space and try again"
    if isinstance(error, duckdb.OutOfMemoryException):
        return f"ran out of memory; ask for fewer rows or runs, or free some memory ({reason})"
    if "read-only mode" in reason:
        return "this statement would change the warehouse; add --write to allow that"
    return reason


def dicts(cursor: Connection) -> list[dict[str, Any]]:
    """The rows of the statement that was just run."""
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]


def one_line(error: duckdb.Error) -> str:
    """DuckDB's message with its hints, and without its excerpt of the statement."""
    return " ".join(str(error).partition("\n\n")[0].split())


def remove_folders(parent: Path, prefix: str) -> None:
    """Clear away scratch folders, as far as that is allowed."""
    with suppress(OSError):
        for entry in parent.iterdir():
            if entry.name.startswith(prefix):
                shutil.rmtree(entry, ignore_errors=True)


def attach(connection: Connection, statement: str, path: Path, wait: LockWait) -> None:
    """Run an `attach_statement`, and wait for whoever holds the file."""
    began = time.monotonic()
    told = False
    while True:
        try:
            file = _inode(path)
            connection.execute(statement)
            if file in (None, _inode(path)):
                return
            # `compact` put a new file in its place between our opening and our locking it.
            connection.execute(f"USE memory; DETACH {CATALOG}")
            continue
        except duckdb.Error as error:
            if not _LOCKED.search(str(error)):
                raise _unopenable(path, error) from error
            holder = _holder(error)
        waited = time.monotonic() - began
        if waited >= wait.seconds:
            raise WarehouseLockedError(
                f"{path} is still held by {holder} after {wait.seconds:g} s; "
                "close that program, or wait longer with --wait SECONDS"
            )
        if not told and waited > 0.5:
            wait.notify(f"Waiting for {path}, which is held by {holder}")
            told = True
        time.sleep(0.05)


def _inode(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ino
    return None


def _holder(error: duckdb.Error) -> str:
    match = _HOLDER.search(str(error))
    return f"{Path(match[1]).name} (PID {match[2]})" if match else "another connection"


def _unopenable(path: Path, error: duckdb.Error) -> TfdbgSqlError:
    reason = str(error).splitlines()[0]
    if "not a valid DuckDB database" in reason:
        return _not_a_warehouse(path)
    return TfdbgSqlError(f"cannot open {path}: {reason}")


def _not_a_warehouse(path: Path) -> TfdbgSqlError:
    return TfdbgSqlError(f"{path} is not a tfdbg-sql warehouse; name another file with --db")
