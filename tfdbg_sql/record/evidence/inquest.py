"""Runs a call that came to harm once more, to keep the moment just before that."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FAILED_NODE
from tfdbg_sql.record import attributes
from tfdbg_sql.record.evidence.batch_names import BatchNames
from tfdbg_sql.record.evidence.data_positions import positions_in
from tfdbg_sql.record.evidence.moment import Array, KeptOp, Moment, as_array, is_birth, unused_name
from tfdbg_sql.record.evidence.spies import Spies
from tfdbg_sql.record.rewrite.nodes import original_name
from tfdbg_sql.record.settings import notify
from tfdbg_sql.record.tracing import Tracing
from tfdbg_sql.record.watch.journal import Call
from tfdbg_sql.record.watch.kinds import Kinds
from tfdbg_sql.record.watch.replay import Replay
from tfdbg_sql.record.watch.snapshots import Values
from tfdbg_sql.record.watch.tapes import Copies

_MOST_INQUESTS = 4


class Inquests:
    """`data` gives the first array that the last `fit` was given, if there is one."""

    def __init__(self, tracing: Tracing, data: Callable[[], Any]) -> None:
        self.copies = Copies()
        self.are_left = _MOST_INQUESTS
        self._tracing = tracing
        self._data = data

    def hold(self, call: Call, values: Values, is_exact: bool = True) -> None:
        """Of the call that was written last. `values` are its variables' before it."""
        if self.are_left:
            self.are_left -= 1
            try:
                moment = _Inquest(dataclasses.replace(call, values=values), self._tracing).find(
                    self.copies
                )
                moment.positions = positions_in(self._data(), moment.batch)
                moment.write(self._tracing.writer, self._tracing.eager_ops.last_call, is_exact)
            except Exception as error:  # The recording is worth more.
                notify(
                    f"Warning: the batch and weights of step {call.step} are not kept. {error!r}"
                )


class _Inquest:
    def __init__(self, call: Call, tracing: Tracing) -> None:
        self._call = call
        self._graph_ids = tracing.eager_ops.graph_ids
        self._names = BatchNames(tracing.twins.graph_of(call.invocation.name))
        self._spies = Spies(self, raises=call.error is not None)
        self._writer = tracing.writer
        self._last_op: tuple[str, Any, list[Array]] | None = None

    def find(self, copies: Copies) -> Moment:
        moment = self._run(copies)
        if self._call.error is not None:
            self._note_failure(self._replay.error)
        elif self._call.effects.is_random:
            again = self._run(copies).ops
            for key, op in moment.ops.items():
                is_same = key in again and _are_bad_alike(op.outputs, again[key].outputs)
                moment.ops[key] = op._replace(is_repeatable=is_same)
        return moment

    def _run(self, copies: Copies) -> Moment:
        self._replay, self._is_harmed = Replay(copies), False
        self._moment = self._new_moment(self._call.values, 0)
        self._replay.run(self._call, lambda name, run: run(self._spies.of(name), 0))
        return self._moment

    def batch_read(self, arrays: list[Array]) -> None:
        """Once the variables have changed, a batch begins a new moment, unless harm is done."""
        before, now = self._moment.weights, self._replay.values()
        self._is_harmed |= any(Kinds.of(now[each]) not in Kinds.of(before[each]) for each in now)
        if self._is_harmed:
            return
        if any(_differ(before[each], now[each]) for each in self._call.written):
            self._moment = self._new_moment(now, self._moment.nth + 1)
        for name, array in zip(self._names.of_element(len(arrays)), arrays, strict=True):
            self._moment.batch[unused_name(name, self._moment.batch)] = np.array(array)

    def op_begins(self, function_name: str, node: Any, inputs: list[Array]) -> None:
        self._last_op = function_name, node, inputs

    def op_ends(
        self, function_name: str, node: Any, inputs: list[Array], outputs: list[Array]
    ) -> None:
        if not self._is_harmed and is_birth(inputs, outputs):
            key = self._graph_ids.get(function_name) or "", node.name
            self._moment.keep(key, KeptOp(node.op, attributes.of_node(node), inputs, outputs))

    def _note_failure(self, message: str) -> None:
        if failed := FAILED_NODE.search(message):
            self._writer.annotate("failure", self._call.invocation.name, original_name(message))
        if failed and self._last_op:
            function_name, node, inputs = self._last_op
            if f"/{failed[1]}".endswith(f"/{node.name}"):  # Not each op has a spy.
                key = self._graph_ids.get(function_name) or "", node.name
                self._moment.keep(key, KeptOp(node.op, attributes.of_node(node), inputs, []))

    def _new_moment(self, weights: Values, nth: int) -> Moment:
        given = zip(self._names.of_arguments(), self._call.invocation.inputs, strict=False)
        batch = {
            name: as_array(each)
            for name, each in given
            if isinstance(each, tf.Tensor) and each.dtype.is_numpy_compatible
        }
        return Moment(weights, nth, batch)


def _differ(one: Any, other: Any) -> bool:
    if one is None or other is None:
        return one is not other
    return bool(as_array(one).tobytes() != as_array(other).tobytes())


def _are_bad_alike(these: list[Array], those: list[Array]) -> bool:
    pairs = zip(these, those, strict=True)
    return all(np.array_equal(np.isfinite(one), np.isfinite(other)) for one, other in pairs)
