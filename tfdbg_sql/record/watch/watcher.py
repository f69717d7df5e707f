"""Decides which calls are traced: the first and the last, each Nth, and those before a harm."""

import itertools
import time
from collections import Counter, defaultdict
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.settings import Settings, notify
from tfdbg_sql.record.tracing import Tracing
from tfdbg_sql.record.variables import Handle, Variable
from tfdbg_sql.record.watch.alarms import Alarm, Alarms
from tfdbg_sql.record.watch.call_steps import CallSteps
from tfdbg_sql.record.watch.effects import READS_VARIABLE, Effects, effects_of
from tfdbg_sql.record.watch.history import History
from tfdbg_sql.record.watch.journal import STEPS, Call, EagerOp, Result, is_scalar
from tfdbg_sql.record.watch.replay import Replay, Scribe, why_not_reproduced
from tfdbg_sql.record.watch.snapshots import Snapshots, Values
from tfdbg_sql.record.watch.tapes import Copies

# More than this between two calls is eager work, which cannot be held until it is wanted.
_MOST_OPS = 5_000
_MOST_ELEMENTS = 1 << 23
_PATIENCE = 600  # Seconds. By then it costs little to trace the first step, and a kill may come.
_HANDLES = (tf.resource, tf.variant)


class Watcher:
    def __init__(
        self, settings: Settings, tracing: Tracing, steps: CallSteps, variables: dict[int, Variable]
    ) -> None:
        self._settings = settings
        self._tracing = tracing
        self._writer = tracing.writer
        self._steps = steps
        self._variables = variables
        self._effects: dict[str, Effects] = {}
        self._copies = Copies()
        self._snapshots = Snapshots()
        self._alarms = Alarms()
        self._scribe = Scribe(tracing, self._copies, self._snapshots)
        self._history = History(settings.watch, self._scribe)
        self._number = 0  # Of the next call.
        self._step = 0  # Of the last.
        self._pending: list[EagerOp] = []  # Since the last call.
        self._room = _MOST_ELEMENTS
        self._since_gradient: Counter[str] | None = None  # Calls, while the program is eager.
        self._gradients = 0
        self._errors: set[object] = set()
        self._has_lost_harm = False
        self._said: set[str] = set()
        self._began = time.monotonic()

    def eager_op(self, op_type: str, inputs: Any, outputs: Any, attrs: Any) -> None:
        location = self._writer.code_location()
        inputs, outputs = self._held(inputs, _HANDLES), self._held(outputs, _HANDLES)
        step = self._steps.now(location)
        self._pending.append(EagerOp(op_type, attrs, inputs, outputs, location, step))
        if not READS_VARIABLE.fullmatch(op_type):
            self._snapshots.changed([v for v in inputs if isinstance(v, Variable)], False)
        if op_type == "OptionalGetValue" and (last := self._history.last_call):
            last.unwrap(inputs[0], outputs)
        self._room -= _elements(outputs)
        if self._since_gradient is not None or self._room < 0 or len(self._pending) > _MOST_OPS:
            self._write_pending()

    def eager_gradient(self) -> None:
        """The program trains outside any function, so its steps cannot be run again."""
        self._gradients += 1
        if self._since_gradient is None or self._gradients % STEPS == 0:
            self._end_segment()
        if self._since_gradient is None:
            self._history.write_last_calls()
            self._write_pending()
        self._since_gradient = Counter()
        if not self._skips_eager_steps:
            self._say("eager code", "it computes gradients eagerly")

    def begin(self, invocation: internals.Invocation) -> tuple[Call | int, str]:
        """The journal's entry for a call, and the function to run. Or its step, to trace it now."""
        name, location = invocation.name, self._writer.code_location()
        series, step = self._steps.of_call(name, location)
        inputs = self._held(invocation.inputs, (tf.resource,))
        variables = {each for each in inputs if isinstance(each, Variable)}
        effects = self._watchable(name, series.label, inputs)
        if effects is None:
            self._write_pending()
            self._snapshots.changed(list(variables), is_replayed=False)
            self._scribe.go_on_at(self._number, step, location)
            self._scribe.count_call()
            self._number += 1
            return step, name
        if not self._history.has_room(series, step):
            self._end_segment()
        values = self._snapshots.before_call(variables)
        before, self._pending = self._pending, []
        count = len(self._snapshots.ever_changed)
        held = invocation._replace(inputs=inputs)
        call = Call(self._number, held, series, step, location, effects, before, values, count)
        call.is_wanted = self._is_nth(step)
        self._number, self._step = self._number + 1, step
        self._room = _MOST_ELEMENTS + 4 * _elements(inputs)
        return call, self._copies.of(name, "keeping").name

    def end(self, call: Call, outputs: list[Any], error: BaseException | None) -> None:
        tapes = self._copies.of(call.invocation.name, "keeping").tapes
        call.taped = {tape: tape.take("keeping") for tape in tapes}
        call.results = list(map(Result.of, outputs))
        call.error = None if error is None else type(error).__name__
        self._snapshots.changed(call.written, is_replayed=error is None)
        self._history.add(call)
        is_failure = isinstance(error, tf.errors.OpError) and call.error != "OutOfRangeError"
        if is_failure and (call.series, call.error) not in self._errors:
            self._errors.add((call.series, call.error))
            self._end_segment(f"{call.series.label} raised {call.error}")

    def finish(self, error: BaseException | None) -> None:
        self._end_segment(f"the program ended with {type(error).__name__}" if error else None)
        self._history.write_last_calls()
        self._write_pending()
        if not self._history.last_call and self._since_gradient is None:
            self._say("eager code", "it calls no tf.function that can be run again")

    def _watchable(self, name: str, label: str, inputs: list[Any]) -> Effects | None:
        """None if the call must be traced as it runs."""
        if not name.startswith("__inference_"):  # It runs under an eager tape.
            self.eager_gradient()
        if self._since_gradient is not None:
            self._since_gradient[name] += 1
            if self._since_gradient[name] <= STEPS:
                return None
            self._since_gradient = None
        effects = effects_of(name, self._effects)
        if effects.obstacle:
            self._say(label, f"it has the op {effects.obstacle}")
        elif not all(isinstance(inputs[at], Variable) for at in effects.variables):
            self._say(label, "it takes a variable that the recorder did not see being made")
        else:
            return effects
        return None

    def _end_segment(self, failure: str | None = None) -> None:
        """Looks for harm, before the oldest calls are let go."""
        calls, followed = self._history.open_calls, self._snapshots.followed
        self._write_scalars(calls)
        alarm = self._alarms.check(calls, self._pending, self._snapshots.begin_segment())
        if alarm:
            self._trace_harm(alarm, {v: x for v, x in alarm.variables.items() if v in followed})
        elif failure:
            self._trace_window(failure)
        self._history.begin_segment()
        if self._settings.every or time.monotonic() - self._began > _PATIENCE:
            self._history.write_first_calls()
        self._writer.flush()

    def _trace_harm(self, alarm: Alarm, of_calls: Values) -> None:
        """`of_calls` are the bad variables that a call wrote last, so that a replay must too."""
        self._note_lost_harm("unfinished")  # In case that a kill comes now.
        why = why_not_reproduced(self._trace_window(alarm.what), of_calls)
        why = "skipped" if self._skips_eager_steps else why
        self._note_lost_harm(why)
        if why:
            self._scribe.write_values(alarm.variables, self._step)

    def _trace_window(self, reason: str) -> list[Replay]:
        window = self._history.want_window()
        steps = [call.step for segment in window for call in segment.calls if not call.is_written]
        if steps:
            notify(f"Tracing the last steps, from step {min(steps)} on, since {reason}.")
        self._writer.annotate("recorder", "alarm", reason)
        self._writer.flush()
        self._history.write_last_calls(in_window=False)
        replays = [self._scribe.write_segment(segment) for segment in window]
        self._write_pending()
        return replays

    def _write_pending(self) -> None:
        for is_kept, group in itertools.groupby(self._pending, self._keeps):
            ops = list(group)
            if is_kept:
                step = self._step if self._since_gradient is None else 0
                self._scribe.go_on_at(self._number, ops[0].step or step, ops[0].location)
                self._scribe.write_ops(ops, step)
            else:
                self._skip(ops)
        self._pending, self._room = [], _MOST_ELEMENTS
        self._writer.flush()

    def _skip(self, ops: list[EagerOp]) -> None:
        self._number, self._step = self._number + 1, ops[-1].step or 0
        self._writer.note("skipped_eager_steps", "true")
        if alarm := self._alarms.check([], ops, {}):
            self._note_lost_harm("skipped")
            self._writer.annotate("recorder", "alarm", alarm.what)

    def _note_lost_harm(self, why: str | None) -> None:
        """The first that a replay fails to show, stands."""
        if not self._has_lost_harm:
            self._writer.note("not_reproduced", why or "")
            self._has_lost_harm = why not in (None, "unfinished")

    def _keeps(self, op: EagerOp) -> bool:
        return op.step is None or not self._skips_eager_steps or self._is_nth(op.step)

    @property
    def _skips_eager_steps(self) -> bool:
        is_eager = self._since_gradient is not None
        return is_eager and not self._settings.watch and self._steps.are_given

    def _is_nth(self, step: int) -> bool:
        return bool(self._settings.every and step % self._settings.every == 0)

    def _write_scalars(self, calls: list[Call]) -> None:
        lines = defaultdict(list)
        for call in calls:
            for at, scalar in enumerate(call.held):
                if scalar is None or not is_scalar(scalar):
                    continue
                value = internals.elements(scalar)
                text = str(value if scalar.dtype.is_floating else int(value))
                lines[call.series.label].append(f"{call.step} {at} {text}")
        for label, of_function in lines.items():
            self._writer.annotate("scalars", label, "\n".join(of_function))

    def _held(self, tensors: Any, unheld: tuple[Any, ...]) -> list[Any]:
        known, id_of = self._variables.get, internals.tensor_id
        return [known(id_of(t)) or (Handle(t) if t.dtype in unheld else t) for t in tensors]

    def _say(self, what: str, why: str) -> None:
        if what not in self._said:
            self._said.add(what)
            self._writer.note("unwatched", f"{what}: {why}")
            notify(f"Cannot watch {what}, since {why}. It is recorded in full.")


def _elements(tensors: list[Any]) -> int:
    return sum(internals.size(each) for each in tensors if not isinstance(each, Handle))
