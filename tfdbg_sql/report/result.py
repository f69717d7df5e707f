"""The rows of an answer, held in memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.results import RowStream
from tfdbg_sql.report.notebook import Shown

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from numpy.typing import NDArray

_BATCH_ROWS = 2048


class Result(Shown):
    """Rows in memory. Iterating gives a dict for each."""

    _panel = "rows"

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    @property
    def columns(self) -> list[str]:
        return list(self._table.column_names)

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self._table.to_batches(_BATCH_ROWS):
            yield from batch.to_pylist(maps_as_pydicts="strict")

    def __repr__(self) -> str:
        return f"<Result: {len(self)} rows of {', '.join(self.columns)}>"

    def dicts(self) -> list[dict[str, Any]]:
        return list(self)

    def tuples(self) -> list[tuple[Any, ...]]:
        return [tuple(row.values()) for row in self]

    def arrow(self) -> pa.Table:
        return self._table

    def numpy(self) -> dict[str, NDArray[Any]]:
        """An array for each column. One with NULLs is masked, so that they are not read as NaN."""
        return {name: _to_numpy(self._table[name]) for name in self.columns}

    def pandas(self) -> pd.DataFrame:
        """A data frame of Arrow-backed columns, which keep NULL apart from NaN. A map is a dict."""
        try:
            import pandas as pd
        except ImportError:
            raise TfdbgSqlError("pandas is not installed; `pip install pandas` adds it") from None
        import pyarrow as pa

        def dtype(arrow_type: pa.DataType) -> Any:
            return None if pa.types.is_map(arrow_type) else pd.ArrowDtype(arrow_type)

        return self._table.to_pandas(types_mapper=dtype, maps_as_pydicts="strict")


def collect(rows: RowStream) -> Result:
    import pyarrow as pa

    table = rows.arrow().read_all()
    for index, field in enumerate(table.schema):
        # A sum of integers is a HUGEINT, which Arrow would hand on as Decimal objects.
        if field.type == pa.decimal128(38, 0):
            try:
                table = table.set_column(index, field.name, table[index].cast(pa.int64()))
            except pa.ArrowInvalid:
                continue
    return Result(table)


def _to_numpy(column: pa.ChunkedArray) -> NDArray[Any]:
    import numpy as np

    present = np.array(column.drop_null().to_numpy())
    if not column.null_count:
        return present
    missing = column.is_null().to_numpy()
    data = np.zeros(len(column), present.dtype)
    data[~missing] = present
    return np.ma.MaskedArray(data, missing)
