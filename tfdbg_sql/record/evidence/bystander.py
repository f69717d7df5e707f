"""Keeps the moment before a harm in eager code, whose ops show their inputs as they run."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import attributes, internals
from tfdbg_sql.record.evidence.moment import KeptOp, Moment, as_array, is_birth, is_finite
from tfdbg_sql.record.evidence.spies import BATCH_READS
from tfdbg_sql.record.variables import Variable
from tfdbg_sql.record.watch import snapshots
from tfdbg_sql.record.watch.effects import ON_VARIABLES, READS_VARIABLE
from tfdbg_sql.record.writer import DumpWriter

_MOST_MOMENTS = 4
_MOST_GIVEN = 8
_MOST_AXES = 6


class Bystander:
    """A step ends with an update or a call. `is_live` says whether ops are heard as they run."""

    def __init__(
        self, writer: DumpWriter, variables: dict[int, Variable], is_live: Callable[[], bool]
    ) -> None:
        self._writer = writer
        self._variables = variables
        self._is_live = is_live
        self._left = _MOST_MOMENTS
        self._read: list[Any] = []  # In this step, from a dataset,
        self._given: list[Any] = []  # and from numpy.
        self._last_reads: dict[Variable | None, int] = {}  # As counts of executions.
        self._moment: Moment | None = None  # Once this step has a non-finite value.

    def hear(self, op_type: str, inputs: Any, outputs: Any, attrs: Any) -> None:
        if not self._left:
            return
        if READS_VARIABLE.fullmatch(op_type):
            self._last_reads[self._variable(inputs)] = self._writer.execution_count
        elif op_type.startswith("__inference_"):
            self._read, self._given, self._moment = [], [], None
        elif ON_VARIABLES.fullmatch(op_type):
            self._hear_write(inputs)
        else:
            self._hear_op(op_type, inputs, outputs, attrs)

    def _hear_write(self, inputs: Any) -> None:
        if self._moment and not all(map(is_finite, _arrays(inputs))):
            self._write()
        variable = self._variable(inputs)
        if variable and variable.is_trainable:  # And not a seed, or a moving mean.
            self._given, self._moment = [], None

    def _variable(self, inputs: Any) -> Variable | None:
        return self._variables.get(internals.tensor_id(inputs[0])) if inputs else None

    def _hear_op(self, op_type: str, inputs: Any, outputs: Any, attrs: Any) -> None:
        if op_type in BATCH_READS and any(map(internals.rank, outputs)):
            self._read, self._moment = list(outputs), None
        elif op_type == "_EagerConst" and _may_be_data(outputs[0]):
            self._given = [*self._given[1 - _MOST_GIVEN :], outputs[0]]
        floats = [each for each in outputs if each.dtype.is_floating]
        if self._is_live() and not all(map(is_finite, _arrays(floats))):
            self._look_at(op_type, inputs, outputs, attrs)

    def finish(self, has_failed: bool) -> None:
        """A program without variables keeps its results in Python."""
        if has_failed and (self._read or self._given):
            self._moment = Moment(self._weights())
            self._write()
        elif self._moment and self._moment.ops and not self._variables:
            self._write()

    def _look_at(self, op_type: str, inputs: Any, outputs: Any, attrs: Any) -> None:
        taken, given = _arrays(inputs), _arrays(outputs)
        is_data = op_type in BATCH_READS or op_type == "_EagerConst"
        is_born = not is_data and len(taken) == len(inputs) and is_birth(taken, given)
        if is_born or (is_data and given[0].ndim):
            self._moment = self._moment or Moment(self._weights())
        if self._moment and is_born and internals.op_definition(op_type):
            op = KeptOp(op_type, attributes.of_eager_op(op_type, attrs), taken, given)
            self._moment.keep((None, str(internals.tensor_id(outputs[0]))), op)
        if self._moment and not is_data and not given[0].ndim:  # Such as the loss.
            self._write()

    def _weights(self) -> snapshots.Values:
        handles = {each: each.tensor() for each in list(self._variables.values())}
        with internals.unnoticed(), tf.init_scope():
            return snapshots.read(handles)

    def _write(self) -> None:
        moment, self._moment = self._moment, None
        if moment:
            arrays = _arrays(self._read or self._given)
            if not self._read and arrays:
                rows = len(max(arrays, key=lambda each: each.size))
                arrays = [each for each in arrays if len(each) == rows]
            # An earlier model may still be alive. Of two namesakes, the first keeps the name.
            in_use_first = sorted(moment.weights, key=lambda v: -self._last_reads.get(v, -1))
            moment.weights = {each: moment.weights[each] for each in in_use_first}
            moment.batch = {f"batch[{at}]": each for at, each in enumerate(arrays)}
            moment.write(self._writer, self._writer.execution_count)
            self._left -= 1


def _may_be_data(tensor: Any) -> bool:
    """Shapes, axes and seeds come from Python too."""
    rank = internals.rank(tensor)
    return rank > 1 or (
        rank == 1 and (tensor.dtype.is_floating or internals.size(tensor) > _MOST_AXES)
    )


def _arrays(tensors: Any) -> list[Any]:
    return [as_array(each) for each in tensors if each.dtype.is_numpy_compatible]
