"""Turns what layers, tapes, optimizers and `fit` do into annotations and readings."""

import contextlib
import json
import threading
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.death import FAILED_IN, failed_in
from tfdbg_sql.record.frozen.tracker import FrozenValues
from tfdbg_sql.record.readings import VALUE, Reading
from tfdbg_sql.record.settings import notify
from tfdbg_sql.record.steps import StepClock
from tfdbg_sql.record.summaries import REALS
from tfdbg_sql.record.tracing import Tracing
from tfdbg_sql.record.training import hyperparameters
from tfdbg_sql.record.training.batch_scalars import (
    BatchScalars,
    ScalarRows,
    as_number,
    numbers,
    write_scalars,
)
from tfdbg_sql.record.training.batches import MEETING_OPS, Batch
from tfdbg_sql.record.training.layers import Layers
from tfdbg_sql.record.training.repeats import Repeats
from tfdbg_sql.record.training.tensor_names import is_at_hand, named
from tfdbg_sql.record.training.updates import Update
from tfdbg_sql.record.training.variables import is_keras_variable, unwrapped

EAGER_OPS_OF_NOTE = MEETING_OPS | {"TensorSliceDataset"}
_WATCHED_STEPS_AT_ONCE = 32
_KERAS_BATCH_SIZE = 32  # For arrays, if none is given.


class _InThread(threading.local):
    is_measuring = False  # Whether the ops that are made now are the recorder's.
    update: Update | None = None
    scaled: tuple[Any, Any] = (None, None)  # The last loss that was scaled: after, and before.

    def __init__(self) -> None:
        self.batch = Batch()


class Observer:
    """`open_dump` gives the dump, and `when` the key by which a reading finds its step."""

    def __init__(
        self,
        layers: Layers,
        clock: StepClock,
        open_dump: Callable[[], Tracing],
        when: Callable[[], str],
        is_sampled: bool,
    ) -> None:
        self.layers = layers
        self.thread = _InThread()
        self.frozen = FrozenValues()
        self._repeats = Repeats(lambda: open_dump().writer)
        self._gradients: set[Hashable] = set()
        self.data: Callable[[], Any] = lambda: None  # The first array of the last `fit`.
        self._clock = clock
        self._open = open_dump
        self._when = when
        self._settings: set[str] = set()
        self._unlogged: set[str] = set()
        self._optimizers: set[int] = set()
        self._made_at: dict[int, list[internals.Frame]] = {}  # Of the optimizers.
        self._owned: set[int] = set()  # The variables whose layer has been looked for.
        self._eager_outputs: set[int] = set()
        self._fit: BatchScalars | None = None
        self._batch: int | None = None  # The rows that an outermost layer last took.
        self._callbacks = 0  # The id of that fit's.
        self._is_distributed = False
        self._rate: dict[str, float] = {}
        self._rows = ScalarRows(_WATCHED_STEPS_AT_ONCE if is_sampled else 1)

    def op_made(self, graph: Any, op_type: str, inputs: Any) -> None:
        if graph is not None:
            self.frozen.op_made(graph)
        if op_type in MEETING_OPS:
            self.thread.batch.op_made(op_type, inputs)
        elif op_type == "TensorSliceDataset":
            self._repeats.dataset_made(inputs)

    def function_called(self, name: str) -> None:
        self.frozen.called(name, self._open().writer, self._clock.given_step)

    def layer_returns(self, layer: Any, inputs: Any, outputs: Any) -> None:
        tensors = [each for each in tf.nest.flatten(outputs) if isinstance(each, tf.Tensor)]
        if not tensors:
            return
        writer = self._open().writer
        chain = self.layers.present(key := internals.stack_key())
        if not self.layers.is_innermost(layer, chain):
            return
        if policy := getattr(getattr(layer, "dtype_policy", None), "name", None):
            self._set([("precision_policy", policy)])
        name = self.layers.name_of(chain, writer)
        if graph_id := self._graph_id():
            self.frozen.layer_called(tf.compat.v1.get_default_graph(), layer, chain[-1].stack)
        is_new = tf.executing_eagerly() and (place := hash((key, name))) not in self._eager_outputs
        if is_new:
            self._eager_outputs.add(place)
        if is_new or graph_id:
            writer.annotate("layer_output", name, json.dumps(named(tensors, graph_id)))
        if len(chain) == 1:
            self._batch = _rows_of(inputs)
            self.thread.batch.layer_called(inputs)

    def layer_raises(self, error: BaseException) -> None:
        if failed_in(error) is None:
            vars(error)[FAILED_IN] = tuple(self._open().writer.code_location().stack_frame_ids)

    def differentiated(self, targets: list[Any], sources: list[Any]) -> None:
        """A scalar whose gradient is taken for variables is a loss."""
        if len(targets) != 1 or not sources or any(each.dtype != tf.resource for each in sources):
            return
        scaled, unscaled = self.thread.scaled
        loss = unscaled if targets[0] is scaled else targets[0]
        self.thread.scaled = None, None
        batch, self.thread.batch = self.thread.batch, Batch()
        if loss.shape.rank == 0 and is_at_hand(loss) and not tf.distribute.has_strategy():
            source = id(self._open().writer.code_location())
            self._read(Reading("loss", {"name": "loss", "source": source}, VALUE, [(loss,)]))
            self._set([("batch_size", None if self._fit else self._batch)])
        if is_at_hand(loss) and not tf.distribute.has_strategy():
            of_rows = self._repeats.readings(batch.first_input())
            for reading in (*batch.readings(self._graph_id()), *of_rows):
                self._read(reading)

    def gradients_taken(
        self, targets: list[Any], sources: list[Any], gradients: Any, watched: list[Any]
    ) -> None:
        """Notes the loss, the variables that were asked for, and which of them got none."""
        reached = {
            internals.tensor_id(source): gradient is not None
            for source, gradient in zip(sources, gradients, strict=False)
            if source.dtype == tf.resource and not tf.is_symbolic_tensor(source)
        }
        writer, graph_id = self._open().writer, self._graph_id()
        key = graph_id, id(writer.code_location()), *reached.items()
        if reached and key not in self._gradients:
            self._gradients.add(key)
            if graph_id:
                self.frozen.differentiated(tf.compat.v1.get_default_graph())
            said = {"variables": list(reached), "reached": list(reached.values())}
            said["watched"] = [
                internals.tensor_id(e) for e in watched if not tf.is_symbolic_tensor(e)
            ]
            writer.annotate("gradient", "", json.dumps(said | named(targets, graph_id)))

    def loss_scaled(self, scaled: Any, loss: Any) -> None:
        self.thread.scaled = scaled, loss

    def rate_given(self, rate: Any) -> None:
        if self.thread.update:
            self.thread.update.rate = rate

    def optimizer_made(self, optimizer: Any) -> None:
        self._made_at[id(optimizer)] = internals.present_stack()

    def update_begins(self, optimizer: Any, gradients: list[Any], variables: list[Any]) -> None:
        if id(optimizer) not in self._optimizers:
            prefix = f"optimizer_{len(self._optimizers)}" if self._optimizers else "optimizer"
            self._optimizers.add(id(optimizer))
            if stack := self._made_at.pop(id(optimizer), None):
                writer = self._open().writer
                writer.annotate("optimizer", prefix, json.dumps({"stack": writer.frame_ids(stack)}))
            with contextlib.suppress(Exception), tf.init_scope(), internals.unnoticed():
                self._set(hyperparameters.of_optimizer(optimizer, prefix))
        # A replica has only its share of a gradient. A Session has no twins.
        if not tf.distribute.has_strategy() and not internals.in_session_graph():
            with self._measuring():
                self.thread.update = Update(optimizer, gradients, variables)

    def update_ends(self) -> None:
        update, self.thread.update = self.thread.update, None
        if update:
            self._note_owners({internals.tensor_id(w.variable.handle) for w in update.weights})
            with self._measuring():
                for reading in update.readings():
                    self._read(reading)

    def log(self, name: str, value: Any) -> None:
        with self._measuring():
            value = unwrapped(value) if is_keras_variable(value) else value
            if tf.is_tensor(value):
                is_number = value.shape.num_elements() == 1 and value.dtype in REALS
            else:
                is_number = (value := as_number(value)) is not None
            if is_number:
                tensor = tf.identity(value if tf.is_tensor(value) else np.float64(value))
                self._read(Reading("scalar", {"name": name}, VALUE, [(tensor,)]))
            elif name not in self._unlogged:
                self._unlogged.add(name)
                notify(f"Not logging {name!r:.80}, since it is not one number.")

    def fit_begins(self, callbacks: Any, arguments: Mapping[str, Any]) -> None:
        if (model := callbacks.model) is None:
            return
        self._callbacks = id(callbacks)
        first = next(iter(tf.nest.flatten(arguments.get("x"))), None)
        is_array = hasattr(first, "shape") and hasattr(first, "__array__")
        self.data = weakref.ref(first) if is_array else lambda: None
        self._set(hyperparameters.of_fit(arguments))
        if is_array:
            self._set([("batch_size", _KERAS_BATCH_SIZE), ("shuffle", arguments.get("shuffle"))])
        self._set(hyperparameters.of_model(model))
        self._fit = BatchScalars(model)
        self._is_distributed = model.distribute_strategy.num_replicas_in_sync > 1

    def epoch_begins(self, epoch: int) -> None:
        if self._clock.source != "marker":
            self._open().writer.annotate("epoch", self._clock.batches_done, epoch)

    def batch_begins(self) -> None:
        if self._fit and not self._is_distributed:
            with internals.unheard():
                self._fit.batch_begins()
                self._rate = self._fit.learning_rate()

    def batch_ends(self, logs: Mapping[str, Any]) -> None:
        if self._fit and not self._is_distributed:
            with internals.unheard():
                scalars = self._fit.of_batch(logs) | self._rate
            self._rows.add(self._open().writer, self._clock.step, scalars)
            if "batch_size" not in self._settings and self._fit.rows:
                self._set([("batch_size", round(self._fit.rows / self._clock.call_length))])

    def validated(self, callbacks: Any, logs: Mapping[str, Any]) -> None:
        if self._fit and id(callbacks) == self._callbacks:  # And not a callback's own `evaluate`.
            write_scalars(self._open().writer, "validation", [(self._clock.step, numbers(logs))])

    def fit_ends(self) -> None:
        self._fit = None
        self.write_rows()

    def write_rows(self) -> None:
        self._rows.write(self._open().writer)

    def _graph_id(self) -> str | None:
        """Of the graph that is being built, if there is one."""
        if tf.executing_eagerly():
            return None
        return self._open().graph_ops.id_of(tf.compat.v1.get_default_graph())

    def _read(self, reading: Reading) -> None:
        readings = self._open().readings
        if tf.executing_eagerly():
            with internals.unnoticed():
                readings.write_now(self._when(), reading)
        else:
            readings.asked[tf.compat.v1.get_default_graph()].append(reading)

    def _set(self, settings: Iterable[tuple[str, object]]) -> None:
        """The first value of a name stands."""
        for name, value in settings:
            if value is not None and name not in self._settings:
                self._settings.add(name)
                self._open().writer.annotate("hyperparameter", name, hyperparameters.as_text(value))

    def _note_owners(self, ids: set[int]) -> None:
        """A variable belongs to the innermost layer that has it."""
        unowned, self._owned = ids - self._owned, self._owned | ids
        for chain in sorted(self.layers.chains, key=len, reverse=True) if unowned else ():
            layer, owned = chain[-1].itself(), set()
            with contextlib.suppress(ValueError, AttributeError):  # It is gone, or not built.
                handles = (internals.eager_handle(unwrapped(each)) for each in layer.variables)
                owned = unowned & {internals.tensor_id(h) for h in handles if h is not None}
            if owned:
                unowned -= owned
                self._open().writer.annotate("weights", self.layers.chains[chain], sorted(owned))

    @contextlib.contextmanager
    def _measuring(self) -> Iterator[None]:
        """In a scope of its own, so that the program's ops keep their names."""
        self.thread.is_measuring = True
        try:
            with internals.untaped(), tf.name_scope("tfdbg_reading"):
                yield
        finally:
            self.thread.is_measuring = False


def _rows_of(inputs: Any) -> int | None:
    shape = getattr(next(iter(tf.nest.flatten(inputs)), None), "shape", None)
    is_known = shape is not None and tf.TensorShape(shape).rank
    return tf.TensorShape(shape)[0] if is_known else None
