"""Keeps a lake's packs in step with its runs. A pack that counts stays, since readers use it."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import Connection, Notify, connect, plain_errors
from tfdbg_sql.store.lake.checksums import put_with_checksums
from tfdbg_sql.store.lake.descriptions import StoredRun, description_rows, stored_runs
from tfdbg_sql.store.lake.layout import Lake
from tfdbg_sql.store.lake.listing import Listing, read_listed
from tfdbg_sql.store.lake.packs import (
    DESCRIPTIONS,
    PACKED_TABLES,
    current_packs,
    new_pack_name,
    pack_file,
)
from tfdbg_sql.store.lake.reading import table_rows
from tfdbg_sql.store.lake.writing import MEMORY_BYTES
from tfdbg_sql.store.memory import limit_memory
from tfdbg_sql.store.sql_text import quote

# Fewer runs are read quickly enough from their own files. More would take long to pack again,
# which is needed whenever one of them is replaced.
LEAST_RUNS, MOST_RUNS = 100, 500
# A query asks for one kind of annotation, and so skips the row groups of the bulky kinds.
_ORDER = {"annotations": "kind, run_id, event_id"}
_ROW_GROUP_ROWS = 16_384


def renew_packs(lake: Lake, warn: Notify) -> None:
    """Remove the packs that do not count, and pack the runs that are in none, if they are many.

    A lake is whole without packs, so a failure is only a warning.
    """
    try:
        with (
            lake.release.scratch_warehouse() as path,
            plain_errors(path),
            connect(path) as connection,
        ):
            limit_memory(connection, MEMORY_BYTES)
            read_listed(lake, partial(_renew, connection, lake, path.parent))
    except TfdbgSqlError as error:
        warn(f"warning: not all runs were packed, so queries across them are slower: {error}")


def _renew(connection: Connection, lake: Lake, scratch: Path, listing: Listing) -> None:
    packs = current_packs(connection, lake, listing.packs, listing.revisions)
    # A rival's unfinished pack goes too, since it looks like a dead writer's. We pack its runs.
    for name in listing.pack_files.keys() - {pack.name for pack in packs}:
        for file in listing.pack_files[name]:
            lake.storage.remove(file)
    packed = {run_id for pack in packs for run_id in pack.run_ids}
    loose = {id_: revision for id_, revision in listing.revisions.items() if id_ not in packed}
    if len(loose) < LEAST_RUNS:
        return
    # By age, so that the runs which still grow share a few packs.
    runs = [run for run in stored_runs(connection, lake, loose) if not run.is_stale]
    count = math.ceil(len(runs) / MOST_RUNS) if len(runs) >= LEAST_RUNS else 0
    for n in range(count):
        share = runs[n * len(runs) // count : (n + 1) * len(runs) // count]
        _write_pack(connection, lake, share, scratch / "pack.parquet")


def _write_pack(connection: Connection, lake: Lake, runs: Sequence[StoredRun], draft: Path) -> None:
    runs = sorted(runs, key=lambda run: run.run_id)  # A filter on the run then skips row groups.
    revisions = {run.run_id: run.revision for run in runs}
    name = new_pack_name(lake, revisions)
    parts = {DESCRIPTIONS: description_rows(lake.root, revisions)}
    for table in PACKED_TABLES:
        small = (run for run in runs if table not in run.large_tables)
        rows = table_rows(connection, lake, table, small)
        parts[table] = f"FROM ({rows}) ORDER BY {_ORDER[table]}" if table in _ORDER else rows
    options = f"FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE {_ROW_GROUP_ROWS}"
    for part, rows in parts.items():
        connection.execute(f"COPY ({rows}) TO {quote(str(draft))} ({options})")
        put_with_checksums(lake.storage, draft, pack_file(part, name))
