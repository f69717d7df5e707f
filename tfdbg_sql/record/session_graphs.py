"""Traces a graph that a Session runs, op by op as it is built: such a graph is never finished."""

from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals, probes, summaries

PLACEHOLDERS = ("Placeholder", "PlaceholderWithDefault")


class SessionTracer:
    """A Session runs only what its fetches need, so whatever takes a tensor awaits its trace."""

    def __init__(self, graph: Any, mode: Mode, attributes: dict[str, Any]) -> None:
        self._graph = graph
        self._mode = mode
        self._attributes = attributes
        self._feed_traces: dict[str, Any] = {}
        self.real_names: dict[str, str] = {}  # Behind our stand-ins.

    def trace(self, inputs: Any, outputs: Any, name: str, tensor_ids: list[int]) -> list[Any]:
        """Traces the outputs that have an id. Returns the tensors that the program goes on with."""
        for each in inputs:
            if outputs and each.name in self._feed_traces and each.graph is self._graph:
                internals.run_after(outputs[0].op, self._feed_traces[each.name])
        results = list(outputs)
        # In a scope of our own, so that the program's ops keep the names that they would have had.
        with self._graph.as_default(), self._graph.name_scope("tfdbg/"):
            for slot, (tensor, tensor_id) in enumerate(zip(outputs, tensor_ids, strict=False)):
                if mode := summaries.mode_for(
                    self._mode, tensor.dtype, tensor.shape.num_elements()
                ):
                    trace = tf.raw_ops.DebugIdentityV2(
                        input=self._summary(mode, tensor, tensor_id),
                        op_name=name,
                        output_slot=slot,
                        tensor_debug_mode=int(mode),
                        **self._attributes,
                    )
                    results[slot] = self._after(trace.op, tensor)
        return results

    def _summary(self, mode: Mode, tensor: Any, tensor_id: int) -> Any:
        if mode is Mode.FULL_TENSOR and (tensor.dtype != tf.string or mode is self._mode):
            return tensor
        way = probes.way_for(tensor.shape.num_elements())
        summary = probes.summariser(mode, tensor.dtype, way)(tensor)
        if mode in (Mode.NO_TENSOR, Mode.FULL_TENSOR, Mode.FULL_NUMERICS):
            return summary
        return tf.concat([np.array([tensor_id], np.float64), summary], 0)

    def _after(self, trace: Any, tensor: Any) -> Any:
        if tensor.op.type in PLACEHOLDERS:
            self._feed_traces[tensor.name] = trace
            return tensor
        stand_in = tf.identity(tensor)
        internals.run_after(stand_in.op, trace)
        self.real_names[stand_in.name] = tensor.name
        return stand_in
