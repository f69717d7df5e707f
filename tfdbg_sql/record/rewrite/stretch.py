"""A function that writes the traces of a stretch of ops, with TensorFlow's own kernel.

TensorFlow optimises a twin, at a millisecond a node, but not the functions that it must not inline.
"""

import functools
import itertools
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals, probes
from tfdbg_sql.record.rewrite.functions import Output
from tfdbg_sql.record.rewrite.likeness import Likeness
from tfdbg_sql.record.rewrite.nodes import PREFIX, Nodes, template

# A stretch keeps its tensors in memory until the last is there.
_MOST_TENSORS = 128
_MOST_ELEMENTS = 1 << 20
_numbers = itertools.count()


class Stretch(Nodes):
    def __init__(
        self,
        recording: Mode,
        attributes: dict[str, Any],
        likeness: Likeness,
        device: str,
        is_of_dataset: bool,
    ) -> None:
        super().__init__(internals.FunctionDef())
        self.definition.signature.name = f"{PREFIX}_stretch{next(_numbers)}"
        self.definition.attr["_noinline"].b = self.definition.attr["_nospecialize"].b = True
        self.device = device
        self.inputs: dict[str, str] = {}  # The name of each tensor in the twin, and here.
        self._recording = recording
        self._is_of_dataset = is_of_dataset
        self._template = template("DebugIdentityV2", attributes)
        self._count = 0
        self._likeness = likeness
        self.elements = 0
        self._last: list[str] = []
        self._numerics: dict[str, str] = {}

    def has_room_for(self, output: Output) -> bool:
        is_full = self._count >= _MOST_TENSORS or self.elements >= _MOST_ELEMENTS
        return not is_full or self._knows(output)

    def trace(self, output: Output, mode: Mode) -> None:
        if not self._knows(output):
            self.elements += _MOST_ELEMENTS // 8 if output.size is None else output.size
        tensor = self._take(self._likeness.first_equal(output.reference), output.dtype)
        summary, dtype = self._summary(tensor, output, mode)
        node = self.add_like(self._template, summary, *self._last)
        node.attr["T"].type, node.attr["tensor_debug_mode"].i = dtype.as_datatype_enum, mode
        node.attr["op_name"].s, node.attr["output_slot"].i = output.op_name.encode(), output.slot
        self._last = [f"^{node.name}"]
        self._count += 1

    def define(self) -> str:
        self.run_at_the_end(*self._last)
        internals.define_function(self.definition)
        return str(self.definition.signature.name)

    def _knows(self, output: Output) -> bool:
        """Whether it has measured the same elements, or their opposites."""
        likeness, name = self._likeness, output.reference
        return (likeness.opposite(name) or likeness.original(name)) in self._numerics

    def _take(self, reference: str, dtype: Any) -> str:
        """Makes a tensor of the twin an argument."""
        if reference not in self.inputs:
            name = self.inputs[reference] = f"tensor{len(self.inputs)}"
            self.definition.signature.input_arg.add(name=name, type=dtype.as_datatype_enum)
        return self.inputs[reference]

    def _summary(self, tensor: str, output: Output, mode: Mode) -> tuple[str, Any]:
        """Adds what summarises a tensor, and returns that and its dtype."""
        dtype = output.dtype
        if mode is Mode.FULL_TENSOR and (dtype != tf.string or mode is self._recording):
            return tensor, dtype
        if mode is Mode.FULL_NUMERICS:
            summary = self._of_numerics(tensor, output)
            if output.is_landmark:
                summary = self.call(probes.projector(dtype), tensor, summary)
            return summary, tf.float64
        probe = probes.summariser(mode, dtype, self._way(output))
        summary = self.call(probe, tensor)
        if mode not in (Mode.NO_TENSOR, Mode.FULL_TENSOR):
            tensor_id = self.constant(np.array([output.tensor_id], np.float64))
            summary = self.join([tensor_id, summary], tf.float64)
        return summary, probe.outputs[0].dtype

    def _way(self, output: Output) -> probes.Way | None:
        """A dataset's functions are optimised anew in each epoch, which takes long for branches."""
        is_batch = self._is_of_dataset and output.size is None and output.shape.rank
        if is_batch and probes.way_for(output.shape[1:].num_elements()) == "kernel":
            return "kernel"
        return probes.way_for(output.size)

    def _of_numerics(self, tensor: str, output: Output) -> str:
        dtype, way = output.dtype, probes.way_for(output.size)
        elements = self._likeness.original(output.reference)
        if way == "kernel" and dtype in probes.KERNEL_DTYPES:
            node = self.add("DebugNumericSummary", tensor, T=dtype, tensor_name="unused:0")
            return f"{node.name}:output:0"
        if known := self._numerics.get(elements):
            return self.call(probes.resummariser(dtype, is_negated=False), tensor, known)
        if known := self._numerics.get(self._likeness.opposite(output.reference) or ""):
            summary = self.call(probes.resummariser(dtype, is_negated=True), tensor, known)
        elif block := self._likeness.block(output):
            probe = probes.summariser_of_repeats(dtype, probes.way_for(block.size))
            summary = self.call(probe, tensor, self._take(block.reference, dtype))
        else:
            summary = self.call(
                probes.summariser(Mode.FULL_NUMERICS, dtype, self._way(output)), tensor
            )
        return self._numerics.setdefault(elements, summary)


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
