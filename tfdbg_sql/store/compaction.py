"""Gives back the space of removed rows, which DuckDB only reuses, by copying the rest."""

import os
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tfdbg_sql.store.connection import CATALOG, STORAGE_VERSION, Connection, remove_folders
from tfdbg_sql.store.memory import limit_memory
from tfdbg_sql.store.sql_text import quote

_MEMORY_BYTES = 512_000_000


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
    limit_memory(connection, _MEMORY_BYTES)
    connection.execute("SET threads = 1")  # Each would hold a row group of tensor values.
    connection.execute(
        # Without a log, which would take as much room again.
        f"ATTACH {quote(str(draft))} AS compact "
        f"(STORAGE_VERSION '{STORAGE_VERSION}', RECOVERY_MODE 'no_wal_writes');"
        f"COPY FROM DATABASE {CATALOG} TO compact; CHECKPOINT compact"
    )


def _keep_access(path: Path, draft: Path) -> None:
    shutil.copymode(path, draft)
    old, new = path.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        with suppress(PermissionError):  # Only root may give a file away, but the group can stay.
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
