"""Copies one run of a lake into the tables of a warehouse."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import Connection, connect, transaction
from tfdbg_sql.store.lake.blobs import load_blobs, row_group_size_for
from tfdbg_sql.store.lake.checksums import CheckedFile
from tfdbg_sql.store.lake.descriptions import StoredRun, stored_runs
from tfdbg_sql.store.lake.filesystem import plain_file_errors, register
from tfdbg_sql.store.lake.layout import Lake, damaged, run_tables
from tfdbg_sql.store.lake.reading import table_rows, text_rows
from tfdbg_sql.store.memory import limit_memory
from tfdbg_sql.store.runs import copy_runs, name_runs


def row_group_size(lake: Lake, runs: Iterable[StoredRun]) -> int | None:
    """The row groups of a warehouse that is to take these runs: small for large tensors."""
    for run in runs:
        if "blobs" in run.tables:
            # A file that cannot be read is reported when its turn comes.
            with suppress(TfdbgSqlError), _blob_file(lake, run) as file:
                if size := row_group_size_for(file):
                    return size
    return None


@plain_file_errors()
def load_into(scratch: Path, lake: Lake, revisions: dict[int, str]) -> None:
    """Fill an empty warehouse with runs, under the ids and names that they have in the lake."""
    if not revisions:
        return
    with connect(scratch) as connection:
        runs = stored_runs(connection, lake, revisions)
    with connect(scratch, write=True, row_group_size=row_group_size(lake, runs)) as connection:
        limit_memory(connection)
        for run in runs:
            with transaction(connection):
                load_run(connection, lake, run, run.run_id, run.name)


@plain_file_errors()
def load_run(connection: Connection, lake: Lake, run: StoredRun, run_id: int, name: str) -> None:
    """Copy a run in, within the caller's transaction. Links that older rules made are made anew."""
    register(connection, lake.root)
    rows = {
        table: table_rows(connection, lake, table, [run])
        for table in sorted(run_tables(lake.release).keys() & run.tables - {"blobs"})
        if not (run.is_stale and table.endswith("_links"))
    }
    copy_runs(connection, rows, str(run_id), lambda ids: text_rows(lake, run.text_files(ids)))
    name_runs(connection, {run_id: name})
    if "blobs" in run.tables:
        with _blob_file(lake, run) as file:
            load_blobs(connection, file, run_id)
    if run.is_stale:
        lake.release.relink(connection, run_id)


@contextmanager
def _blob_file(lake: Lake, run: StoredRun) -> Iterator[BinaryIO]:
    try:
        yield CheckedFile(lake.storage, run.file("blobs")).open()
    except (pa.ArrowInvalid, OSError) as error:  # Without checksums, Arrow is the first to notice.
        raise damaged(lake.root, run.file("blobs")) from error
