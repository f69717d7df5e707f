"""A figure that depends on the order of a tensor's elements, so that a flip or a transpose shows.

It is the sum of each element times a fixed weight between -1 and 1, over the root of their count.
That makes it about as large as an element, and it moves about as far as the elements do.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Of the weights. 509 is in step with no usual dimension, and 16 lets TensorFlow slice in place.
PERIOD = 16 * 509
MARK = -2  # A FULL_NUMERICS summary may begin with this and the projection.
# Scattered by a formula, and not by a generator that numpy might change.
WEIGHTS = 5063 * np.arange(1, PERIOD + 1, dtype=np.int64) ** 3 % 8191 * (2 / 8191) - 1


def project(tensors: NDArray[Any]) -> NDArray[np.float64]:
    """`tensors` has the elements of one tensor in each row."""
    count, size = tensors.shape
    rest = size % PERIOD
    with np.errstate(all="ignore"):
        total = np.einsum("ij,j->i", tensors[:, size - rest :].astype(np.float64), WEIGHTS[:rest])
        if size >= PERIOD:
            periods = tensors[:, : size - rest].reshape(count, -1, PERIOD)
            total += np.einsum("ij,j->i", periods.sum(axis=1, dtype=np.float64), WEIGHTS)
        return np.asarray(total / np.sqrt(size))
