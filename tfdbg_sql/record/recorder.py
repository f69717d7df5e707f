"""Turns what TensorFlow does in one process into one dump."""

import contextlib
import functools
import importlib.metadata
import multiprocessing.util
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import folders, internals
from tfdbg_sql.record.eager_ops import EagerOps
from tfdbg_sql.record.graph_ops import GraphOps
from tfdbg_sql.record.harm import HarmWatch
from tfdbg_sql.record.rewrite.twins import Twins, hide_twins
from tfdbg_sql.record.settings import Settings, StoppedAtHarm, notify
from tfdbg_sql.record.steps import StepClock
from tfdbg_sql.record.tags import command_tag
from tfdbg_sql.record.writer import KEEP_EVERYTHING, DumpWriter


class _Dump:
    """The parts that share one file set."""

    def __init__(self, settings: Settings, on_failure: Callable[[Exception], None]) -> None:
        self.writer = DumpWriter(folders.claim(settings))
        self.graph_ops = GraphOps(settings, self.writer)
        self.eager_ops = EagerOps(settings, self.writer)
        self.twins = Twins(Mode[settings.mode], self.writer, on_failure)
        self.note = self.writer.note
        for key, value in (command_tag() | settings.tags).items():
            self.writer.annotate("tag", key, value)
        self.note("version", importlib.metadata.version("tfdbg-sql"))
        self.note("mode", settings.mode)
        self.note("circular_buffer_size", KEEP_EVERYTHING)
        self.note("op_regex", settings.op_regex)


def _spares_the_program(method: Callable[..., Any]) -> Callable[..., Any]:
    """A failure of the recorder ends the recording, not the run that is being debugged."""

    @functools.wraps(method)
    def guarded(recorder: "Recorder", *args: Any) -> Any:
        try:
            return method(recorder, *args) if recorder.is_on else None
        except Exception as error:
            recorder.give_up(error)
            return None

    return guarded


class Recorder:
    """What the hooks of `internals` report to. A process that runs no op gets no dump."""

    def __init__(self, settings: Settings, clock: StepClock) -> None:
        self._settings = settings
        self._clock = clock
        self.start_over()

    def start_over(self) -> None:
        """Leaves the dump, if there is one, to the process from which this one was forked."""
        self.is_on = True
        self.tracing_key = object()
        self._lock = threading.RLock()
        self._opened: _Dump | None = None
        self._watch = HarmWatch() if self._settings.stop_at_harm else None
        self._harm: str | None = None
        self._variable_names: dict[int, str] = {}  # By the id of the handle.

    @property
    def folder(self) -> Path | None:
        return self._opened.writer.folder if self._opened else None

    @property
    def _dump(self) -> _Dump:
        with self._lock:
            if self._opened is None:
                self._opened = _Dump(self._settings, self.give_up)
                for handle_id, name in list(self._variable_names.items()):
                    self._opened.writer.annotate("variable", handle_id, name)
                if multiprocessing.parent_process():  # A forked worker ends without `atexit`.
                    multiprocessing.util.Finalize(None, self.finish, exitpriority=-1)
            return self._opened

    @_spares_the_program
    def graph_op(self, graph: Any, op_type: str, inputs: Any, outputs: Any, name: Any) -> Any:
        return self._dump.graph_ops.record(graph, op_type, inputs, outputs, name)

    def call(self, name: str, run: Callable[[str, int], list[Any]]) -> list[Any]:
        """Calls a function's twin in its place. `run` takes a name and how many extra results."""
        twin = self._twin_for(name)
        if twin is None:
            return run(name, 0)
        twin_name, has_log = twin
        try:
            results = run(twin_name, int(has_log))
        except tf.errors.OpError as error:
            hide_twins(error)
            # Only a refusal by XLA can be the twin's fault. If so, the function itself succeeds.
            if not has_log and "tf2xla conversion failed" not in error.message:
                raise
            why = error.message
        else:
            return self._without_log(name, results) if has_log else results
        results = run(name, 0)
        self._twin_failed(name, why)
        return results

    def _without_log(self, name: str, results: list[Any]) -> list[Any]:
        *own, log = results
        self._dump.twins.write_log(name, log.numpy(), log.device)
        return own

    @_spares_the_program
    def _twin_for(self, name: str) -> tuple[str, bool] | None:
        if self._opened is None:
            return None
        twin = self._opened.twins.for_call(name)
        self._opened.writer.flush()
        return twin

    @_spares_the_program
    def _twin_failed(self, name: str, why: str) -> None:
        self._dump.twins.refuse(name)
        self._dump.note("untraceable", name)
        self._dump.note("untraceable_because", why)
        notify(f"Warning: {name} cannot be traced, and runs as it is from here on.")

    def allows_xla(self) -> bool:
        """Whether compiled code can be traced: only by a twin, and not with all its values."""
        return self._settings.mode != Mode.FULL_TENSOR.name and not internals.in_session_graph()

    @_spares_the_program
    def eager_op(self, op_type: str, inputs: Any, outputs: Any) -> None:
        if op_type in ("DestroyResourceOp", "DebugNumericSummaryV2"):  # No part of the program.
            return
        dump = self._dump
        if dump.note("steps", self._clock.source) and self._clock.source == "marker":
            dump.note("executions_before_marker", dump.writer.execution_count)
        dump.eager_ops.record(self._clock.step, op_type, inputs, outputs)
        dump.writer.flush()
        if self._watch:
            self._harm = self._harm or self._watch.harm_of(op_type, inputs, outputs)
            if self._harm and threading.current_thread() is threading.main_thread():
                self._watch = None  # What cleans up after the stop may run in peace.
                dump.note("stopped_at_harm", self._harm)
                notify(f"Stopping the program: {self._harm}.")
                raise StoppedAtHarm(1)

    @_spares_the_program
    def function_defined(self, name: str, graph: Any, is_of_dataset: bool) -> None:
        if dump := self._opened:
            dump.eager_ops.graph_ids[name] = dump.graph_ops.id_of(graph)
            if function := dump.graph_ops.function(name, graph):
                dump.twins.add(function)
                if is_of_dataset and not graph.outer_graph.building_function:
                    dump.twins.put_in_place(name)

    @_spares_the_program
    def variable_made(self, variable: Any) -> None:
        handle = internals.eager_handle(variable)
        if handle is None or internals.tensor_id(handle) in self._variable_names:
            return  # Each assignment returns a new variable on the old handle.
        name = variable.name.removesuffix(":0")
        self._variable_names[internals.tensor_id(handle)] = name
        if self._opened:
            self._opened.writer.annotate("variable", internals.tensor_id(handle), name)
        if self._watch:
            self._watch.watch(variable, handle, name)

    @_spares_the_program
    def xla_refused(self, function_name: str) -> None:
        if self._dump.note("xla_disabled", "true"):
            notify(
                f"XLA compilation is off while recording, first for {function_name}: "
                "a compiled function cannot be traced in a Session, or in mode FULL_TENSOR."
            )

    def give_up(self, error: Exception) -> None:
        self.is_on = False
        notify(f"Warning: the recording failed and ends here; the program goes on. {error!r}")
        if self._opened:
            with contextlib.suppress(Exception):  # The disk may be why.
                self._opened.note("failed", repr(error))
                self._opened.writer.flush()

    @_spares_the_program
    def finish(self) -> None:
        self.is_on = False
        if self._opened:
            self._opened.note("finished", "true")
            self._opened.writer.flush()
