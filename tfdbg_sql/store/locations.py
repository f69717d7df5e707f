"""Tells a lake from a warehouse or a dump. Every command asks, so this imports nothing heavy."""

import os
from pathlib import Path

from tfdbg_sql.dump.locations import is_url, normal
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.base import Store
from tfdbg_sql.store.connection import LockWait
from tfdbg_sql.store.file import FileStore
from tfdbg_sql.store.lake import CLAIMS, MARKER
from tfdbg_sql.store.release import Release


def store_at(path: Path, release: Release, wait: LockWait | None = None) -> Store:
    """The store that `--db` means."""
    if means_a_lake(path):
        from tfdbg_sql.store.lake.catalog import LakeStore

        return LakeStore(path, release, wait or LockWait())
    return FileStore(path, release, wait or LockWait())


def means_a_lake(db: Path) -> bool:
    """A warehouse is always a local file, so a URL is a lake."""
    return is_url(normal(db)) or holds_a_lake(str(db))


def holds_a_lake(location: str) -> bool:
    """Whether a path given to `ingest` is a lake. If it is out of reach, ingest will say so."""
    place = normal(location)
    if not is_url(place):
        # Unlike Path, this never raises.
        return any(os.path.exists(f"{place}/{n}") for n in (MARKER, CLAIMS))  # noqa: PTH110
    if place.startswith("http"):  # A web server cannot list a lake's files.
        return False
    from tfdbg_sql.store.lake.storage import storage_at

    try:
        storage = storage_at(place)
        return storage.read(MARKER) is not None or any(storage.files(CLAIMS))
    except TfdbgSqlError:
        return False
