"""Memory for the copies of variables, which is used over and over.

To touch fresh memory costs several times as much as to copy into it. Left to TensorFlow, the copies
would take new memory in the arena of each of its threads.
"""

import contextlib
import os
import sys
import threading
import weakref
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.variables import Variable

_BLOCKS = 3  # For the two segments of the window, and the one that begins.
_WORTHWHILE = range(1 << 18, 1 << 25)  # Elements. More are not set aside before they are needed.


class _Copy:
    """Stands in for a tensor, of which it has what the recorder uses."""

    dtype = tf.float32

    def __init__(self, array: Any) -> None:
        self._array = array

    def _numpy(self) -> Any:
        return self._array

    def _num_elements(self) -> int:
        return int(self._array.size)


def as_tensor(value: Any) -> Any:
    if not isinstance(value, _Copy):
        return value
    with internals.unheard(), tf.device("CPU:0"):
        return tf.constant(np.array(internals.elements(value)))


class Shelf:
    def __init__(self) -> None:
        self._free: deque[Any] = deque()
        self._size = 0  # Of each block. It stays 0 if there are none.

    def prepare(self, variables: Iterable[Variable]) -> None:
        """Sets memory aside for these, while the first call that writes them leaves a core idle."""
        if self._size or (size := sum(v.size for v in variables if _fits(v))) not in _WORTHWHILE:
            return
        self._size = size
        with contextlib.suppress(RuntimeError):  # Python may refuse a thread, as it ends.
            threading.Thread(target=self._fill, name="tfdbg-sql", daemon=True).start()

    def copied(self, values: dict[Variable, Any]) -> dict[Variable, Any]:
        """Copies of those that fit, if they fill most of a block and one is free."""
        arrays = {v: internals.elements(x) for v, x in values.items() if x is not None and _fits(v)}
        size = sum(each.size for each in arrays.values())
        if not (self._free and self._size / 2 < size <= self._size):
            return {}
        block, start, copies = self._free.pop(), 0, {}
        lease = np.asarray(memoryview(block))  # Each view keeps this alive, and not just the block.
        weakref.finalize(lease, self._free.append, block)
        for variable, array in arrays.items():
            copy = lease[start : start + array.size].reshape(array.shape)
            copy[...], start = array, start + array.size
            copies[variable] = _Copy(copy)
        return copies

    def _fill(self) -> None:
        if sys.platform == "linux":  # Elsewhere `nice` is for all threads.
            with contextlib.suppress(OSError):
                os.nice(19)
        for _ in range(_BLOCKS):
            self._free.append(np.ones(self._size, np.float32))


def _fits(variable: Variable) -> bool:
    return variable.value_dtype is tf.float32 and "CPU" in variable.device
