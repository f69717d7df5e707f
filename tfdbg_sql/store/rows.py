"""Moves Arrow tables into the warehouse."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from tfdbg_sql.store.connection import Connection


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
    run = "" if run_id is None else f"{run_id} AS run_id, "
    with staged(connection, rows):
        connection.execute(f"INSERT INTO internal.{table} BY NAME SELECT {run}* FROM staged")


def insert_dicts(
    connection: Connection, table: str, run_id: int | None, rows: Sequence[Mapping[str, Any]]
) -> None:
    """Like `insert`, for rows that all have the keys of the first."""
    insert(connection, table, run_id, pa.Table.from_pylist(rows))
