"""Moves Arrow tables into the warehouse."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfdbg_sql.arrow import column
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.memory import make_room

_BYTES_A_ROW = 32 << 10


@contextmanager
def staged(connection: Connection, rows: pa.Table) -> Iterator[None]:
    """Within the block, SQL sees the rows as the relation `staged`."""
    connection.register("staged", rows)
    yield
    # Not in a `finally`: after an error the transaction takes no further statement.
    connection.unregister("staged")


def insert(connection: Connection, table: str, run_id: int | None, rows: pa.Table) -> None:
    """Append to a table of the schema `internal`. Columns left out are NULL."""
    if not rows.num_rows:
        return
    make_room(connection, rows.nbytes)
    run = "" if run_id is None else f"{run_id} AS run_id, "
    # DuckDB finds the local variable by its name, in half the time that registering it takes.
    tfdbg_sql_new_rows = rows  # noqa: F841
    try:
        connection.execute(
            f"INSERT INTO internal.{table} BY NAME SELECT {run}* FROM tfdbg_sql_new_rows"
        )
    except duckdb.CatalogException as error:
        if "name tfdbg_sql_new_rows does not exist" in str(error):
            raise KeyboardInterrupt from None  # DuckDB swallows a Ctrl-C while it looks.
        raise


def insert_dicts(
    connection: Connection, table: str, run_id: int | None, rows: Sequence[Mapping[str, Any]]
) -> None:
    """Like `insert`, for rows that all have the keys of the first."""
    insert(connection, table, run_id, pa.Table.from_pylist(rows))


def make_writable(connection: Connection, table: str) -> None:
    """Where a lake's catalog has a view of files in place of a table, copy its rows in."""
    views = f"FROM duckdb_views() WHERE (schema_name, view_name) = ('internal', '{table}')"
    if connection.execute(views).fetchall():
        connection.execute(
            f"CREATE TABLE internal.copied AS FROM internal.{table}; DROP VIEW internal.{table};"
            f"ALTER TABLE internal.copied RENAME TO {table}"
        )


def with_filler_rows(blobs: pa.Table, sizes: NDArray[np.int64]) -> pa.Table:
    """The rows for `internal.blobs`, with rows of NULL after each large value.

    DuckDB holds 2,048 rows in memory at once, to commit as to scan. Of 4 MB tensors that would be
    8 GB; spaced out so, it is never much over 64 MB.
    """
    lengths = 1 + sizes // _BYTES_A_ROW
    if lengths.max() == 1:
        return blobs
    sources = np.full(lengths.sum(), -1)
    sources[np.cumsum(lengths) - lengths] = np.arange(len(sizes))
    return blobs.take(column(sources, sources >= 0))
