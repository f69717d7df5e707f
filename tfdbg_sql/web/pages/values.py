"""A tensor's elements: a histogram, where the bad ones are, and a window onto them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.web.pages.page import Data

WINDOW_ROWS, WINDOW_COLUMNS = 16, 10
_MOST_BINS = 48
_LISTED = 24


def describe_values(array: NDArray[Any], element: int | None) -> Data:
    """The window holds `element`, a row-major index. By default it holds the first bad one."""
    is_text = array.dtype.kind in "OSU"
    if array.dtype.kind == "V" or not array.dtype.type.__module__.startswith("numpy"):
        array = array.astype(np.float32)  # Holds every bfloat16, float8 and int4 exactly.
    flat = array.reshape(-1)
    finite = np.ones(flat.shape, bool) if is_text else np.isfinite(flat)
    bad = np.flatnonzero(~finite)
    if element is None:
        element = int(bad[0]) if len(bad) else 0
    return {
        "histogram": None if is_text or array.dtype.kind == "c" else _histogram(flat[finite]),
        "bad_count": len(bad),
        "bad_elements": [
            {"flat_index": at, "indices": _indices(at, array.shape), "element": flat.item(at)}
            for at in bad[:_LISTED].tolist()
        ],
        "window": _window(array, min(max(element, 0), flat.size - 1)) if flat.size else None,
    }


def _histogram(numbers: NDArray[Any]) -> Data | None:
    if numbers.size < 2:
        return None
    low, high = float(numbers.min()), float(numbers.max())
    if low == high:
        return {"edges": [low, high], "counts": [numbers.size]}
    # A weighted sum, since the difference of two finite numbers may overflow.
    share = np.linspace(0, 1, min(2 * math.isqrt(numbers.size), _MOST_BINS) + 1)
    edges = np.unique(np.clip(low * (1 - share) + high * share, low, high))
    counts, _ = np.histogram(numbers.view(np.uint8) if numbers.dtype == bool else numbers, edges)
    return {"edges": edges.tolist(), "counts": counts.tolist()}


def _window(array: NDArray[Any], element: int) -> Data:
    """The last dimension runs across, and all others run down. A vector runs down."""
    across = array.ndim > 1
    table = array.reshape(-1, array.shape[-1] if across else 1)
    row, column = divmod(element, table.shape[1])
    top, left = row - row % WINDOW_ROWS, column - column % WINDOW_COLUMNS
    block = table[top : top + WINDOW_ROWS, left : left + WINDOW_COLUMNS]
    down = array.shape[:-1] if across else array.shape
    return {
        "first_row": top,
        "first_column": left,
        "chosen_row": row - top,
        "chosen_column": column - left,
        "row_count": table.shape[0],
        "column_count": table.shape[1],
        "rows": [
            {"indices": _indices(top + offset, down), "elements": elements.tolist()}
            for offset, elements in enumerate(block)
        ],
    }


def _indices(flat_index: Any, shape: tuple[int, ...]) -> list[int]:
    return [int(index) for index in np.unravel_index(flat_index, shape)]
