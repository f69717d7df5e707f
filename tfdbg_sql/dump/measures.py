"""The slots of a FULL_NUMERICS summary that depend on the elements, from a few sums of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump.modes import NUMERICS

MEASURES = NUMERICS[: NUMERICS.index("dtype")]
_SWAPS = {"neg_inf_count": "pos_inf_count", "neg_count": "pos_count", "min_value": "max_value"}
_SWAPS |= {second: first for first, second in _SWAPS.items()}
_OPPOSITE = [MEASURES.index(_SWAPS.get(name, name)) for name in MEASURES]
_IS_SIGNED = np.isin(MEASURES, ("min_value", "max_value", "mean"))
_IS_COUNT = np.char.endswith(MEASURES, "_count")
_SIZE = MEASURES.index("element_count")


class Sums(NamedTuple):
    """What TensorFlow's quick kernels find in finite elements. Each is a tensor, or an array."""

    size: Any
    low: Any
    high: Any
    mean: Any
    half_squares: Any  # Half the sum of the squares.
    signs: Any  # How many more elements are positive than negative.
    half_nonzero: Any  # Half the count of those that are either.

    def measures(self) -> list[Any]:
        size, low, high, mean, half_squares, signs, half_nonzero = self
        none, variance = size * 0, 2 * half_squares / size - mean * mean
        counts = [half_nonzero - signs / 2, size - 2 * half_nonzero, half_nonzero + signs / 2]
        return [none + 1, size, none, none, *counts, none, low, high, mean, variance]


def negated(measures: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the opposite elements. Each tensor has a row."""
    return np.where(_IS_SIGNED, -measures[:, _OPPOSITE], measures[:, _OPPOSITE])


def repeated(measures: NDArray[np.float64], sizes: NDArray[Any]) -> NDArray[np.float64]:
    """Of tensors of these sizes, which repeat the measured elements."""
    repeats = sizes / np.maximum(measures[:, _SIZE], 1)
    return np.where(_IS_COUNT, measures * repeats[:, None], measures)
