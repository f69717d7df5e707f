"""Writes what the journal kept into the dump: eager ops as they were, and calls by a replay."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import UNTRACED_STEPS
from tfdbg_sql.record import internals
from tfdbg_sql.record.tracing import Run, Tracing
from tfdbg_sql.record.variables import Handle, Variable
from tfdbg_sql.record.watch import snapshots
from tfdbg_sql.record.watch.journal import Call, EagerOp, Place, Segment
from tfdbg_sql.record.watch.kinds import Kinds
from tfdbg_sql.record.watch.pacing import behind_xlas_workers
from tfdbg_sql.record.watch.shelf import as_tensor
from tfdbg_sql.record.watch.snapshots import Snapshots, Values
from tfdbg_sql.record.watch.tapes import Copies

_SAME = 0.02  # A traced op is not fused, and so rounds in another way.

# Takes a call, its variables' values before it, and whether those are surely the program's own.
Examine = Callable[[Call, Values, bool], None]


class Replay:
    """One segment, run again on stand-ins for its variables."""

    def __init__(self, copies: Copies) -> None:
        self._copies = copies
        self._stand_ins: dict[Variable, Any] = {}
        self.has_other_kinds = False  # Whether a result was non-finite only here, or only there.
        self.has_other_values = False
        self.has_bad_result = False
        self.has_invented = False  # A non-finite result that the program did not come to.
        self._given: Values = {}
        self.is_random = False
        self.error = ""  # The message of the last call that raised.

    def run(self, call: Call, through: Callable[[str, Run], list[Any]] | None = None) -> list[Any]:
        """The call's results; none if it raised. `through` may run another function for it."""
        self._stand_ins |= {v: snapshots.stand_in(v, value) for v, value in call.values.items()}
        self._given |= call.values
        inputs, invocation = list(map(self._argument, call.invocation.inputs)), call.invocation

        def run(function: str, extra: int) -> list[Any]:
            copy = self._copies.of(function, "replay")
            for tape in copy.tapes:
                tape.load(call.taped.get(tape, []))

            def on_its_device() -> list[Any]:
                with tf.device(invocation.device or None):
                    return invocation.run(copy.name, inputs, extra)

            # Only the twin of a compiled function has an extra result.
            return behind_xlas_workers(copy.name, on_its_device) if extra else on_its_device()

        try:
            outputs = through(invocation.name, run) if through else run(invocation.name, 0)
        except tf.errors.OpError as error:
            outputs, self.error = [], error.message
        self._compare(call, outputs)
        return outputs

    def values(self) -> Values:
        return snapshots.read(self._stand_ins)

    def has_same_kinds(self, values: Values) -> bool:
        """Whether its variables are non-finite in the same way as these."""
        own = snapshots.read({v: self._stand_ins[v] for v in values if v in self._stand_ins})
        return all(Kinds.of(value) == Kinds.of(values[v]) for v, value in own.items())

    def has_spoilt_a_variable(self) -> bool:
        own = self.values()
        return any(Kinds.of(value) not in Kinds.of(self._given[v]) for v, value in own.items())

    def _argument(self, given: Any) -> Any:
        if isinstance(given, Variable):
            return self._stand_ins[given]
        if not isinstance(given, Handle):
            return given
        # An iterator may be gone by now. Its tape stands in for it, but a call needs some handle.
        handle = given.tensor()
        return internals.anonymous_variable(tf.float32, ()) if handle is None else handle

    def _compare(self, call: Call, outputs: list[Any]) -> None:
        self.is_random |= call.effects.is_random
        if call.error is None and len(outputs) != len(call.results):
            self.has_other_kinds = True
        if call.unwrapped and outputs:
            types = call.wrapped_types
            outputs = tf.raw_ops.OptionalGetValue(
                optional=outputs[0], output_types=types, output_shapes=[None] * len(types)
            )
        for held, output in zip(call.held, outputs, strict=False):
            kinds = Kinds.of(held)
            self.has_bad_result |= bool(kinds)
            self.has_other_kinds |= kinds != Kinds.of(output)
            self.has_invented |= Kinds.of(output) not in kinds
            if held is not None and not kinds:
                self.has_other_values |= not np.isclose(float(output), float(held), _SAME, 1e-4)


class Scribe:
    """Writes calls and eager ops, and marks where some are left out between them."""

    def __init__(self, tracing: Tracing, copies: Copies, variables: Snapshots) -> None:
        self._tracing = tracing
        self._copies = copies
        self._variables = variables
        self._next_number = 0
        self._has_gap = False
        # By the ids of their handles, each with the number of the next call; until it is written.
        self._made_spoilt: dict[int, tuple[int, Variable]] = {}

    def made_spoilt(self, variable: Variable, number: int) -> None:
        """If its making is left out, a gap must name it, or its value would pass for a mask."""
        self._made_spoilt[internals.tensor_id(variable)] = number, variable

    def write_segment(self, segment: Segment, examine: Examine | None = None) -> Replay:
        """Traces the wanted calls. Those before them run untraced, to bring the variables on.

        The first that comes to harm is examined.
        """
        replay = Replay(self._copies)
        due = [call for call in segment.calls if call.is_wanted and not call.is_written]
        for call in segment.calls[: segment.calls.index(due[-1]) + 1] if due else ():
            if call not in due:
                replay.run(call)
                continue
            before, is_exact = (
                replay.values() | call.values if examine else {},
                not replay.is_random,
            )
            self._write_call(call, replay)
            if examine and (call.is_harmed or replay.has_spoilt_a_variable()):
                examine(call, before, is_exact)
                examine = None
        if replay.has_other_values or replay.has_other_kinds or replay.is_random:
            self._tracing.writer.note("replay_differs", _why(replay.is_random))
        # A result that was bad before raises no alarm, and its metric may have been reset since.
        was_finite = segment.is_sound and not replay.has_bad_result
        if replay.has_invented or (was_finite and replay.has_spoilt_a_variable()):
            self._tracing.writer.note("replay_invents", "true")
        self._tracing.writer.flush()
        return replay

    def write_values(self, values: Values, step: int) -> None:
        """As reads, after a gap: for a harm that no trace shows."""
        if not values:
            return
        location = self._tracing.writer.code_location()
        self._tracing.eager_ops.record(step, UNTRACED_STEPS, list(values), (), location)
        for variable, value in values.items():
            read = [as_tensor(value)]
            self._tracing.eager_ops.record(step, "ReadVariableOp", [variable], read, location)

    def write_ops(self, ops: list[EagerOp], step: int) -> None:
        for op in ops:
            if op.op_type == "AssignVariableOp":
                self._made_spoilt.pop(internals.tensor_id(op.inputs[0]), None)
            at = step if op.step is None else op.step
            self._tracing.eager_ops.record(
                at, op.op_type, op.inputs, op.outputs, op.location, attrs=op.attrs
            )

    def go_on_at(self, place: Place, location: Any) -> None:
        """Before a call. After a gap, no recorded write explains a variable."""
        if place.number != self._next_number:
            self._has_gap = True
            self._tracing.writer.annotate("resumed", place.step_before, "")
            changed = itertools.islice(self._variables.ever_changed, place.changed_count)
            gap = range(self._next_number, place.number)
            made = (variable for number, variable in self._made_spoilt.values() if number in gap)
            if unknown := list(dict.fromkeys([*changed, *made])):
                self._tracing.eager_ops.record(place.step, UNTRACED_STEPS, unknown, (), location)
        self._next_number = place.number

    def count_call(self) -> None:
        self._next_number += 1

    def has_written(self, call_count: int) -> bool:
        """Whether all of so many calls are in the dump, as when the program trains eagerly."""
        return not self._has_gap and self._next_number == call_count

    def _write_call(self, call: Call, replay: Replay) -> None:
        call.is_written = True
        self.go_on_at(call.place, call.location)
        self.write_ops(call.before, call.step)
        outputs = replay.run(call, self._tracing.call)
        ids = None
        if len(outputs) == len(call.results):  # What the program got counts, and has its own ids.
            pairs = zip(call.results, outputs, strict=True)
            outputs = [output if held is None else held for (held, _), output in pairs]
            ids = [result.tensor_id for result in call.results]
        name, inputs = call.invocation.name, call.invocation.inputs
        self._tracing.eager_ops.record(call.step, name, inputs, outputs, call.location, ids)
        self._tracing.eager_ops.note_validation(call.validation_batches)
        self.count_call()


def why_not_reproduced(replays: list[Replay], variables: Values) -> str | None:
    """None if the harm came again. `variables` were not finite after the last of the calls."""
    is_random = any(replay.is_random for replay in replays)
    is_same = not any(replay.has_other_kinds for replay in replays)
    is_same &= all(replay.has_same_kinds(variables) for replay in replays[-1:])
    # With other random numbers, only a bad result shows that the harm came in the same step.
    is_placed = not (is_random and variables) or any(replay.has_bad_result for replay in replays)
    return None if is_same and is_placed else _why(is_random)


def _why(is_random: bool) -> str:
    return "randomness" if is_random else "other"
