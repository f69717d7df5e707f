"""Gives back the space of removed rows, which DuckDB only reuses, by copying the rest."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tfdbg_sql.store.connection import CATALOG, STORAGE_VERSION, Connection, quote, remove_folders

_MEMORY_LIMIT = "512MB"
_BLOB_ROW_GROUP = 2048  # Reading one value back costs in proportion to it.


@dataclass(frozen=True)
class Compaction:
    """The size of the warehouse's file."""

    bytes_before: int
    bytes_after: int


def compact(connection: Connection, path: Path) -> Compaction:
    """Replace the file that the connection holds for writing. The connection is then of no use.

    Both files stay locked until the new one is in place, so no other process's work is lost.
    """
    path = path.resolve()
    drafts = f".{path.name}.compacting-"
    remove_folders(path.parent, drafts)  # Those of processes that were killed.
    connection.execute(f"CHECKPOINT {CATALOG}")  # Leaves no log that the new file would inherit.
    before = path.stat()
    with tempfile.TemporaryDirectory(prefix=drafts, dir=path.parent) as scratch:
        draft = Path(scratch, "compact.duckdb")
        _copy(connection, draft)
        if draft.stat().st_size < before.st_size:
            _keep_access(path, draft)
            draft.replace(path)
        after = path.stat().st_size
        connection.execute(f"USE memory; DETACH {CATALOG}; DETACH compact")
    return Compaction(before.st_size, after)


def _copy(connection: Connection, draft: Path) -> None:
    attach = f"ATTACH {quote(str(draft))} AS compact (STORAGE_VERSION '{STORAGE_VERSION}'"
    connection.execute(f"SET memory_limit = '{_MEMORY_LIMIT}'")
    connection.execute(f"{attach}); COPY FROM DATABASE {CATALOG} TO compact; CHECKPOINT compact")


def _keep_access(path: Path, draft: Path) -> None:
    shutil.copymode(path, draft)
    old, new = path.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except PermissionError:  # Only root may give a file away, but the group can stay.
            os.chown(draft, -1, old.st_gid)
