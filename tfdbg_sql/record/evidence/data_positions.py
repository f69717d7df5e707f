"""Finds the rows of a batch in the array that `fit` was given, which it may have shuffled."""

from typing import Any

import numpy as np

from tfdbg_sql.record.evidence.moment import Array, Arrays

_MOST_COMPARISONS = 1 << 31


def positions_in(data: Any, batch: Arrays) -> list[int | None]:
    """None for a row that is not there, or is there twice."""
    rows = next(iter(batch.values()), np.zeros(()))
    if data is None or not rows.ndim or not rows.size or rows.dtype.kind not in "fiub":
        return []
    table, rows = np.asarray(data), rows.reshape(len(rows), -1)
    is_alike = table.dtype.kind in "fiub" and table.size == len(table) * rows.shape[1]
    if not is_alike or len(table) * len(rows) > _MOST_COMPARISONS:
        return []
    table = table.reshape(len(table), -1)
    found = [_matches(table, row) for row in rows]
    starts = [each[0] - at for at, each in enumerate(found) if len(each) == 1]
    if (
        len(starts) > 1 and len(set(starts)) == 1
    ):  # They are in order, which tells equal rows apart.
        found = [each[each == starts[0] + at] for at, each in enumerate(found)]
    return [int(each[0]) if len(each) == 1 else None for each in found]


def _matches(table: Array, row: Array) -> Array:
    """The largest elements tell the most, as in an image on black."""
    left = np.arange(len(table))
    for columns in np.split(np.argsort(-np.abs(row.astype(float))), [1, 4, 16, 64]):
        there, here = table[np.ix_(left, columns)].astype(row.dtype), row[columns]
        left = left[((there == here) | (there != there) & (here != here)).all(axis=1)]
    return left
