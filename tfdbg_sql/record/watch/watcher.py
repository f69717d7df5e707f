"""Decides which calls are traced: the first and the last, each Nth, and those before a harm."""

import itertools
import time
from collections import defaultdict
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.settings import Settings, notify
from tfdbg_sql.record.tracing import Tracing
from tfdbg_sql.record.variables import Handle, Variable, held
from tfdbg_sql.record.watch.alarms import Alarm, Alarms, assigns_a_fault
from tfdbg_sql.record.watch.call_steps import CallSteps
from tfdbg_sql.record.watch.effects import READS_VARIABLE
from tfdbg_sql.record.watch.history import History
from tfdbg_sql.record.watch.journal import STEPS, Call, EagerOp, Place, is_scalar
from tfdbg_sql.record.watch.replay import Examine, Replay, Scribe, why_not_reproduced
from tfdbg_sql.record.watch.snapshots import Snapshots
from tfdbg_sql.record.watch.tapes import Copies
from tfdbg_sql.record.watch.triage import Triage

# More than this between two calls is eager work, which cannot be held until it is wanted.
_MOST_OPS = 5_000
_MOST_ELEMENTS = 1 << 23
_PATIENCE = 600  # Seconds. By then it costs little to trace the first step, and a kill may come.
_HANDLES = (tf.resource, tf.variant)


class Watcher:
    def __init__(
        self,
        settings: Settings,
        tracing: Tracing,
        steps: CallSteps,
        variables: dict[int, Variable],
        examine: Examine | None,
    ) -> None:
        self._settings = settings
        self._tracing = tracing
        self._writer = tracing.writer
        self._steps = steps
        self._variables = variables
        self._examine = examine
        self._triage = Triage(tracing.writer)
        self._copies = Copies()
        self._snapshots = Snapshots()
        self._alarms = Alarms()
        self._scribe = Scribe(tracing, self._copies, self._snapshots)
        self._history = History(settings.watch, self._scribe)
        self._number = 0  # Of the next call.
        self._step = 0  # Of the last.
        self._pending: list[EagerOp] = []  # Since the last call.
        self._room = _MOST_ELEMENTS
        self._overflows = 0
        self._gradients = 0
        self._has_lost_harm = False
        self._began = time.monotonic()

    @property
    def step(self) -> int | None:
        """That of the last call. None if the program trains eagerly."""
        return None if self._triage.is_eager else self._step

    def eager_op(self, op_type: str, inputs: Any, outputs: Any, attrs: Any) -> None:
        location = self._writer.code_location()
        inputs, outputs = (held(each, self._variables, _HANDLES) for each in (inputs, outputs))
        step = self._steps.now(location)
        self._pending.append(EagerOp(op_type, attrs, inputs, outputs, location, step))
        if not READS_VARIABLE.fullmatch(op_type):
            self._snapshots.changed([v for v in inputs if isinstance(v, Variable)], False)
        if op_type == "OptionalGetValue" and (last := self._history.last_call):
            last.unwrap(inputs[0], outputs)
        self._room -= _elements(outputs) + _elements(inputs) // 2  # An input may be held anyway.
        if self._triage.is_eager:
            self._write_pending()
        elif self._room < 0 or len(self._pending) > _MOST_OPS:
            with internals.unnoticed():
                self._overflows += self._write_feeding_calls([])
            if self._overflows > STEPS:
                self._triage.cannot_watch("its steps", "it does much eager work on their results")
            self._write_pending()

    def variable_made(self, variable: Variable) -> None:
        if assigns_a_fault(self._pending):
            self._scribe.made_spoilt(variable, self._number)

    def eager_gradient(self) -> None:
        """The program trains outside any function, so its steps cannot be run again."""
        self._gradients += 1
        if not self._triage.is_eager or self._gradients % STEPS == 0:
            self._end_segment()
        if not self._triage.is_eager:
            self._history.write_last_calls()
            self._write_pending()
        if self._gradients == 1:
            self._note_if_whole()
        self._triage.eager_gradient()
        if not self._skips_eager_steps:
            self._triage.cannot_watch("eager code", "it computes gradients eagerly")

    def begin(self, invocation: internals.Invocation) -> tuple[Call | int, str]:
        """The journal's entry for a call, and the function to run. Or its step, to trace it now."""
        name, location = invocation.name, self._writer.code_location()
        series, step = self._steps.of_call(name, location)
        inputs = held(invocation.inputs, self._variables, (tf.resource,))
        variables = {each for each in inputs if isinstance(each, Variable)}
        if not name.startswith("__inference_"):  # It runs under an eager tape.
            self.eager_gradient()
        effects = self._triage.effects_if_watched(name, series.label, inputs)
        if effects is None:
            self._write_feeding_calls(inputs)
            self._write_pending()
            self._snapshots.changed(list(variables), is_replayed=False)
            self._scribe.go_on_at(self._place(step), location)
            self._scribe.count_call()
            self._number += 1
            return step, name
        if not self._history.has_room(series, step):
            self._end_segment()
        values = self._snapshots.before_call(variables)
        before, self._pending = self._pending, []
        invocation = invocation._replace(inputs=inputs)
        call = Call(self._place(step), invocation, series, location, effects, before, values)
        call.is_wanted = self._is_nth(step)
        if values:
            self._snapshots.shelf.prepare(values.keys() & call.written)
        self._number, self._step = self._number + 1, step
        self._note_if_whole()
        self._room = _MOST_ELEMENTS + 4 * _elements(inputs)
        self._triage.is_in_call = True
        return call, self._copies.of(name, "keeping").name

    def end(self, call: Call, outputs: list[Any], error: BaseException | None) -> None:
        self._triage.is_in_call = False
        tapes = self._copies.of(call.invocation.name, "keeping").tapes
        call.end({tape: tape.take("keeping") for tape in tapes}, outputs, error)
        self._snapshots.changed(call.written, is_replayed=error is None)
        self._history.add(call)
        if self._alarms.is_new_failure(call, error):
            call.is_harmed = True
            self._end_segment(f"{call.series.label} raised {call.error}")
        elif self._triage.is_eager:  # What takes its results is about to be written.
            self._write_calls([call])

    def finish(self, error: BaseException | None) -> None:
        self._triage.is_in_call = False
        failure = f"the program ended with {type(error).__name__}" if error else None
        self._end_segment(failure, looks_everywhere=True)
        self._history.write_last_calls()
        self._write_pending()
        self._note_if_whole()
        if not self._history.last_call and not self._triage.is_eager:
            self._triage.cannot_watch("eager code", "it calls no tf.function that can be run again")

    def _place(self, step: int) -> Place:
        return Place(self._number, step, self._step, len(self._snapshots.ever_changed))

    def _write_feeding_calls(self, inputs: list[Any]) -> bool:
        """Writes the calls whose results these inputs or the pending ops take, if there are any."""
        taken = itertools.chain(inputs, *(op.inputs for op in self._pending))
        calls = self._history.unwritten_makers({internals.tensor_id(each) for each in taken})
        if calls:
            self._write_calls(calls)
        elif (
            not self._history.last_call
        ):  # Nothing else lets go of the variables that were written.
            self._end_segment()
        return bool(calls)

    def _write_calls(self, calls: list[Call]) -> None:
        for call in calls:
            call.is_wanted = True
        self._end_segment()
        self._history.write_wanted_calls()

    def _end_segment(self, failure: str | None = None, looks_everywhere: bool = False) -> None:
        """Looks for harm, before the oldest calls are let go."""
        if self._triage.is_in_call:  # That of another thread, which counts on its segment.
            return
        calls, followed = self._history.open_calls, self._snapshots.followed
        self._write_scalars(calls)
        unseen = set()  # Python within a call may write any variable, and no op of that is heard.
        if looks_everywhere or any(call.effects.runs_python for call in calls):
            unseen = self._snapshots.look_at(list(self._variables.values()))
        values = self._snapshots.begin_segment()
        self._alarms.excuse_if_new({v: values[v] for v in unseen & values.keys()})
        alarm = self._alarms.check(calls, self._pending, values)
        if alarm:
            self._trace_harm(alarm, followed, is_hidden=not unseen.isdisjoint(alarm.variables))
        elif failure:
            self._trace_window(failure)
        self._history.begin_segment(is_sound=not alarm and not self._alarms.is_lost)
        if self._settings.every or time.monotonic() - self._began > _PATIENCE:
            self._history.write_first_calls()
        self._writer.flush()

    def _trace_harm(self, alarm: Alarm, followed: set[Variable], is_hidden: bool) -> None:
        """A call wrote the `followed` variables last, so a replay must spoil the same of them."""
        self._note_lost_harm("unfinished")  # In case that a kill comes now.
        of_calls = {v: value for v, value in alarm.variables.items() if v in followed}
        why = why_not_reproduced(self._trace_window(alarm.what), of_calls)
        why = "skipped" if self._skips_eager_steps else "other" if is_hidden else why
        self._note_lost_harm(why)
        if why:
            self._scribe.write_values(alarm.variables, self._step)

    def _trace_window(self, reason: str) -> list[Replay]:
        window = self._history.want_window()
        if calls := [call for segment in window for call in segment.calls if not call.is_written]:
            # Each function counts its own steps. The one that writes the most variables trains.
            trainer = max(calls, key=lambda call: len(call.written)).series
            first = min(call.step for call in calls if call.series == trainer)
            notify(f"Tracing the last steps, from step {first} on, since {reason}.")
        self._writer.annotate("recorder", "alarm", reason)
        self._writer.flush()
        self._history.write_last_calls(in_window=False)
        replays = [self._scribe.write_segment(segment, self._examine) for segment in window]
        self._write_pending()
        return replays

    def _write_pending(self) -> None:
        for is_kept, group in itertools.groupby(self._pending, self._keeps):
            ops = list(group)
            if is_kept:
                step = 0 if self._triage.is_eager else self._step
                self._scribe.go_on_at(self._place(ops[0].step or step), ops[0].location)
                self._scribe.write_ops(ops, step)
            else:
                self._skip(ops)
        self._pending, self._room = [], _MOST_ELEMENTS
        self._writer.flush()

    def _note_if_whole(self) -> None:
        """Not after each write: a call that is watched and then written would make it flicker."""
        if self._writer.note("is_whole", str(self._scribe.has_written(self._number)).lower()):
            self._writer.flush()

    def _skip(self, ops: list[EagerOp]) -> None:
        self._number, self._step = self._number + 1, ops[-1].step or 0
        self._writer.note("skipped_eager_steps", "true")
        self._note_if_whole()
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
        return self._triage.is_eager and not self._settings.watch and self._steps.are_given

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


def _elements(tensors: list[Any]) -> int:
    return sum(internals.size(each) for each in tensors if not isinstance(each, Handle))
