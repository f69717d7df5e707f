"""Turns what TensorFlow does in one process into one dump."""

import contextlib
import functools
import multiprocessing.util
import threading
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any

import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals
from tfdbg_sql.record.death import TracedBatches, is_of_a_step, write_error
from tfdbg_sql.record.evidence.bystander import Bystander
from tfdbg_sql.record.evidence.inquest import Inquests
from tfdbg_sql.record.evidence.witness import Witness
from tfdbg_sql.record.harm import HarmWatch
from tfdbg_sql.record.rewrite.twins import hide_twins
from tfdbg_sql.record.settings import Settings, StoppedAtHarm, notify
from tfdbg_sql.record.steps import StepClock
from tfdbg_sql.record.tracing import Tracing
from tfdbg_sql.record.training import hyperparameters
from tfdbg_sql.record.training.layers import Layers
from tfdbg_sql.record.training.observer import EAGER_OPS_OF_NOTE, Observer
from tfdbg_sql.record.training.variables import earlier_variables, path_in_the_making
from tfdbg_sql.record.variables import Variable
from tfdbg_sql.record.watch.call_steps import CallSteps
from tfdbg_sql.record.watch.journal import Call
from tfdbg_sql.record.watch.snapshots import holding_nan
from tfdbg_sql.record.watch.watcher import Watcher

_HOUSEKEEPING = ("DestroyResourceOp", "DebugNumericSummaryV2")
_WITH_EVIDENCE = (Mode.FULL_NUMERICS.name, Mode.FULL_TENSOR.name)  # The others keep no values.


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
        self._opened: Tracing | None = None
        self._watcher: Watcher | None = None
        self._witness: Witness | None = None
        self._bystander: Bystander | None = None
        self._stopper = HarmWatch() if self._settings.stop_at_harm else None
        self._harm: str | None = None
        self._variables: dict[int, Variable] = {}  # By the id of the handle.
        self._spoilt_before: list[int] = []  # Those of them that held NaN at the start.
        self._definitions: dict[str, Hashable] = {}  # Where Python defines each function.
        self._batches = TracedBatches()
        self._layers = Layers()
        self._observer: Observer | None = Observer(
            self._layers,
            self._clock,
            self._open,
            self._when,
            self._variables,
            self._settings.is_sampled,
        )
        self._trains_eagerly = False

    @property
    def folder(self) -> Path | None:
        return self._opened.writer.folder if self._opened else None

    def _open(self) -> Tracing:
        with self._lock:
            if self._opened is None:
                self._opened = Tracing(self._settings, self._layers, self.give_up)
                for handle_id, variable in list(self._variables.items()):
                    self._opened.writer.annotate("variable", handle_id, variable.name)
                if ids := " ".join(map(str, self._spoilt_before)):
                    self._opened.writer.note("spoilt_before", ids)
                for name, value in hyperparameters.of_process():
                    if value is not None:
                        self._opened.writer.annotate("hyperparameter", name, value)
                self._look_out_for_harm(self._opened)
                if multiprocessing.parent_process():  # A forked worker ends without `atexit`.
                    multiprocessing.util.Finalize(None, self.finish, exitpriority=-1)
            return self._opened

    def _look_out_for_harm(self, tracing: Tracing) -> None:
        inquests = None
        if self._settings.mode in _WITH_EVIDENCE:
            inquests = Inquests(tracing, lambda: self._observer and self._observer.fit.data())
            self._bystander = Bystander(
                tracing.writer,
                self._variables,
                is_live=lambda: not self._watcher or self._watcher.step is None,
            )
            tracing.eager_ops.listener = self._bystander.hear
        if self._settings.is_sampled:
            steps, examine = CallSteps(self._clock, self._definitions), inquests and inquests.hold
            self._watcher = Watcher(
                self._settings, tracing, steps, self._variables, examine or None
            )
        elif inquests:
            self._witness = Witness(inquests, self._variables)

    @contextlib.contextmanager
    def _aside(self) -> Iterator[None]:
        """For the watcher, which is not for threads, and runs ops of its own."""
        with self._lock, internals.unnoticed():
            yield

    def observe(self, tell: Callable[[Observer], object]) -> None:
        if internals.is_heard() and not internals.is_saving():
            self._tell(tell)

    def _tell(self, tell: Callable[[Observer], object]) -> None:
        """A failure here ends the notes on training, and neither the recording nor the program."""
        if self.is_on and self._observer:
            try:
                tell(self._observer)
            except Exception as error:
                observer, self._observer = self._observer, None
                with contextlib.suppress(Exception):
                    self._open().writer.note("training_failed", repr(error))
                    observer.fit.write_rows()
                notify(f"Warning: losses, norms and settings are not noted from here on. {error!r}")

    def _when(self) -> str:
        """The step, if it is known. Otherwise an execution whose step will be worked out."""
        if (step := self._clock.given_step) is not None:
            return f"step {step}"
        if self._watcher and (step := self._watcher.step) is not None:
            return f"step {step}"
        tracing = self._open()
        last_call = tracing.eager_ops.last_call
        trains_in_calls = last_call > 0 and not self._trains_eagerly
        return f"execution {last_call if trains_in_calls else tracing.writer.execution_count}"

    def _is_the_programs(self, op_type: str) -> bool:
        """A reading may be the first to bring into a graph a variable that the program uses."""
        is_measuring = self._observer and self._observer.notes.thread.is_measuring
        return not is_measuring or op_type == "Placeholder"

    @_spares_the_program
    def graph_op(self, graph: Any, op_type: str, inputs: Any, outputs: Any, name: Any) -> Any:
        if not self._is_the_programs(op_type):
            return None
        stack = internals.stack_key()
        self._tell(lambda observer: observer.graph_op_made(graph, op_type, inputs, stack))
        return (self._opened or self._open()).graph_ops.record(
            graph, op_type, inputs, outputs, name, stack
        )

    def call(self, invocation: internals.Invocation) -> list[Any]:
        """Runs a function that Python calls: its twin, or else itself while it is watched."""
        if invocation.is_heard:
            self._tell(lambda observer: observer.function_called(invocation.name))
        entry, name = self._call_begins(invocation) or (None, invocation.name)
        witness = self._witness if isinstance(entry, int) else None
        witnessed = witness and self._witness_begins(witness, invocation, entry)

        def run(function: str, extra: int) -> list[Any]:
            function = (witness and self._keeping(witness, name, function)) or function
            return invocation.run(function, invocation.inputs, extra)

        tracing = self._opened if self.is_on and not isinstance(entry, Call) else None
        is_traced = tracing and (invocation.is_heard or not self._watcher)
        try:
            if tracing and is_traced:
                outputs = tracing.call(name, run)
            else:
                with self._opened.graph_ops.writing() if self._opened else contextlib.nullcontext():
                    outputs = run(name, 0)
        except BaseException as error:  # A call that fails needs its step and line most of all.
            if isinstance(error, tf.errors.OpError):
                hide_twins(error)
            self._call_ends(invocation, entry, witnessed, [], error)
            raise
        self._call_ends(invocation, entry, witnessed, outputs, None)
        return outputs

    @_spares_the_program
    def _call_begins(self, invocation: internals.Invocation) -> tuple[Call | int, str] | None:
        if not invocation.is_heard:  # As within `tf.py_function`.
            return None
        self._note_steps(self._open())
        if self._watcher is None:
            return self._clock.step, invocation.name
        with self._aside():
            return self._watcher.begin(invocation)

    @_spares_the_program
    def _keeping(self, witness: Witness, name: str, twin: str) -> str:
        return witness.keeping(name, twin)

    @_spares_the_program
    def _witness_begins(self, witness: Witness, invocation: Any, step: int) -> Call | None:
        with internals.unnoticed():
            return witness.begin(invocation, step)

    @_spares_the_program
    def _call_ends(
        self,
        invocation: internals.Invocation,
        entry: Call | int | None,
        witnessed: Call | None,
        outputs: list[Any],
        error: BaseException | None,
    ) -> None:
        batches = self._observer.fit.validation_batches if self._observer else None
        if isinstance(entry, int):
            self._write(entry, invocation.name, invocation.inputs, outputs)
            self._open().eager_ops.note_validation(batches)
            if self._witness:
                with self._aside():
                    self._witness.end(invocation.name, witnessed, outputs, error)
        elif entry and self._watcher:
            entry.validation_batches = batches
            with self._aside():
                self._watcher.end(entry, outputs, error)
        if entry is not None:
            self._stop_at_harm(invocation.name, invocation.inputs, outputs)

    def allows_xla(self) -> bool:
        """Whether compiled code can be traced: only by a twin, and not with all its values."""
        return self._settings.mode != Mode.FULL_TENSOR.name and not internals.in_session_graph()

    @_spares_the_program
    def eager_op(self, op_type: str, inputs: Any, outputs: Any, attrs: Any) -> None:
        if op_type in _HOUSEKEEPING or not self._is_the_programs(op_type):
            return
        self._note_steps(self._open())
        if op_type in EAGER_OPS_OF_NOTE:
            self.observe(lambda observer: observer.op_made(op_type, inputs))
        if self._watcher:
            with self._lock:
                self._watcher.eager_op(op_type, inputs, outputs, attrs)
        else:
            self._write(self._clock.step, op_type, inputs, outputs, attrs)
        self._stop_at_harm(op_type, inputs, outputs)

    @_spares_the_program
    def eager_gradient(self) -> None:
        self._trains_eagerly = True
        if self._watcher:
            with self._aside():
                self._watcher.eager_gradient()

    def _note_steps(self, tracing: Tracing) -> None:
        writer, source = tracing.writer, self._clock.source
        if writer.note("steps", source) and source == "marker":
            writer.note("executions_before_marker", writer.execution_count)

    def _write(self, step: int, op_type: str, inputs: Any, outputs: Any, attrs: Any = ()) -> None:
        tracing = self._open()
        location = tracing.writer.code_location()
        tracing.eager_ops.record(step, op_type, inputs, outputs, location, attrs=attrs)
        tracing.writer.flush()

    def _stop_at_harm(self, op_type: str, inputs: Any, outputs: Any) -> None:
        if self._stopper:
            self._harm = self._harm or self._stopper.harm_of(op_type, inputs, outputs)
            if self._harm and threading.current_thread() is threading.main_thread():
                self._stopper = None  # What cleans up after the stop may run in peace.
                self._open().writer.note("stopped_at_harm", self._harm)
                notify(f"Stopping the program: {self._harm}.")
                raise StoppedAtHarm(1)

    @_spares_the_program
    def function_traced(self, graph: Any, function_type: Any, error: Exception | None) -> None:
        if internals.is_heard():
            specs = internals.argument_specs(function_type)
            self._batches.traced(internals.python_definition(graph), specs, error)

    @_spares_the_program
    def function_defined(self, name: str, graph: Any, is_of_dataset: bool) -> None:
        if tracing := self._opened:
            self._definitions[name] = internals.python_definition(graph)
            self.observe(lambda observer: observer.frozen.function_defined(name, graph))
            tracing.eager_ops.graph_ids[name] = tracing.graph_ops.id_of(graph)
            readings = [] if is_of_dataset else list(tracing.readings.asked.get(graph, ()))
            if function := tracing.graph_ops.function(name, graph, readings):
                function.is_of_dataset = is_of_dataset
                tracing.twins.add(function)
                if is_of_dataset and self._watcher:
                    # A pipeline runs ahead of the steps, and cannot be run again.
                    tracing.writer.note("untraced_pipeline", "true")
                elif is_of_dataset and not graph.outer_graph.building_function:
                    tracing.twins.put_in_place(name)
                    tracing.graph_ops.write()  # No call will.

    @_spares_the_program
    def find_variables(self) -> None:
        """Those that were made before the recording."""
        with self._aside():  # To ask a distributed variable for its handle runs an op.
            for variable, path in earlier_variables():
                self.variable_made(variable, path)
            spoilt = holding_nan(list(self._variables.values()))
        self._spoilt_before = list(map(internals.tensor_id, spoilt))

    @_spares_the_program
    def variable_made(self, made: Any, path: str | None = None) -> None:
        handle = internals.eager_handle(made)
        if handle is None or internals.tensor_id(handle) in self._variables:
            return  # Each assignment returns a new variable on the old handle.
        variable = Variable(made, handle, path or path_in_the_making())
        self._variables[internals.tensor_id(handle)] = variable
        if self._opened:
            self._opened.writer.annotate("variable", internals.tensor_id(handle), variable.name)
        if self._stopper:
            self._stopper.watch(variable)
        if self._watcher:
            self._watcher.variable_made(variable)

    @_spares_the_program
    def xla_refused(self, function_name: str) -> None:
        if self._open().writer.note("xla_disabled", "true"):
            notify(
                f"XLA compilation is off while recording, first for {function_name}: "
                "a compiled function cannot be traced in a Session, or in mode FULL_TENSOR."
            )

    def give_up(self, error: Exception) -> None:
        self.is_on = False
        notify(f"Warning: the recording failed and ends here; the program goes on. {error!r}")
        if self._opened:
            with contextlib.suppress(Exception):  # The disk may be why.
                self._opened.writer.note("failed", repr(error))
                self._opened.writer.flush()

    @_spares_the_program
    def finish(self, error: BaseException | None = None) -> None:
        """`error` is the exception with which the program ends, if it does."""
        self.is_on = False
        if self._opened is None:
            return
        self._opened.graph_ops.write()
        writer = self._opened.writer
        if self._observer:
            self._observer.fit.write_rows()
        if error is not None:
            write_error(writer, error, self._clock.given_step)
        with self._aside():
            if self._watcher:
                self._watcher.finish(error if isinstance(error, Exception) else None)
            if self._bystander:
                is_in_step = isinstance(error, Exception) and (
                    self._clock.is_in_fit or is_of_a_step(error)
                )
                self._bystander.finish(has_failed=is_in_step)
        writer.note("finished", "true")
        writer.flush()
