"""The health columns of tensors whose elements are known."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfdbg_sql.arrow import column
from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.modes import FEW_ELEMENTS, FINITE, NONFINITE, STATISTICS
from tfdbg_sql.dump.projection import project

_COUNTS = (*NONFINITE, *FINITE)
# Several passes over a block of this many elements stay in the processor's cache.
_BLOCK = 1 << 16
_LONG_ROW = 512

Columns = dict[str, NDArray[Any]]


def health_of(tensors: NDArray[Any], which: Indices) -> dict[str, pa.Array]:
    """Of these rows of `tensors`, which has the elements of one tensor in each."""
    with np.errstate(all="ignore"):
        return (_complex_health if tensors.dtype.kind == "c" else _real_health)(tensors, which)


def _blocks(tensors: NDArray[Any], which: Indices) -> Iterator[tuple[slice, NDArray[Any]]]:
    """Each with the part of `which` that its rows are."""
    size = tensors.shape[1]
    rows_in_block = max(_BLOCK // max(size, 1), 1)
    for row in range(0, len(which), rows_in_block):
        rows = slice(row, row + rows_in_block)
        for start in range(0, size, _BLOCK):
            yield rows, tensors[which[rows], start : start + _BLOCK]


def _complex_health(tensors: NDArray[Any], which: Indices) -> dict[str, pa.Array]:
    """Complex numbers have no sign or order, and so only some of the columns."""
    counts = np.zeros((3, len(which)), np.int64)
    for rows, block in _blocks(tensors, which):
        counts[:, rows] += [
            _count(~np.isfinite(block)),
            _count(np.isnan(block)),
            _count(block == 0),
        ]
    nonfinite, nans, zeros = counts
    return {
        "has_nonfinite": column(nonfinite > 0),
        "nan_count": column(nans),
        "zero_count": column(zeros),
    }


def _real_health(tensors: NDArray[Any], which: Indices) -> dict[str, pa.Array]:
    count, size = len(which), tensors.shape[1]
    totals: Columns = {name: np.zeros(count, np.int64) for name in _COUNTS}
    totals |= {name: np.zeros(count) for name in ("mean", "variance")}
    totals |= {"min_value": np.full(count, np.inf), "max_value": np.full(count, -np.inf)}
    for rows, block in _blocks(tensors, which):
        _merge({name: values[rows] for name, values in totals.items()}, _measure(block))
    finite = _finite_count(totals)
    columns = {name: column(totals[name]) for name in _COUNTS}
    columns |= {name: column(totals[name], finite > 0) for name in STATISTICS}
    columns["has_nonfinite"] = column(finite < size)
    if size <= FEW_ELEMENTS:  # For a larger one it would cost a pass, and its values tell more.
        projections = project(tensors[which])
        columns["projection"] = column(projections, np.isfinite(projections))
    if size == 1:
        columns["value"] = column(tensors[which, 0].astype(np.float64))
    return columns


def _measure(block: NDArray[Any]) -> Columns:
    values = block.astype(np.float64)
    narrow = block if block.dtype == np.float32 else values  # Fewer bytes are quicker to compare.
    low, high = narrow.min(axis=1), narrow.max(axis=1)
    found: Columns = {}
    finite: Any = values.shape[1]
    bad = None
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        bad = ~np.isfinite(narrow)
        finite -= _count(bad)
        found["nan_count"] = _count(np.isnan(narrow))
        found["pos_inf_count"] = _count(narrow == np.inf)
        found["neg_inf_count"] = _count(narrow == -np.inf)
        low = np.where(bad, np.inf, narrow).min(axis=1)
        high = np.where(bad, -np.inf, narrow).max(axis=1)
        values[bad] = 0
        narrow = values
    found["neg_count"], found["pos_count"] = _count(narrow < 0), _count(narrow > 0)
    found["zero_count"] = finite - found["neg_count"] - found["pos_count"]
    divisor = np.maximum(finite, 1)
    mean = np.einsum("ij->i", values) / divisor
    if not np.isfinite(mean).all():  # A sum of doubles can overflow where their mean does not.
        mean = (values / np.reshape(divisor, (-1, 1))).sum(axis=1)
    values -= mean[:, None]
    if bad is not None:
        values[bad] = 0
    variance = np.einsum("ij,ij->i", values, values) / divisor
    return {**found, "min_value": low, "max_value": high, "mean": mean, "variance": variance}


def _merge(totals: Columns, block: Columns) -> None:
    """Add a further stretch of the same tensors, by the usual rule for pooled variance."""
    before, added = _finite_count(totals), _finite_count(block)
    if before.any():
        share = added / np.maximum(before + added, 1)
        shift = block["mean"] - totals["mean"]
        totals["variance"] *= 1 - share
        totals["variance"] += share * (block["variance"] + (1 - share) * shift * shift)
        totals["mean"] += share * shift
    else:
        totals["mean"][:], totals["variance"][:] = block["mean"], block["variance"]
    np.minimum(totals["min_value"], block["min_value"], out=totals["min_value"])
    np.maximum(totals["max_value"], block["max_value"], out=totals["max_value"])
    for name in block.keys() & _COUNTS:
        totals[name] += block[name]


def _finite_count(columns: Columns) -> NDArray[np.int64]:
    count: NDArray[np.int64] = columns["neg_count"] + columns["zero_count"] + columns["pos_count"]
    return count


def _count(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    if flags.shape[1] >= _LONG_ROW:  # Without an axis, numpy counts a word at a time.
        return np.array([np.count_nonzero(row) for row in flags], np.int64)
    counts: NDArray[np.int64] = flags.sum(axis=1, dtype=np.int64)
    return counts
