"""The columns of a step's inputs and targets: the data that meets what a tape watches."""

import functools
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.readings import Meter, Reading
from tfdbg_sql.record.training.tensor_names import is_at_hand, named

_WEIGHING = frozenset({"MatMul", "BatchMatMulV2", "Einsum", "Conv2D"})
_COMPARING = frozenset({"SoftmaxCrossEntropyWithLogits", "Sub", "SquaredDifference", "Mul"})
MEETING_OPS = _WEIGHING | _COMPARING

_MOST_TENSORS = 2  # Of inputs, the first; of targets, the last.
_MOST_COLUMNS = 256
_MOST_ROWS = 1024


class Batch:
    """Gathers the tensors of one step, until its loss is differentiated."""

    def __init__(self) -> None:
        self._given: Any = None  # To the first layer.
        self._inputs: list[Any] = []
        self._targets: deque[Any] = deque(maxlen=_MOST_TENSORS)

    def op_made(self, op_type: str, inputs: Any) -> None:
        if len(inputs) != 2 or not internals.is_taping():
            return
        watched = [internals.is_taped(each) for each in inputs]
        if op_type in _WEIGHING:
            if watched == [False, True] and len(self._inputs) < _MOST_TENSORS:
                self._inputs.append(inputs[0])
        elif sum(watched) == 1 and _column_count(data := inputs[watched.index(False)]):
            self._targets.append(data)

    def layer_called(self, inputs: Any) -> None:
        first = next(iter(tf.nest.flatten(inputs)), None)
        is_data = isinstance(first, tf.Tensor) and not internals.is_taped(first)
        if self._given is None and is_data and internals.is_taping():
            self._given = first

    def first_input(self) -> Any:
        """As near as can be to what the program's arrays hold."""
        tensors = (each for each in (self._given, *self._inputs) if is_at_hand(each))
        return next((each for each in tensors if (each.shape.rank or 0) > 1), None)

    def readings(self, graph_id: str | None) -> Iterator[Reading]:
        for tensor in {id(each): each for each in (*self._inputs, *self._targets)}.values():
            if is_at_hand(tensor) and (count := _column_count(tensor)):
                yield Reading("columns", named([tensor], graph_id), _columns(count), [(tensor,)])


def _column_count(tensor: Any) -> int | None:
    if not (isinstance(tensor, tf.Tensor) and tensor.dtype.is_floating):
        return None
    count = tensor.shape[-1] if tensor.shape.rank in (2, 3) else None
    if tensor.shape.rank == 2 and count is None and tensor.op.type == "Reshape":
        whole = tensor.op.inputs[0].shape  # A loss flattens all axes but the last.
        count = whole[-1] if whole.rank else None
    return count if 1 < (count or 0) <= _MOST_COLUMNS else None


@functools.cache
def _columns(count: int) -> Meter:
    """The mean of each column, and then its mean square."""

    def measure(tensor: Any) -> Any:
        rows = tf.cast(tf.reshape(tensor, [-1, count])[:_MOST_ROWS], tf.float64)
        return tf.reduce_mean(tf.concat([rows, rows * rows], 1), 0)

    return Meter(measure, measure, np.asarray, 2 * count)
