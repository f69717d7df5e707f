"""A function that writes the traces of a stretch of ops, with TensorFlow's own kernel.

TensorFlow optimises a twin, at a millisecond a node, but not the functions that it must not inline.
"""

import itertools
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals, probes
from tfdbg_sql.record.rewrite.functions import Output
from tfdbg_sql.record.rewrite.nodes import PREFIX, Nodes

# A stretch keeps its tensors in memory until the last is there.
_MOST_TENSORS = 64
_MOST_ELEMENTS = 1 << 20
_numbers = itertools.count()


class Stretch(Nodes):
    def __init__(self, recording: Mode, attributes: dict[str, Any], device: str) -> None:
        super().__init__(internals.FunctionDef())
        self.definition.signature.name = f"{PREFIX}_stretch{next(_numbers)}"
        self.definition.attr["_noinline"].b = self.definition.attr["_nospecialize"].b = True
        self.device = device
        self.inputs: list[str] = []  # The tensors, as the twin names them.
        self._recording = recording
        self._attributes = attributes
        self._elements = 0
        self._last: list[str] = []
        self._numerics: dict[str, str] = {}

    @property
    def is_full(self) -> bool:
        return len(self.inputs) == _MOST_TENSORS or self._elements >= _MOST_ELEMENTS

    def trace(self, output: Output, mode: Mode, elements: str) -> None:
        """`elements` is the same for tensors that differ only in their arrangement."""
        tensor = f"tensor{len(self.inputs)}"
        self.inputs.append(output.reference)
        if elements not in self._numerics:
            size = output.shape.num_elements()
            self._elements += _MOST_ELEMENTS // 8 if size is None else size
        self.definition.signature.input_arg.add(name=tensor, type=output.dtype.as_datatype_enum)
        summary, dtype = self._summary(tensor, output, mode, elements)
        attributes: dict[str, Any] = self._attributes | {"T": dtype, "tensor_debug_mode": mode}
        attributes |= {"op_name": output.op_name, "output_slot": output.slot}
        node = self.add("DebugIdentityV2", summary, *self._last, **attributes)
        self._last = [f"^{node.name}"]

    def define(self) -> str:
        self.run_at_the_end(*self._last)
        internals.define_function(self.definition)
        return str(self.definition.signature.name)

    def _summary(self, tensor: str, output: Output, mode: Mode, elements: str) -> tuple[str, Any]:
        """Adds what summarises a tensor, and returns that and its dtype."""
        dtype, size = output.dtype, output.shape.num_elements()
        if mode is Mode.FULL_TENSOR and (dtype != tf.string or mode is self._recording):
            return tensor, dtype
        if mode is Mode.FULL_NUMERICS:
            summary = self._of_numerics(tensor, dtype, size, elements)
            if output.is_landmark:
                summary = self.call(probes.projector(dtype), tensor, summary)
            return summary, tf.float64
        probe = probes.summariser(mode, dtype, probes.way_for(size))
        summary = self.call(probe, tensor)
        if mode not in (Mode.NO_TENSOR, Mode.FULL_TENSOR):
            tensor_id = self.constant(np.array([output.tensor_id], np.float64))
            summary = self.join([tensor_id, summary], tf.float64)
        return summary, probe.outputs[0].dtype

    def _of_numerics(self, tensor: str, dtype: Any, size: int | None, elements: str) -> str:
        way = probes.way_for(size)
        if way == "kernel" and dtype in probes.KERNEL_DTYPES:
            node = self.add("DebugNumericSummary", tensor, T=dtype, tensor_name="unused:0")
            return f"{node.name}:output:0"
        if known := self._numerics.get(elements):
            return self.call(probes.resummariser(dtype), tensor, known)
        summary = self.call(probes.summariser(Mode.FULL_NUMERICS, dtype, way), tensor)
        return self._numerics.setdefault(elements, summary)
