"""A stretch in the default mode: one trace holds all its tensors, as `dump/bundles.py` lays out."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump import bundles, messages
from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.dump.projection import MARK, PERIOD
from tfdbg_sql.record import internals, probes
from tfdbg_sql.record.rewrite.functions import Output
from tfdbg_sql.record.rewrite.nodes import Nodes
from tfdbg_sql.record.rewrite.stretch import Context, Stretch, label_trace

_WORTH_SHARING = 1 << 21  # Elements from which a pass gains by several threads.
_Tensors = dict[Any, dict[str, list[Any]]]


class _Measured(NamedTuple):
    part: str
    is_negated: bool = False


class BundledTraces(Stretch):
    """Its function only measures, so it waits for no other. The twin writes what it returns."""

    def __init__(self, context: Context, device: str) -> None:
        super().__init__(context, device)
        self._table = messages.Bundle()
        # The members that have each tensor's form, by its dtype and name.
        self._wholes: _Tensors = defaultdict(dict)
        self._measured: _Tensors = defaultdict(dict)
        self._parts: dict[str, int] = {}  # The number of each.
        self._measures: dict[str, _Measured] = {}  # For each set of elements.
        self._largest = 0
        self._one_axis = self.constant([-1])

    def add_to(self, twin: Nodes, after: list[str]) -> Any:
        pieces = self._pieces()
        preface = self.constant(np.frombuffer(bundles.preface(self._table), np.uint8))
        self.definition.signature.output_arg.add(name="bundle", type=tf.uint8.as_datatype_enum)
        self.definition.ret["bundle"] = self.join([preface, *pieces], tf.uint8)
        is_light = self._largest < _WORTH_SHARING
        # tf.data keeps its kernels to one thread by itself.
        unshared = is_light and not self._is_of_dataset and _is_cpu(self.device)
        node = twin.add_like(self._template, (self._map if unshared else self._call)(twin), *after)
        node.device = self.device
        first = self._table.members[0]
        label_trace(node, tf.uint8, Mode.FULL_NUMERICS, first.op_name, first.output_slot)
        return node

    def _call(self, twin: Nodes) -> str:
        internals.define_function(self.definition)
        node = twin.add(self.definition.signature.name, *self._inputs, device=self.device)
        return f"{node.name}:bundle:0"

    def _map(self, twin: Nodes) -> str:
        """Calls it by the one op that keeps each kernel to one thread, as a map over one element.

        To hand half of a short pass to another thread takes longer than the pass.
        """
        taken = self.definition.signature.input_arg
        dtypes = [tf.as_dtype(each.type) for each in taken]
        taken.insert(0, type(taken[0])(name="once", type=tf.float32.as_datatype_enum))
        internals.define_function(self.definition)
        types = {"Targuments": [tf.float32], "Tcaptured": dtypes, "output_types": [tf.uint8]}
        node = twin.add(
            "MapDefun", twin.constant([0.0]), *self._inputs, device=self.device, **types
        )
        node.attr["max_intra_op_parallelism"].i = 1
        node.attr["output_shapes"].list.shape.add().dim.add(size=-1)
        node.attr["f"].func.name = self.definition.signature.name
        return f"{node.name}:output:0"

    def _knows(self, output: Output) -> bool:
        return not output.may_be_few and self._known(output) is not None

    def _known(self, output: Output) -> _Measured | None:
        if opposite := self._measures.get(self._likeness.opposite(output.reference) or ""):
            return _Measured(opposite.part, not opposite.is_negated)
        return self._measures.get(self._likeness.original(output.reference))

    def _trace(self, tensor: str, output: Output, mode: Mode) -> None:
        member = self._table.members.add(op_name=output.op_name.encode(), output_slot=output.slot)
        if mode is Mode.FULL_TENSOR:
            member.kept = messages.Bundle.WHOLE
            self._wholes[output.dtype].setdefault(tensor, []).append(member)
            return
        self._largest = max(self._largest, output.likely_size)
        if output.may_be_few:
            member.part = self._part(self._summary_with_elements(tensor, output))
            return
        known = self._known(output)
        measured = known or _Measured(self._measure(tensor, output))
        self._measures[self._likeness.original(output.reference)] = measured
        member.part = self._part(measured.part)
        if _suits_kernel(output) and not (known or output.is_landmark):
            return  # That kernel gives a whole summary.
        member.kept = messages.Bundle.NEGATED if measured.is_negated else messages.Bundle.MEASURES
        if output.is_landmark:
            member.projection = self._part(self._projection(tensor, output))
        self._measured[output.dtype].setdefault(tensor, []).append(member)

    def _part(self, reference: str) -> int:
        return self._parts.setdefault(reference, len(self._parts))

    def _summary_with_elements(self, tensor: str, output: Output) -> str:
        probe = probes.summariser(Mode.FULL_NUMERICS, output.dtype, self._way(output))
        summary = self.call(probe, tensor)
        if not output.is_landmark:
            return summary
        mark = self.constant(np.array([MARK], np.float64))
        return self.join([mark, self._projection(tensor, output), summary], tf.float64)

    def _projection(self, tensor: str, output: Output) -> str:
        is_short = output.size is not None and output.size <= PERIOD
        return self.call(probes.projector(output.dtype, is_short), tensor)

    def _measure(self, tensor: str, output: Output) -> str:
        dtype = output.dtype
        if _suits_kernel(output):
            node = self.add("DebugNumericSummary", tensor, T=dtype, tensor_name="unused:0")
            return f"{node.name}:output:0"
        if block := self._likeness.block(output):
            probe = probes.block_measurer(dtype, probes.way_for(block.size))
            return self.call(probe, tensor, self._take(block.reference, dtype))
        return self.call(probes.measurer(dtype, self._way(output)), tensor)

    def _pieces(self) -> list[str]:
        """Completes the table, and returns the bytes that follow it.

        The shapes are taken as they turn out: `set_shape` may have declared others.
        """
        table, shapes, parts = self._table, [], list(self._parts)
        for dtype, tensors in (*self._wholes.items(), *self._measured.items()):
            shapes += self._shapes(list(tensors), dtype)
            for members in tensors.values():
                for member in members:
                    member.tensor = len(table.dtypes)
                table.dtypes.append(dtype.as_datatype_enum)
        table.whole_count, table.part_count = sum(map(len, self._wholes.values())), len(parts)
        sizes = [*self._shapes(parts, tf.float64), *self._shapes(shapes, tf.int64), *shapes]
        wholes = [([self._flat(t, d) for t in tensors], d) for d, tensors in self._wholes.items()]
        return [
            self._as_bytes(self.join(vectors, dtype), dtype)
            for vectors, dtype in ((sizes, tf.int64), *wholes, (parts, tf.float64))
            if vectors
        ]

    def _shapes(self, tensors: list[str], dtype: Any) -> list[str]:
        if not tensors:
            return []
        node = self.add("ShapeN", *tensors, N=len(tensors), T=dtype, out_type=tf.int64)
        return [f"{node.name}:output:{at}" for at in range(len(tensors))]

    def _as_bytes(self, vector: str, dtype: Any) -> str:
        if dtype == tf.bool:
            return f"{self.add('Cast', vector, SrcT=dtype, DstT=tf.uint8).name}:y:0"
        node = self.add("Bitcast", vector, T=dtype, type=tf.uint8)
        return self._flat(f"{node.name}:output:0", tf.uint8)

    def _flat(self, tensor: str, dtype: Any) -> str:
        node = self.add("Reshape", tensor, self._one_axis, T=dtype, Tshape=tf.int32)
        return f"{node.name}:output:0"


def _suits_kernel(output: Output) -> bool:
    return not probes.is_large(output.size) and output.dtype in probes.KERNEL_DTYPES


def _is_cpu(device: str) -> bool:
    """An op without a device may go to any that there is."""
    kind = tf.DeviceSpec.from_string(device).device_type
    return bool(kind == "CPU") if kind else internals.has_only_cpus()
