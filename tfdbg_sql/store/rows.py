"""Reads and writes the rows of a run. They go in as Arrow tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfdbg_sql.arrow import column
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.memory import make_room

Row = dict[str, Any]
Record = TypeVar("Record", bound=NamedTuple)

_BYTES_A_ROW = 32 << 10


@dataclass
class RunTables:
    """The tables of the schema `internal`, narrowed to one run."""

    connection: Connection
    run_id: int

    def sql(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of any statement. It must narrow to the run itself."""
        return self.connection.execute(sql).fetchall()

    def rows(self, columns: str, table: str, where: str = "true", by: str = "") -> list[Any]:
        return self.sql(self._select(columns, table, where, by))

    def records(self, kind: type[Record], table: str, by: str = "") -> list[Record]:
        """The rows, with the columns that the fields of a named tuple name."""
        return list(map(kind._make, self.rows(", ".join(kind._fields), table, by=by)))

    def arrays(self, columns: str, table: str, where: str = "true", by: str = "") -> list[Any]:
        """A numpy array for each column. They must be without NULL."""
        found = self.connection.execute(self._select(columns, table, where, by)).fetchnumpy()
        return list(map(np.asarray, found.values()))

    def lists(
        self, name: str, table: str, where: str, by: str
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """Of a column of lists: the length of each, and all their elements one after another."""
        found = self.connection.sql(self._select(name, table, where, by)).to_arrow_table()
        lists = found[name].combine_chunks()
        return np.diff(lists.offsets), np.asarray(lists.values)

    def insert(self, table: str, rows: pa.Table | Iterable[Row]) -> None:
        insert(self.connection, table, rows, f"{self.run_id} AS run_id, *")

    def replace_from_first_change(self, table: str, rows: pa.Table, where: str) -> None:
        """Put these in place of those rows: integers, in the order of their first column, a key.

        What has not changed is not written again, which for a growing run is nearly all.
        """
        key = rows.column_names[0]
        stored = self.arrays(", ".join(rows.column_names), table, where, by="1")
        same = min(len(stored[0]), rows.num_rows)
        for old, new in zip(stored, map(np.asarray, rows.columns), strict=True):
            same = int(np.append(old[:same] != new[:same], True).argmax())
        if same < len(stored[0]):
            self.delete(table, f"{where} AND {key} >= {stored[0][same]}")
        self.insert(table, rows.slice(same))

    def update(self, table: str, assignments: str, where: str = "true") -> None:
        self.sql(f"UPDATE internal.{table} SET {assignments} {self._narrowed(where)}")

    def delete(self, table: str, where: str = "true") -> None:
        self.sql(f"DELETE FROM internal.{table} {self._narrowed(where)}")

    def _select(self, columns: str, table: str, where: str, by: str) -> str:
        order = f"ORDER BY {by}" if by else ""
        return f"SELECT {columns} FROM internal.{table} {self._narrowed(where)} {order}"

    def _narrowed(self, where: str) -> str:
        return f"WHERE run_id = {self.run_id} AND {where}"


def run_on(connection: Connection, tfdbg_sql_rows: pa.Table, sql: str) -> list[tuple[Any, ...]]:
    """Runs SQL that finds these rows by their name, in half the time of registering them."""
    try:
        return connection.execute(sql).fetchall()
    except duckdb.CatalogException as error:
        if "name tfdbg_sql_rows does not exist" in str(error):
            raise KeyboardInterrupt from None  # DuckDB swallows a Ctrl-C while it looks.
        raise


def insert(
    connection: Connection, table: str, rows: pa.Table | Iterable[Row], columns: str = "*"
) -> None:
    """Append to a table of the schema `internal`. Columns that the first row lacks are NULL."""
    new = rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(list(rows))
    if new.num_rows:
        make_room(connection, new.nbytes)
        sql = f"INSERT INTO internal.{table} BY NAME SELECT {columns} FROM tfdbg_sql_rows"
        run_on(connection, new, sql)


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
    indices = column(sources, sources >= 0)
    [contents] = blobs.combine_chunks()["content"].chunks
    spaced = pa.DictionaryArray.from_arrays(indices, contents)  # Which copies no value.
    return blobs.drop_columns("content").take(indices).append_column("content", spaced)
