"""The user's cache folder, for DuckDB files that are slow to make and can be made again."""

import atexit
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

_KEPT_SECONDS = 14 * 24 * 3600


def digest(*parts: object) -> str:
    """A short name for these values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def cached_file(entry: str, state: str, make: Callable[[Path], None], *, keep: int = 1) -> Path:
    """The file of an entry in this state, which `make` writes if it is missing.

    It appears whole or not at all. The entry keeps the files of its last `keep` states.
    """
    folder = entry_folder(entry)
    path = folder / f"{state}.duckdb"
    folder.mkdir(exist_ok=True)
    with suppress(OSError):
        os.utime(folder)  # Entries that are in use are kept.
    if path.exists():
        return path
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        make(Path(scratch, path.name))
        with suppress(FileExistsError):  # Windows says so if a rival was quicker.
            Path(scratch, path.name).rename(path)
    with suppress(OSError):
        older = sorted(set(folder.glob("*.duckdb")) - {path}, key=os.path.getmtime, reverse=True)
        for old in older[keep - 1 :]:
            old.unlink()
        for other in folder.parent.glob("*-*"):
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(other, ignore_errors=True)
    return path


def entry_folder(entry: str) -> Path:
    """Where an entry's files lie. If the cache cannot be written, they last for this process."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(home, "tfdbg-sql").absolute()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return (folder if os.access(folder, os.W_OK) else _temporary_folder()) / entry


@cache
def _temporary_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="tfdbg-sql-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
