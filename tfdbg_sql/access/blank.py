"""An empty warehouse of this release, made once and kept in the user's cache folder.

Running Alembic and installing the library takes two seconds; copying the result, a millisecond.
"""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from tfdbg_sql.bundled import bundled
from tfdbg_sql.query.install import install
from tfdbg_sql.query.library import fingerprint
from tfdbg_sql.store import schema
from tfdbg_sql.store.connection import connect

_KEPT_SECONDS = 14 * 24 * 3600


@cache
def release() -> str:
    """Changes with the tables and with the query library."""
    digest = hashlib.sha256(fingerprint().encode())
    for path in sorted((bundled("migrations") / "versions").glob("[0-9]*")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def cache_folder() -> Path:
    """Holds nothing that cannot be made again."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(home, "tfdbg-sql").absolute()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else _stand_in()


@cache
def _stand_in() -> Path:
    folder = tempfile.mkdtemp(prefix="tfdbg-sql-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def blank_file() -> Path:
    path = cache_folder() / f"blank-{release()}" / "blank.duckdb"
    if not path.exists():
        forget_old_entries()
        with drafting(path) as draft:
            schema.create(draft)
            with connect(draft, write=True) as connection:
                install(connection)
    return path


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """Where to build what is to appear whole at `path`, unless a rival's is there first."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        try:
            Path(scratch, path.name).rename(path)
        except OSError:
            if not path.exists():
                raise


def forget_old_entries() -> None:
    for kind in ("blank", "lake"):
        for entry in cache_folder().glob(f"{kind}-*"):
            with suppress(OSError):
                if time.time() - entry.stat().st_mtime > _KEPT_SECONDS:
                    shutil.rmtree(entry)


@contextmanager
def scratch_warehouse(parent: str | Path | None = None) -> Iterator[Path]:
    """An empty warehouse, alone in a folder that goes when the block ends."""
    with tempfile.TemporaryDirectory(prefix="tfdbg-sql-", dir=parent) as scratch:
        yield shutil.copyfile(blank_file(), Path(scratch, "scratch.duckdb"))
