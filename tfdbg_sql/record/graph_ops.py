"""Records the ops of a graph as it is built."""

import itertools
import threading
import traceback
import uuid
from dataclasses import dataclass, field
from typing import Any

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import internals
from tfdbg_sql.record.rewrite.functions import Function
from tfdbg_sql.record.session_graphs import PLACEHOLDERS, SessionTracer
from tfdbg_sql.record.settings import Settings
from tfdbg_sql.record.writer import DumpWriter


@dataclass
class _Graph:
    id: str
    tracer: SessionTracer | None  # Other graphs are traced by a twin, once they are finished.
    tensor_ids: dict[str, list[int]] = field(default_factory=dict)  # Of the ops to trace.


class GraphOps:
    def __init__(self, settings: Settings, writer: DumpWriter) -> None:
        self._settings = settings
        self._writer = writer
        self._lock = threading.RLock()
        self._graphs: dict[Any, _Graph] = {}
        self._tensor_ids = itertools.count(1)

    def id_of(self, graph: Any) -> str | None:
        return self._graphs[graph].id if graph in self._graphs else None

    def function(self, name: str, graph: Any) -> Function | None:
        """The function that has just been made of a graph, if it is to have a twin."""
        known = self._graphs.get(graph)
        if known is None or known.tracer:
            return None
        return Function(name, graph, known.id, list(graph.inputs), known.tensor_ids)

    def record(self, graph: Any, op_type: str, inputs: Any, outputs: Any, name: Any) -> list[Any]:
        """Returns the tensors that the program goes on with."""
        known = self._know(graph)
        if op_type == "Const" or op_type in PLACEHOLDERS:  # Their `name` is only a wish.
            name = outputs[0].op.name
        real_names = known.tracer.real_names if known.tracer else {}
        tensor_ids = [next(self._tensor_ids) for _ in outputs]
        self._writer.graph_op(
            op_type=op_type,
            op_name=name,
            graph_name=getattr(graph, "name", None),
            graph_id=known.id,
            input_names=[real_names.get(each.name, each.name) for each in inputs],
            num_outputs=len(outputs),
            output_tensor_ids=tensor_ids,
            code_location=self._writer.code_location(),
        )
        is_traced = op_type not in internals.UNTRACEABLE_OPS and self._settings.keeps(op_type)
        if is_traced and not (op_type in PLACEHOLDERS and _is_keras_batching(graph)):
            known.tensor_ids[name] = tensor_ids
        if known.tracer is None:
            return list(outputs)
        self._writer.flush()  # No call will.
        return known.tracer.trace(inputs, outputs, name, known.tensor_ids.pop(name, []))

    def _know(self, graph: Any) -> _Graph:
        with self._lock:
            if graph not in self._graphs:
                outer = getattr(graph, "outer_graph", None)
                outer_id = self._know(outer).id if outer else None
                known = _Graph(str(uuid.uuid4()), None)
                if internals.in_session_graph():
                    mode = Mode[self._settings.mode]
                    known.tracer = SessionTracer(
                        graph, mode, self._writer.trace_attributes(known.id)
                    )
                name = getattr(graph, "name", None)
                self._writer.graph(graph_id=known.id, graph_name=name, outer_context_id=outer_id)
                self._graphs[graph] = known
            return self._graphs[graph]


def _is_keras_batching(graph: Any) -> bool:
    """Keras cuts batches from arrays in a function that is passed the whole data set each time."""
    return not internals.runs_stateful_ops(graph) and any(
        frame.f_globals.get("__name__", "").endswith("data_adapter")
        for frame, _ in traceback.walk_stack(None)
    )
