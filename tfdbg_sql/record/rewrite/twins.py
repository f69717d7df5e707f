"""Knows the program's functions, and makes the twin of each when it is first called."""

import contextlib
import functools
import gc
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals
from tfdbg_sql.record.readings import Reading, Readings
from tfdbg_sql.record.rewrite import compiled
from tfdbg_sql.record.rewrite.compiled import CompiledTracer
from tfdbg_sql.record.rewrite.draft import Draft, Part
from tfdbg_sql.record.rewrite.functions import (
    MEETS_OTHERS,
    Function,
    Step,
    known_callees,
    source_of,
)
from tfdbg_sql.record.rewrite.fused_relus import swallow_nans
from tfdbg_sql.record.rewrite.fusions import merged_ops
from tfdbg_sql.record.rewrite.liveness import Live, Liveness, Results
from tfdbg_sql.record.rewrite.log_reader import LogReader
from tfdbg_sql.record.rewrite.nodes import original_name, twin_name
from tfdbg_sql.record.rewrite.notes import TwinNotes
from tfdbg_sql.record.rewrite.plain import PlainTracer
from tfdbg_sql.record.writer import DumpWriter

# Outside XLA; where XLA begins; within that; and within a loop there.
Setting = Literal["plain", "entry", "compiled", "looping"]

_HOST = "/device:CPU:0"
_kept_alive: list[object] = []  # A dataset may run its twin after the recording has ended.


class Twin(NamedTuple):
    name: str
    words: int = 0  # That it adds to the log of a compiled function,
    has_loop: bool = False  # unless a loop adds more.


class Twins:
    def __init__(
        self,
        mode: Mode,
        writer: DumpWriter,
        readings: Readings,
        describe: Callable[[Function], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self._mode = mode
        self._writer = writer
        self._readings = readings
        self._on_failure = on_failure
        self._lock = threading.RLock()
        self._functions: dict[str, Function] = {}
        self._liveness = Liveness(self._functions.get)
        self._reader = LogReader(mode, writer, readings)
        self._twin = functools.cache(self._make)
        self._meets_others = functools.cache(self._has_meeting)
        self._notes = TwinNotes(writer, self._functions.get, self._liveness, describe)
        self._refused: set[str] = set()

    def add(self, function: Function) -> None:
        self._functions[function.name] = function

    def for_call(self, name: str) -> tuple[str, bool] | None:
        """The twin that Python should call, and whether its last result is a log."""
        function = self._functions.get(name)
        if function is None or name in self._refused:
            return None
        setting: Setting = "entry" if function.is_compiled else "plain"
        try:
            with self._lock, _collector_paused():
                twin = self._twin(function, None, setting, "python")
            self._writer.flush()  # A kill may come within the call.
        except Exception as error:
            self._on_failure(error)
            return None
        return twin.name, function.is_compiled

    def write_log(self, name: str, log: Any, device: str = "") -> list[Any]:
        try:
            self._reader.write(name, device, log)
        except Exception as error:
            self._on_failure(error)
        return []

    def refuse(self, name: str, why: str) -> None:
        self._refused.add(name)
        self._writer.note("untraceable", name)
        self._writer.note("untraceable_because", why)

    def graph_of(self, name: str) -> Any:
        return self._functions[name].graph if name in self._functions else None

    def put_in_place(self, name: str) -> None:
        """For a function of a dataset that is made eagerly. Python never calls it."""
        function = self._functions.pop(name)
        with self._lock:
            draft = self._draft(function, None, name)
            self._trace_plainly(draft)
            internals.define_function(draft.definition)

    def _make(
        self,
        function: Function,
        results: Results | None,
        setting: Setting,
        role: str = "",
        condition: Function | None = None,  # Of the compiled loop whose body it is.
    ) -> Twin:
        name = twin_name(function.name)
        draft = self._draft(function, results, name)
        if role == "body" and results is not None:
            draft.hold_unneeded_variables(results)
        twin = Twin(name)
        if setting == "plain":
            self._trace_plainly(draft, role)
        elif role == "cond":  # It can return nothing but its verdict.
            compiled.add_argument(draft.definition)
            self._notes.left_out("untraced", function, draft.steps)
        else:
            twin = self._trace_compiled(draft, setting, condition)
        internals.define_function(draft.definition)
        return twin

    def _draft(self, function: Function, results: Results | None, name: str) -> Draft:
        """Without `results` the caller takes all of them, and has computed every argument."""
        everything = frozenset(range(len(function.results)))
        live = self._liveness.of(function, everything if results is None else results)
        if results is None:
            given = {name for name, step in function.steps.items() if step.node is None}
            live = Live(live.steps | given, live.arguments, live.wanted)
        self._notes.describe(function, live)
        return Draft(function, live, name)

    def _trace_plainly(self, draft: Draft, role: str = "") -> None:
        # Replicas wait for each other. If a call waited for a trace too, that could be for ever.
        may_wait = not self._meets_others(draft.function)
        tracer = PlainTracer(draft, self._mode, self._writer, may_wait)
        if role == "python":
            tracer.begin_outermost()
        readings = self._readings_by_step(draft) if role != "cond" else {}
        merged = merged_ops(draft.steps, draft.function.results)
        self._notes.left_out(
            "merged", draft.function, [draft.function.steps[name] for name in merged]
        )
        for step in draft.steps:
            self._trace_datasets(step)
            parts = self._known_parts(draft, step)
            is_entry = any(function.is_compiled for _, function in parts)
            for part, function in parts:
                setting: Setting = "entry" if is_entry else "plain"
                part.place.name = self._twin(function, part.results, setting, part.role).name
            if is_entry:
                tracer.take_turn(self._add_log_writer(draft, step, parts[0][1]))
            elif parts:
                tracer.take_turn(step.node)
            if step.name not in merged:
                tracer.trace(step)
            # Here, and not at the end, so that a loss comes before the update that a branch makes.
            if due := readings.pop(step.name, None):
                tracer.take_turn(self._add_reading_taker(draft, due))
        swallow_nans(draft)
        tracer.finish(is_condition=role == "cond")

    def _readings_by_step(self, draft: Draft) -> dict[str, list[Reading]]:
        """Under the step after which they are taken: a loss at once, and all others at the end."""
        by_step = defaultdict(list)
        for reading in draft.function.readings:
            made_by = source_of(draft.function.reference(reading.tensors[0][0]))[0]
            by_step[made_by if reading.kind == "loss" else draft.steps[-1].name].append(reading)
        return by_step

    def _add_reading_taker(self, draft: Draft, readings: list[Reading]) -> Any:
        take = functools.partial(self._readings.take, readings)
        _kept_alive.append(take)
        figures, token = draft.take(readings, False), internals.python_function_token(take)
        return draft.add("PyFunc", figures, device=_HOST, token=token, Tin=[tf.float64], Tout=[])

    def _trace_datasets(self, step: Step) -> None:
        """Lets an op that makes a dataset give it twins."""
        for attribute in step.node.attr.values() if "Dataset" in step.op.type else ():
            function = attribute.HasField("func") and self._functions.get(attribute.func.name)
            if function:
                attribute.func.name = self._twin(function, None, "plain").name

    def _add_log_writer(self, draft: Draft, step: Step, callee: Function) -> Any:
        write = functools.partial(self.write_log, callee.name, device=step.node.device)
        _kept_alive.append(write)
        log, token = compiled.add_result(step.node), internals.python_function_token(write)
        return draft.add("PyFunc", log, token=token, Tin=[tf.int64], Tout=[])

    def _trace_compiled(self, draft: Draft, setting: Setting, condition: Function | None) -> Twin:
        tracer = CompiledTracer(draft, self._mode, self._reader.layouts, setting == "looping")
        has_loop, readings = False, self._readings_by_step(draft)
        if condition:
            tracer.trace_verdict(condition, goes_on=True)
        for step in draft.steps:
            twins, own_condition = [], None
            for part, function in self._known_parts(draft, step):
                inner: Setting = "looping" if part.role or setting == "looping" else "compiled"
                twins.append(self._twin(function, part.results, inner, part.role, own_condition))
                part.place.name = twins[-1].name
                has_loop |= inner == "looping" or twins[-1].has_loop
                own_condition = function if part.role == "cond" else own_condition
            if twins:
                tracer.hand_through(step.node, max(twin.words for twin in twins))
            if own_condition:
                tracer.trace_verdict(own_condition, goes_on=False)
            tracer.trace(step)
            if due := readings.pop(step.name, None):
                tracer.take(due)
        tracer.finish(is_entry=setting == "entry", has_loop=has_loop)
        return Twin(draft.definition.signature.name, tracer.words, has_loop)

    def _known_parts(self, draft: Draft, step: Step) -> list[tuple[Part, Function]]:
        """The functions that a step runs; none unless all of them were seen being built."""
        parts = draft.parts(step)
        found = [(part, known) for part in parts if (known := self._functions.get(part.place.name))]
        return found if len(found) == len(parts) else []

    def _has_meeting(self, function: Function) -> bool:
        steps = list(function.steps.values())
        is_own = any(map(MEETS_OTHERS.search, {step.op.type for step in steps}))
        return is_own or any(map(self._meets_others, known_callees(steps, self._functions.get)))


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A twin's many small objects would set off searches for garbage through all of Keras."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def hide_twins(error: Any) -> None:
    """Lets an error name the program's functions, so that TensorFlow can add their lines."""
    internals.reword(error, original_name(error.message))
