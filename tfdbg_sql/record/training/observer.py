"""Turns what layers, tapes and optimizers do into annotations and readings."""

import contextlib
import json
import threading
from collections.abc import Callable, Hashable, Mapping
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
from tfdbg_sql.record.training.batch_scalars import as_number
from tfdbg_sql.record.training.batches import MEETING_OPS, Batch
from tfdbg_sql.record.training.fits import Fits
from tfdbg_sql.record.training.layers import Layers
from tfdbg_sql.record.training.notetaker import Notetaker
from tfdbg_sql.record.training.repeats import Repeats
from tfdbg_sql.record.training.tensor_names import is_at_hand, named
from tfdbg_sql.record.training.updates import Update
from tfdbg_sql.record.training.variables import handle_ids, is_keras_variable, unwrapped
from tfdbg_sql.record.variables import Variable

EAGER_OPS_OF_NOTE = MEETING_OPS | {"TensorSliceDataset"}


class _InThread(threading.local):
    update: Update | None = None
    scaled: tuple[Any, Any] = (None, None)  # The last loss that was scaled: after, and before.

    def __init__(self) -> None:
        self.batch = Batch()


class Observer:
    def __init__(
        self,
        layers: Layers,
        clock: StepClock,
        open_dump: Callable[[], Tracing],
        when: Callable[[], str],
        variables: Mapping[int, Variable],
        is_sampled: bool,
    ) -> None:
        self._variables = variables
        self.layers = layers
        self.notes = Notetaker(open_dump, when)
        self.fit = Fits(self.notes, clock, is_sampled)
        self._thread = _InThread()
        self.frozen = FrozenValues()
        self._repeats = Repeats(lambda: self.notes.writer)
        self._gradients: set[Hashable] = set()
        self._clock = clock
        self._unlogged: set[str] = set()
        self._optimizers: set[int] = set()
        self._made_at: dict[int, list[internals.Frame]] = {}  # Of the optimizers.
        self._owned: set[int] = set()  # The variables whose layer has been looked for.
        self._eager_outputs: set[int] = set()
        self._batch: int | None = None  # The rows that an outermost layer last took.

    def graph_op_made(self, graph: Any, op_type: str, inputs: Any, stack_key: int) -> None:
        self.frozen.op_made(graph, stack_key)
        self.op_made(op_type, inputs)

    def op_made(self, op_type: str, inputs: Any) -> None:
        if op_type in MEETING_OPS:
            self._thread.batch.op_made(op_type, inputs)
        elif op_type == "TensorSliceDataset":
            self._repeats.dataset_made(inputs)

    def function_called(self, name: str) -> None:
        self.frozen.called(name, self.notes.writer, self._clock.given_step)

    def layer_returns(self, layer: Any, inputs: Any, outputs: Any) -> None:
        tensors = [each for each in tf.nest.flatten(outputs) if isinstance(each, tf.Tensor)]
        if not tensors:
            return
        writer = self.notes.writer
        chain = self.layers.present(key := internals.stack_key())
        if not self.layers.is_innermost(layer, chain):
            return
        if policy := getattr(getattr(layer, "dtype_policy", None), "name", None):
            self.notes.set([("precision_policy", policy)])
        name = self.layers.name_of(chain, writer)
        if graph_id := self.notes.graph_id():
            self.frozen.layer_called(tf.compat.v1.get_default_graph(), layer, chain[-1].stack)
        is_new = tf.executing_eagerly() and (place := hash((key, name))) not in self._eager_outputs
        if is_new:
            self._eager_outputs.add(place)
        if is_new or graph_id:
            writer.annotate("layer_output", name, json.dumps(named(tensors, graph_id)))
        if len(chain) == 1:
            if is_new or graph_id:
                given = named(tf.nest.flatten(inputs), graph_id)
                writer.annotate("layer_input", name, json.dumps(given))
            self._batch = _rows_of(inputs)
            self._thread.batch.layer_called(inputs)

    def layer_raises(self, error: BaseException) -> None:
        if failed_in(error) is None:
            vars(error)[FAILED_IN] = tuple(self.notes.writer.code_location().stack_frame_ids)

    def differentiated(self, targets: list[Any], sources: list[Any]) -> None:
        """A scalar whose gradient is taken for variables is a loss."""
        if len(targets) != 1 or not sources or any(each.dtype != tf.resource for each in sources):
            return
        scaled, unscaled = self._thread.scaled
        loss = unscaled if targets[0] is scaled else targets[0]
        self._thread.scaled = None, None
        batch, self._thread.batch = self._thread.batch, Batch()
        if loss.shape.rank == 0 and is_at_hand(loss) and not tf.distribute.has_strategy():
            source = id(self.notes.writer.code_location())
            self.notes.read(Reading("loss", {"name": "loss", "source": source}, VALUE, [(loss,)]))
            self.notes.set([("batch_size", None if self.fit.is_running else self._batch)])
        if is_at_hand(loss) and not tf.distribute.has_strategy():
            of_rows = self._repeats.readings(batch.first_input())
            for reading in (*batch.readings(self.notes.graph_id()), *of_rows):
                self.notes.read(reading)

    def gradients_taken(
        self, targets: list[Any], sources: list[Any], gradients: Any, watched: list[Any]
    ) -> None:
        """Notes the loss, the variables that were asked for, and which of them got none."""
        reached = {
            internals.tensor_id(source): gradient is not None
            for source, gradient in zip(sources, gradients, strict=False)
            if source.dtype == tf.resource and not tf.is_symbolic_tensor(source)
        }
        writer, graph_id = self.notes.writer, self.notes.graph_id()
        key = graph_id, id(writer.code_location()), *reached.items()
        if reached and key not in self._gradients:
            self._gradients.add(key)
            if graph_id:
                self.frozen.differentiated(tf.compat.v1.get_default_graph())
            untrainable = self._untrainable()
            reached = {id_: did for id_, did in reached.items() if did or id_ not in untrainable}
            said = {"variables": list(reached), "reached": list(reached.values())}
            said["watched"] = sorted(handle_ids(watched) - untrainable)
            writer.annotate("gradient", "", json.dumps(said | named(targets, graph_id)))

    def _untrainable(self) -> set[int]:
        """To TensorFlow, the variables of a frozen Keras layer are still trainable."""
        ids = {id_ for id_, each in list(self._variables.items()) if not each.is_trainable}
        for layer in {each for chain in self.layers.chains for each in chain}:
            with contextlib.suppress(ValueError, AttributeError):  # It is gone, or not built.
                ids |= handle_ids(layer.itself().non_trainable_weights)
        return ids

    def loss_scaled(self, scaled: Any, loss: Any) -> None:
        self._thread.scaled = scaled, loss

    def rate_given(self, rate: Any) -> None:
        if self._thread.update:
            self._thread.update.rate = rate

    def optimizer_made(self, optimizer: Any) -> None:
        self._made_at[id(optimizer)] = internals.present_stack()

    def update_begins(self, optimizer: Any, gradients: list[Any], variables: list[Any]) -> None:
        if id(optimizer) not in self._optimizers:
            prefix = f"optimizer_{len(self._optimizers)}" if self._optimizers else "optimizer"
            self._optimizers.add(id(optimizer))
            if stack := self._made_at.pop(id(optimizer), None):
                writer = self.notes.writer
                writer.annotate("optimizer", prefix, json.dumps({"stack": writer.frame_ids(stack)}))
            with contextlib.suppress(Exception), tf.init_scope(), internals.unnoticed():
                self.notes.set(hyperparameters.of_optimizer(optimizer, prefix))
                self.notes.set(hyperparameters.of_training_on_batch())
        # A replica has only its share of a gradient. A Session has no twins.
        if not tf.distribute.has_strategy() and not internals.in_session_graph():
            with self.notes.measuring():
                self._thread.update = Update(optimizer, gradients, variables)

    def update_ends(self) -> None:
        update, self._thread.update = self._thread.update, None
        if update:
            self._note_owners({internals.tensor_id(w.variable.handle) for w in update.weights})
            with self.notes.measuring():
                for reading in update.readings():
                    self.notes.read(reading)

    def log(self, name: str, value: Any) -> None:
        with self.notes.measuring():
            value = unwrapped(value) if is_keras_variable(value) else value
            if tf.is_tensor(value):
                is_number = value.shape.num_elements() == 1 and value.dtype in REALS
            else:
                is_number = (value := as_number(value)) is not None
            if is_number:
                tensor = tf.identity(value if tf.is_tensor(value) else np.float64(value))
                self.notes.read(Reading("scalar", {"name": name}, VALUE, [(tensor,)]))
            elif name not in self._unlogged:
                self._unlogged.add(name)
                notify(f"Not logging {name!r:.80}, since it is not one number.")

    def _note_owners(self, ids: set[int]) -> None:
        """A variable belongs to the innermost layer that has it."""
        unowned, self._owned = ids - self._owned, self._owned | ids
        for chain in sorted(self.layers.chains, key=len, reverse=True) if unowned else ():
            layer, owned = chain[-1].itself(), set()
            with contextlib.suppress(ValueError, AttributeError):  # It is gone, or not built.
                owned = unowned & handle_ids(layer.variables)
            if owned:
                unowned -= owned
                self.notes.writer.annotate("weights", self.layers.chains[chain], sorted(owned))


def _rows_of(inputs: Any) -> int | None:
    shape = getattr(next(iter(tf.nest.flatten(inputs)), None), "shape", None)
    is_known = shape is not None and tf.TensorShape(shape).rank
    return tf.TensorShape(shape)[0] if is_known else None
