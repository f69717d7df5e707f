"""A function that traces a stretch of ops, so that a twin gains one call for them all.

TensorFlow optimises a twin, at a millisecond a node, but not the functions that it must not inline.
"""

import functools
import itertools
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals, probes
from tfdbg_sql.record.rewrite.functions import Output
from tfdbg_sql.record.rewrite.likeness import Likeness
from tfdbg_sql.record.rewrite.nodes import PREFIX, Nodes, template

# A stretch keeps its tensors in memory until the last is there.
_MOST_TENSORS = 256
_MOST_ELEMENTS = 1 << 21
_numbers = itertools.count()


class Context(NamedTuple):
    """What the stretches of one twin share."""

    recording: Mode
    attributes: dict[str, Any]  # With which a trace goes into the dump.
    likeness: Likeness
    is_of_dataset: bool


class Stretch(Nodes, ABC):
    def __init__(self, context: Context, device: str) -> None:
        super().__init__(internals.FunctionDef())
        self.definition.signature.name = f"{PREFIX}_stretch{next(_numbers)}"
        self.definition.attr["_noinline"].b = self.definition.attr["_nospecialize"].b = True
        self.device = device
        self.elements = 0  # That it has to measure.
        self._inputs: dict[str, str] = {}  # The name of each tensor in the twin, and here.
        self._is_of_dataset = context.is_of_dataset
        self._template = template("DebugIdentityV2", context.attributes)
        self._count = 0
        self._likeness = context.likeness

    def has_room_for(self, output: Output) -> bool:
        is_full = self.elements >= _MOST_ELEMENTS and probes.is_large(output.size)
        return self._count < _MOST_TENSORS and (self._knows(output) or not is_full)

    def trace(self, output: Output, mode: Mode) -> None:
        self.elements += 0 if self._knows(output) else output.likely_size
        self._count += 1
        tensor = self._take(self._likeness.first_equal(output.reference), output.dtype)
        self._trace(tensor, output, mode)

    @abstractmethod
    def add_to(self, twin: Nodes, after: list[str]) -> Any:
        """Returns the twin's node that writes the traces, which waits for `after`."""

    @abstractmethod
    def _trace(self, tensor: str, output: Output, mode: Mode) -> None: ...

    def _knows(self, output: Output) -> bool:
        """Whether it has measured the same elements, or their opposites."""
        return False

    def _take(self, reference: str, dtype: Any) -> str:
        """Makes a tensor of the twin an argument."""
        if reference not in self._inputs:
            name = self._inputs[reference] = f"tensor{len(self._inputs)}"
            self.definition.signature.input_arg.add(name=name, type=dtype.as_datatype_enum)
        return self._inputs[reference]

    def _way(self, output: Output) -> probes.Way | None:
        """A dataset's functions are optimised anew in each epoch, which takes long for branches."""
        is_batch = self._is_of_dataset and output.size is None and output.shape.rank
        if is_batch and probes.way_for(output.shape[1:].num_elements()) == "kernel":
            return "kernel"
        return probes.way_for(output.size)


class SingleTraces(Stretch):
    """Writes a trace for each tensor, as TensorFlow's recorder does."""

    def __init__(self, context: Context, device: str) -> None:
        super().__init__(context, device)
        self._recording = context.recording
        self._last: list[str] = []

    def add_to(self, twin: Nodes, after: list[str]) -> Any:
        self.run_at_the_end(*self._last)
        internals.define_function(self.definition)
        return twin.add(self.definition.signature.name, *self._inputs, *after, device=self.device)

    def _trace(self, tensor: str, output: Output, mode: Mode) -> None:
        summary, dtype = self._summary(tensor, output, mode)
        node = self.add_like(self._template, summary, *self._last)
        label_trace(node, dtype, mode, output.op_name.encode(), output.slot)
        self._last = [f"^{node.name}"]

    def _summary(self, tensor: str, output: Output, mode: Mode) -> tuple[str, Any]:
        """Adds what summarises a tensor, and returns that and its dtype."""
        dtype = output.dtype
        if mode is Mode.FULL_TENSOR and (dtype != tf.string or mode is self._recording):
            return tensor, dtype
        probe = probes.summariser(mode, dtype, self._way(output))
        summary = self.call(probe, tensor)
        if mode not in (Mode.NO_TENSOR, Mode.FULL_TENSOR):
            tensor_id = self.constant(np.array([output.tensor_id], np.float64))
            summary = self.join([tensor_id, summary], tf.float64)
        return summary, probe.outputs[0].dtype


def label_trace(node: Any, dtype: Any, mode: Mode, op_name: bytes, slot: int) -> None:
    node.attr["T"].type, node.attr["tensor_debug_mode"].i = dtype.as_datatype_enum, mode
    node.attr["op_name"].s, node.attr["output_slot"].i = op_name, slot


@functools.cache
def opener() -> str:
    """A function that does nothing, for the first stretch to wait for.

    TensorFlow searches every call for variables of its old kind, and builds each probe anew for
    that, which takes seconds. It stops searching behind a call that has one, as this has.
    """
    nodes = Nodes(internals.FunctionDef())
    nodes.definition.signature.name = f"{PREFIX}_opener"
    nodes.definition.attr["_noinline"].b = True
    made = nodes.add("TemporaryVariable", dtype=tf.float32, var_name=PREFIX)
    made.attr["shape"].shape.SetInParent()
    gone = nodes.add(
        "DestroyTemporaryVariable", f"{made.name}:ref:0", T=tf.float32, var_name=PREFIX
    )
    nodes.run_at_the_end(f"^{gone.name}")
    internals.define_function(nodes.definition)
    return str(nodes.definition.signature.name)
