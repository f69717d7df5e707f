"""The rows of an answer, as they stream from the warehouse."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfdbg_sql.store.connection import Connection

if TYPE_CHECKING:
    import pyarrow as pa

_BATCH_ROWS = 2048


class RowStream:
    """Rows that are fetched as they are read, once, while the warehouse is open."""

    def __init__(self, cursor: Connection, batch_rows: int = _BATCH_ROWS) -> None:
        self._cursor = cursor
        self._batch_rows = batch_rows
        self.columns = _distinct([column[0] for column in cursor.description or []])

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        while self.columns and (rows := self._cursor.fetchmany(self._batch_rows)):
            yield from rows

    def arrow(self, batch_rows: int = 32 * _BATCH_ROWS) -> pa.RecordBatchReader:
        import pyarrow as pa

        # DuckDB advises a relation instead, but those cannot also stream plain rows.
        with warnings.catch_warnings(action="ignore"):
            reader = self._cursor.to_arrow_reader(batch_rows) if self.columns else None
        if reader is None:
            return pa.table({}).to_reader()
        schema = pa.schema(map(pa.Field.with_name, reader.schema, self.columns))
        batches = (batch.rename_columns(self.columns) for batch in reader)
        return pa.RecordBatchReader.from_batches(schema, batches)


def _distinct(names: list[str]) -> list[str]:
    """A join may repeat a name, and a dict would then lose a column."""
    taken: dict[str, None] = {}
    for name in names:
        candidate, number = name, 0
        while candidate in taken or (number and candidate in names):
            number += 1
            candidate = f"{name}_{number}"
        taken[candidate] = None
    return list(taken)
