"""Names for the numpy arrays that the readers pass around, and views of raw bytes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]


def at_every_byte(data: Bytes, dtype: str) -> NDArray[Any]:
    """A view whose element i is the number that begins at byte i."""
    count = max(len(data) - np.dtype(dtype).itemsize + 1, 0)
    return np.ndarray((count,), dtype, data, strides=(1,))


def windows(data: Bytes, width: int) -> Bytes:
    """A view whose row i is the `width` bytes from byte i on."""
    return np.ndarray((len(data) - width + 1, width), np.uint8, data, strides=(1, 1))
