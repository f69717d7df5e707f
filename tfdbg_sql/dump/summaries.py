"""The health columns that each debug mode's summary tensor gives."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfdbg_sql.arrow import column, labels
from tfdbg_sql.dump import dtypes
from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.dump.modes import FINITE, LAYOUTS, NONFINITE, STATISTICS, Mode
from tfdbg_sql.dump.tensors import MAX_RANK

Matrix = NDArray[np.float64]

_FLOATS = (*STATISTICS, "projection", *LAYOUTS[Mode.REDUCE_INF_NAN_THREE_SLOTS])


class Summaries:
    """Summaries of one layout, one in each row of a matrix."""

    def __init__(self, layout: tuple[str, ...], matrix: Matrix) -> None:
        self._slots = dict(zip(layout, np.ascontiguousarray(matrix.T), strict=True))
        self._count = len(matrix)
        with np.errstate(invalid="ignore"):
            self._integers = {
                name: values.astype(np.int64)
                for name, values in self._slots.items()
                if name not in _FLOATS
            }

    def readable(self) -> Flags:
        """Which rows hold whole numbers where the layout has them."""
        readable = np.ones(self._count, bool)
        for name, integers in self._integers.items():
            readable &= integers == self._slots[name]
            if name in ("rank", "dtype"):
                readable &= (integers >= 0) & (integers <= MAX_RANK)
        return readable

    def name_a_device(self) -> Flags:
        """TensorFlow always writes -1 for the device, so no column holds it."""
        return np.broadcast_to(self._integers.get("device", -1) != -1, self._count)

    def columns(self) -> dict[str, pa.Array]:
        if "nan" in self._slots:
            return self._three_slots()
        integers = self._integers
        plain = ("tf_tensor_id", "rank", "element_count", *NONFINITE, *FINITE)
        columns = {name: column(integers[name]) for name in plain if name in integers}
        if "has_nonfinite" in integers:
            columns["has_nonfinite"] = column(integers["has_nonfinite"] != 0)
        if "nan_count" in integers:
            columns["has_nonfinite"] = column(self._total(NONFINITE) > 0)
        if "dtype" in integers:
            names = [dtypes.by_code(code).name for code in range(integers["dtype"].max() + 1)]
            columns["dtype"] = labels(integers["dtype"], names)
        if "dim_0" in integers or "mean" in self._slots:
            columns["shape"] = self._shapes()
        if "mean" in self._slots:
            some_finite = self._total(FINITE) > 0
            columns |= {name: column(self._slots[name], some_finite) for name in STATISTICS}
            columns["value"] = self._only_element()
        if (projections := self._slots.get("projection")) is not None:
            columns["projection"] = column(projections, np.isfinite(projections))
        return columns

    def _total(self, names: tuple[str, ...]) -> Any:
        return sum(self._integers[name] for name in names)

    def _three_slots(self) -> dict[str, pa.Array]:
        """A slot tells that there is none of its kind, or some, but not how many."""
        absent = {f"{name}_count": values == 0 for name, values in self._slots.items()}
        zeros = np.zeros(self._count, np.int64)
        columns = {name: column(zeros, known) for name, known in absent.items()}
        return {**columns, "has_nonfinite": column(~np.logical_and.reduce(list(absent.values())))}

    def _shapes(self) -> pa.Array:
        """Each as long as its rank. Where the layout has fewer dimensions, the first are NULL."""
        ranks = self._integers["rank"]
        ends = np.cumsum(ranks)
        rows = np.repeat(np.arange(self._count), ranks)
        axes = np.arange(len(rows)) - (ends - ranks)[rows]
        known = [values for name, values in self._integers.items() if name.startswith("dim_")]
        slots = axes - np.maximum(ranks - len(known), 0)[rows]
        dims = np.array(known, np.int64).reshape(-1, self._count)[slots.clip(0), rows]
        offsets = column(np.append(0, ends).astype(np.int32))
        return pa.ListArray.from_arrays(offsets, column(dims, slots >= 0))

    def _only_element(self) -> pa.Array:
        kinds = [self._integers[name] > 0 for name in NONFINITE]
        values = np.select(kinds, [-np.inf, np.inf, np.nan], self._slots["min_value"])
        return column(values, self._integers["element_count"] == 1)
