"""Copies one run of a lake into the tables of a warehouse."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from tfdbg_sql.api.upkeep import relink
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.lake.blobs import are_large, load_blobs
from tfdbg_sql.lake.layout import Lake
from tfdbg_sql.lake.reading import StoredRun, stored_runs, table_rows, text_rows
from tfdbg_sql.lake.tables import run_tables, text_ids_of
from tfdbg_sql.query.text import literal
from tfdbg_sql.store.connection import Connection, connect, transaction
from tfdbg_sql.store.memory import SMALL_ROW_GROUP, limit_memory


def row_group_size(lake: Lake, runs: Iterable[StoredRun]) -> int | None:
    """For the warehouse that is to take these runs: small if they have large tensors."""
    for run in runs:
        if "blobs" in run.tables:
            # A file that cannot be read is reported when its turn comes.
            with suppress(TfdbgSqlError, OSError), _blob_file(lake, run) as file:
                if are_large(file):
                    return SMALL_ROW_GROUP
    return None


def load_into(scratch: Path, lake: Lake, revisions: dict[int, str]) -> None:
    """Fill an empty warehouse with runs, under the ids and names that they have in the lake."""
    if not revisions:
        return
    with connect(scratch) as connection:
        lake.storage.serve(connection)
        runs = stored_runs(connection, lake.root, revisions)
    with connect(scratch, write=True, row_group_size=row_group_size(lake, runs)) as connection:
        limit_memory(connection)
        for run in runs:
            with transaction(connection):
                load_run(connection, lake, run, run.run_id, run.name)


def load_run(connection: Connection, lake: Lake, run: StoredRun, run_id: int, name: str) -> None:
    """Call it within a transaction. Links that older rules made are made anew."""
    lake.storage.serve(connection)
    for table in sorted(run_tables().keys() & set(run.tables)):
        if run.is_stale and table.endswith("_links"):
            continue
        if table == "blobs":
            with _blob_file(lake, run) as file:
                load_blobs(connection, file, run_id)
            continue
        changes = f"{run_id} AS run_id" + (f", {literal(name)} AS name" if table == "runs" else "")
        connection.execute(
            f"INSERT INTO internal.{table} BY NAME "
            f"SELECT * REPLACE ({changes}) FROM ({table_rows(connection, table, [run])})"
        )
    held = connection.execute("SELECT text_id FROM internal.source_texts").fetchall()
    new = text_ids_of(connection, run_id) - {text_id for (text_id,) in held}
    connection.execute(f"INSERT INTO internal.source_texts BY NAME {text_rows(lake, new)}")
    if run.is_stale:
        relink(connection, run_id)


@contextmanager
def _blob_file(lake: Lake, run: StoredRun) -> Iterator[BinaryIO]:
    with lake.storage.open(run.file("blobs")) as file:
        try:
            yield file
        except pa.ArrowInvalid as error:
            raise lake.damaged(run.file("blobs")) from error
