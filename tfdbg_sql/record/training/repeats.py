"""When step after step has the same batch, looks for a larger array that it was taken from.

That tells a loop that is stuck on one batch from descent on the full batch.
"""

import contextlib
import itertools
import json
import math
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals, user_frames
from tfdbg_sql.record.readings import Meter, Reading
from tfdbg_sql.record.summaries import REALS
from tfdbg_sql.record.writer import DumpWriter

_REPEATS = 4  # In a row, after which it looks, once.
_MOST_MEMBERS = 32  # Of an object, a list or a dict, that are looked at.
_MOST_ELEMENTS = 1 << 24  # Of an array, that are searched.


def _middle_row(batch: Any) -> Any:
    """The number of rows, and of that row: its size, its sum and its sum of squares."""
    count = tf.shape(batch)[0]
    row = tf.cast(batch[count // 2 : count // 2 + 1], tf.float64)
    sizes = tf.cast(tf.stack([count, tf.size(row)]), tf.float64)
    return tf.concat([sizes, [tf.reduce_sum(row), tf.reduce_sum(row * row)]], 0)


_MIDDLE_ROW = Meter(_middle_row, _middle_row, np.asarray, 4)


class Repeats:
    def __init__(self, writer: Callable[[], DumpWriter]) -> None:
        self._writer = writer
        self._sliced: list[weakref.ref[Any]] = []
        self._last: list[float] = []
        self._count = 0
        self._has_looked = False

    def dataset_made(self, tensors: Any) -> None:
        if tf.executing_eagerly():
            self._sliced = [*self._sliced[-_MOST_MEMBERS:], *map(weakref.ref, tensors)]

    def readings(self, batch: Any) -> Iterator[Reading]:
        if batch is not None and batch.dtype in REALS and not self._has_looked:
            yield Reading("row", {}, _MIDDLE_ROW, [(batch,)], self._hear)

    def _hear(self, figures: list[float]) -> None:
        self._count = self._count + 1 if figures == self._last else 1
        self._last = figures
        if self._count == _REPEATS and not self._has_looked:
            self._has_looked = True
            count, size, *sums = figures
            with contextlib.suppress(Exception):  # A program may hold anything.
                self._look(count, size, sums)

    def _look(self, count: float, size: float, sums: list[float]) -> None:
        for name, array in {id(each[1]): each for each in self._arrays()}.values():
            if size and math.prod(array.shape[1:]) == size and array.shape[0] > count:
                said = {"rows": array.shape[0], "holds_batch": size > 1 and _holds(array, sums)}
                self._writer().annotate("larger_array", name, json.dumps(said))

    def _arrays(self) -> Iterator[tuple[str, Any]]:
        """The best name of each comes last."""
        spaces = (names for f in user_frames.running() for names in (f.f_locals, f.f_globals))
        named = [pair for names in spaces for pair in list(names.items())]
        members = [pair for name, value in named for pair in _members(name, value)]
        found = [*(("", each()) for each in self._sliced), *members, *named]
        return ((name, value) for name, value in found if _is_array(value))


def _members(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if type(value) in (list, tuple, dict):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        first = itertools.islice(items, _MOST_MEMBERS)
        yield from ((f"{name}[{key!r}]", each) for key, each in first if type(key) in (str, int))
    elif type(value).__dictoffset__:
        own = object.__getattribute__(value, "__dict__") if not isinstance(value, type) else {}
        yield from ((f"{name}.{key}", each) for key, each in list(own.items())[:_MOST_MEMBERS])


def _is_array(value: Any) -> bool:
    if type(value) is np.ndarray:
        return value.ndim > 1 and value.dtype.kind in "fiub"
    is_eager = internals.is_a(value, tf.Tensor) and not tf.is_symbolic_tensor(value)
    return is_eager and value.shape.rank > 1 and value.dtype in REALS


def _holds(array: Any, sums: list[float]) -> bool:
    """Whether one of its rows has that sum and sum of squares, as far as a float32 tells."""
    array = array if isinstance(array, np.ndarray) else internals.elements(array)
    array = array[: max(_MOST_ELEMENTS // array[0].size, 1)]
    rows = array.reshape(len(array), -1)
    with np.errstate(all="ignore"):
        squares = np.einsum("ij,ij->i", rows, rows, dtype=np.float64, casting="unsafe")
        gaps = abs(rows.sum(1, np.float64) - sums[0]), abs(squares - sums[1])
    scale = math.sqrt(sums[1] * rows.shape[1])
    return bool(((gaps[0] <= 1e-6 * scale) & (gaps[1] <= 1e-6 * sums[1])).any())
