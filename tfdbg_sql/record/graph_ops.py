"""Records the ops of a graph as it is built."""

import contextlib
import itertools
import threading
import time
import traceback
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import attributes, internals
from tfdbg_sql.record.readings import Reading
from tfdbg_sql.record.rewrite.functions import Function
from tfdbg_sql.record.session_graphs import PLACEHOLDERS, SessionTracer
from tfdbg_sql.record.settings import Settings
from tfdbg_sql.record.writer import DumpWriter


@dataclass
class _Graph:
    id: str
    tracer: SessionTracer | None  # Other graphs are traced by a twin, once they are finished.
    tensor_ids: dict[str, list[int]] = field(default_factory=dict)  # Of the ops to trace.


class _Op(NamedTuple):
    graph: Any
    type: str
    name: str
    inputs: Any
    tensor_ids: list[int]
    location: Any
    wall_time: float


class GraphOps:
    def __init__(
        self, settings: Settings, writer: DumpWriter, on_failure: Callable[[Exception], None]
    ) -> None:
        self._on_failure = on_failure
        self._settings = settings
        self._writer = writer
        self._lock = threading.RLock()
        self._graphs: dict[Any, _Graph] = {}
        self._unwritten: deque[_Op | Function] = deque()
        self._write_lock = threading.RLock()
        self._tensor_ids = itertools.count(1)

    def id_of(self, graph: Any) -> str | None:
        return self._graphs[graph].id if graph in self._graphs else None

    def function(self, name: str, graph: Any, readings: list[Reading]) -> Function | None:
        """The function that has just been made of a graph, if it is to have a twin."""
        known = self._graphs.get(graph)
        if known is None or known.tracer:
            return None
        ends = list(graph.inputs), list(graph.outputs)
        return Function(name, graph, known.id, *ends, known.tensor_ids, readings)

    def record(
        self, graph: Any, op_type: str, inputs: Any, outputs: Any, name: Any, stack_key: int
    ) -> list[Any]:
        """Returns the tensors that the program goes on with."""
        known = self._graphs.get(graph) or self._know(graph)
        op = outputs[0].op if outputs else graph.get_operation_by_name(name)
        if op_type == "Const" or op_type in PLACEHOLDERS:  # Their `name` is only a wish.
            name = op.name
        tensor_ids = [next(self._tensor_ids) for _ in outputs]
        location = self._writer.code_location(stack_key)
        self._unwritten.append(_Op(graph, op_type, name, inputs, tensor_ids, location, time.time()))
        is_traced = op_type not in internals.UNTRACEABLE_OPS and self._settings.keeps(op_type)
        if is_traced and not (op_type in PLACEHOLDERS and _is_keras_batching(graph)):
            known.tensor_ids[name] = tensor_ids
        if known.tracer is None:
            return list(outputs)
        self._writer.annotate("ops", known.id, attributes.of_ops([(op, op.node_def)]))
        self.write()  # No call will.
        return known.tracer.trace(inputs, outputs, name, known.tensor_ids.pop(name, []))

    def describe(self, function: Function) -> None:
        """Adds the attributes and control edges of a function's ops to what is to be written."""
        self._unwritten.append(function)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Writes the ops so far during a first call, which leaves Python idle for seconds."""
        if not self._unwritten:
            yield
            return
        thread = threading.Thread(target=self.write, name="tfdbg-sql", daemon=True)
        with contextlib.suppress(RuntimeError):  # Python may refuse a thread, as it ends.
            thread.start()
        try:
            yield
        finally:
            self.write()  # Which waits for that thread, or does its work.

    def write(self) -> None:
        try:
            with self._write_lock:
                self._writer.flush()  # The frames, before the ops that name them.
                while self._unwritten:
                    self._write(self._unwritten.popleft())
            self._writer.flush()
        except Exception as error:
            self._on_failure(error)

    def _write(self, op: _Op | Function) -> None:
        if isinstance(op, Function):
            nodes = ((step.op, step.node) for step in op.steps.values() if step.node is not None)
            self._writer.annotate("ops", op.graph_id, attributes.of_ops(nodes))
            return
        known = self._graphs[op.graph]
        real_names = known.tracer.real_names if known.tracer else {}
        self._writer.graph_op(
            op.wall_time,
            op_type=op.type,
            op_name=op.name,
            graph_name=getattr(op.graph, "name", None),
            graph_id=known.id,
            input_names=[real_names.get(each.name, each.name) for each in op.inputs],
            num_outputs=len(op.tensor_ids),
            output_tensor_ids=op.tensor_ids,
            code_location=op.location,
        )

    def _know(self, graph: Any) -> _Graph:
        with self._lock:
            if graph not in self._graphs:
                outer = getattr(graph, "outer_graph", None)
                outer_id = self._know(outer).id if outer else None
                known = _Graph(uuid.uuid4().hex[:15], None)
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
