"""Records the ops of a graph as it is built, and adds the ops that trace them when it runs."""

import itertools
import threading
import traceback
import uuid
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals, summaries
from tfdbg_sql.record.settings import Settings
from tfdbg_sql.record.writer import KEEP_EVERYTHING, DumpWriter

_PLACEHOLDERS = ("Placeholder", "PlaceholderWithDefault")


@dataclass
class _Graph:
    id: str
    summaries: summaries.GraphSummaries
    last_forced_trace: Any = None
    # In a Session's graph only: the traces of fed tensors, and the names behind our stand-ins.
    feed_traces: dict[str, Any] = field(default_factory=dict)
    real_names: dict[str, str] = field(default_factory=dict)


class GraphOps:
    def __init__(self, settings: Settings, writer: DumpWriter) -> None:
        self._settings = settings
        self._mode = Mode[settings.mode]
        self._writer = writer
        self._lock = threading.RLock()
        self._graphs: dict[Any, _Graph] = {}
        self._tensor_ids = itertools.count(1)

    def id_of(self, graph: Any) -> str | None:
        return self._graphs[graph].id if graph in self._graphs else None

    def record(self, graph: Any, op_type: str, inputs: Any, outputs: Any, name: Any) -> list[Any]:
        """Returns the tensors that the program goes on with."""
        known = self._know(graph)
        if op_type == "Const" or op_type in _PLACEHOLDERS:  # Their `name` is only a wish.
            name = outputs[0].op.name
        tensor_ids = [next(self._tensor_ids) for _ in outputs]
        self._writer.graph_op(
            op_type=op_type,
            op_name=name,
            graph_name=getattr(graph, "name", None),
            graph_id=known.id,
            input_names=[known.real_names.get(each.name, each.name) for each in inputs],
            num_outputs=len(outputs),
            output_tensor_ids=tensor_ids,
            code_location=self._writer.code_location(),
        )
        for each in inputs:
            if outputs and each.name in known.feed_traces and each.graph is graph:
                internals.run_after(outputs[0].op, known.feed_traces[each.name])
        results = list(outputs)
        if op_type in internals.UNTRACEABLE_OPS or not self._settings.keeps(op_type):
            return results
        if op_type in _PLACEHOLDERS and _is_keras_batching(graph):
            return results
        # In a scope of our own, so that the program's ops keep the names that they would have had.
        with graph.as_default(), graph.name_scope("tfdbg/"):
            for slot, tensor in enumerate(outputs):
                if summaries.covers(self._mode, tensor.dtype):
                    trace = self._trace(known, name, slot, tensor, tensor_ids[slot])
                    results[slot] = _make_run(trace, graph, known, tensor)
        return results

    def _know(self, graph: Any) -> _Graph:
        with self._lock:
            if graph not in self._graphs:
                outer = getattr(graph, "outer_graph", None)
                outer_id = self._know(outer).id if outer else None
                known = _Graph(str(uuid.uuid4()), summaries.GraphSummaries(self._mode, graph))
                name = getattr(graph, "name", None)
                self._writer.graph(graph_id=known.id, graph_name=name, outer_context_id=outer_id)
                self._graphs[graph] = known
            return self._graphs[graph]

    def _trace(self, known: _Graph, name: str, slot: int, tensor: Any, tensor_id: int) -> Any:
        return tf.raw_ops.DebugIdentityV2(
            input=known.summaries.of(tensor, tensor_id),
            tfdbg_context_id=known.id,
            op_name=name,
            output_slot=slot,
            tensor_debug_mode=int(self._mode),
            debug_urls=[f"file://{self._writer.root}"],
            circular_buffer_size=KEEP_EVERYTHING,
            tfdbg_run_id=self._writer.run_id,
        ).op


def _make_run(trace: Any, graph: Any, known: _Graph, tensor: Any) -> Any:
    """Keeps a trace, which nothing consumes, from being pruned. Returns the tensor to use."""
    is_placeholder = tensor.op.type in _PLACEHOLDERS
    if internals.in_session_graph():  # A Session runs only what its fetches depend on.
        if is_placeholder:
            known.feed_traces[tensor.name] = trace
            return tensor
        stand_in = tf.identity(tensor)
        internals.run_after(stand_in.op, trace)
        known.real_names[stand_in.name] = tensor.name
        return stand_in
    if known.last_forced_trace is not None:
        internals.run_after(trace, known.last_forced_trace)
        known.last_forced_trace = None
    # A function runs the stateful ops that are made within its body. Its arguments are made
    # before that, and the backward function of an outer tape has no such body.
    if (
        internals.is_function(graph)
        and not internals.runs_stateful_ops(graph)
        and (is_placeholder or graph.name.startswith("__backward"))
    ):
        graph.control_outputs.append(trace)
        known.last_forced_trace = trace
    return tensor


def _is_keras_batching(graph: Any) -> bool:
    """Keras cuts batches from arrays in a function that is passed the whole data set each time."""
    return not internals.runs_stateful_ops(graph) and any(
        frame.f_globals.get("__name__", "").endswith("data_adapter")
        for frame, _ in traceback.walk_stack(None)
    )
