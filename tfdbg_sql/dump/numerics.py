"""Reads the FULL_NUMERICS summaries whose length depends on the tensor: see `modes.NUMERICS`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tfdbg_sql.dump import dtypes
from tfdbg_sql.dump.arrays import Bytes, Indices
from tfdbg_sql.dump.modes import FINITE, NONFINITE, NUMERICS
from tfdbg_sql.dump.projection import MARK
from tfdbg_sql.dump.summaries import Matrix, Summaries
from tfdbg_sql.dump.tensors import Form

_SIZE, _DTYPE, _RANK = map(NUMERICS.index, ("element_count", "dtype", "rank"))
_COUNTS = [NUMERICS.index(name) for name in (*NONFINITE, *FINITE)]
_DIMS = len(NUMERICS)
_EXACT = 2.0**53  # From here on a float64 cannot hold every integer.


class Elements(NamedTuple):
    """Tensors of one form, with the bytes of one in each row."""

    form: Form
    contents: Bytes


def read_numerics(matrix: Matrix) -> Iterator[tuple[Indices, Summaries | Elements]]:
    """Groups of the rows that have this layout, each with what it holds."""
    is_marked = (matrix[:, :1] == MARK).any(axis=1)
    yield from _read(matrix, np.empty((len(matrix), 0)))
    if len(marked := np.flatnonzero(is_marked)):
        for rows, found in _read(matrix[marked, 2:], matrix[marked, 1:2]):
            yield marked[rows], found


def _read(matrix: Matrix, projections: Matrix) -> Iterator[tuple[Indices, Summaries | Elements]]:
    """`projections` has one column, or none."""
    width = matrix.shape[1]
    if width < _DIMS:
        return
    # The layout of 21 values has a device of -1 where this one has the size.
    is_ours = (matrix[:, 0] == 1) & (matrix[:, _SIZE] >= 0)
    for rank in range(width - _DIMS + 1):
        rows = np.flatnonzero(is_ours & (matrix[:, _RANK] == rank))
        if not len(rows):
            continue
        names = (*NUMERICS, *(f"dim_{axis}" for axis in range(rank)))
        head, extra = matrix[rows, : len(names)], width - len(names)
        fits = Summaries(names, head).readable() & (head[:, _DIMS:] >= 0).all(axis=1)
        with np.errstate(all="ignore"):
            fits &= head[:, _DIMS:].prod(axis=1) == head[:, _SIZE]
            fits &= head[:, _COUNTS].sum(axis=1) == head[:, _SIZE]
        rows = rows[fits & ((head[:, _SIZE] == extra) | (extra == 0))]
        is_read = np.zeros(len(matrix), bool)
        for whole, elements in _elements(matrix, rows[matrix[rows, _SIZE] == extra], len(names)):
            is_read[whole] = True
            yield whole, elements
        if len(rows := rows[~is_read[rows]]):
            slots = np.hstack([matrix[rows, : len(names)], projections[rows]])
            yield rows, Summaries((*names, "projection")[: slots.shape[1]], slots)


def _elements(matrix: Matrix, rows: Indices, start: int) -> Iterator[tuple[Indices, Elements]]:
    forms, which = np.unique(matrix[rows, _DTYPE:start], axis=0, return_inverse=True)
    for number, (code, _rank, *shape) in enumerate(forms.astype(np.int64).tolist()):
        form, chosen = Form(code, tuple(shape)), rows[which.ravel() == number]
        element = dtypes.numpy_type(form.dtype)
        if element is None:
            continue
        if element.kind in "iu":
            chosen = chosen[(abs(matrix[chosen, start:]) < _EXACT).all(axis=1)]
        with np.errstate(all="ignore"):
            values = np.ascontiguousarray(matrix[chosen, start:].astype(element))
        if len(chosen):
            yield chosen, Elements(form, values.view(np.uint8))
