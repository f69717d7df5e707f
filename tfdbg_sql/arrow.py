"""Arrow columns from numpy arrays, without a copy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def column(values: NDArray[Any], known: NDArray[np.bool_] | None = None) -> pa.Array:
    """The values, NULL where `known` is false."""
    validity = None if known is None or known.all() else _bitmap(known)
    data = _bitmap(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def labels(codes: NDArray[np.integer[Any]], names: Sequence[str]) -> pa.Array:
    """The name for each code."""
    return pa.array(names, pa.string()).take(column(codes))


def _bitmap(flags: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
