"""A run's ops in the form in which they are matched with another run's; see `node_links`."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.eager_flow import EagerFlow, distinct_rows
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.execution_steps import ExecutionSteps
from tfdbg_sql.model.matching.digests import CROSSING_PORT, Vertex, sign
from tfdbg_sql.store.rows import Row

# An eager op that runs more often than this in a step is one node from there on.
_LAST_ITERATION = 500
_ASSIGNMENT = traits.OVERWRITE | traits.INCREMENT
_NUMBERING = re.compile(r"_\d+(?=/|$)")


@dataclass(eq=False)
class _Node:
    node_id: int
    op: Op | EagerOp
    vertex: Vertex
    function_name: str | None = None
    iteration: int | None = None
    input_count: int = 0
    op_ids: list[int] = field(default_factory=list)
    call_ids: list[int] = field(default_factory=list)
    result_slot: int | None = None
    crossings: dict[tuple[int, int, int], None] = field(default_factory=dict)  # As `inputs`.


def node_rows(dataflow: Dataflow, steps: ExecutionSteps) -> list[Row]:
    """The rows of `node_links`."""
    graphs, eager, nodes = dataflow.graphs, dataflow.eager, _Nodes(dataflow)
    calls: dict[Graph, list[EagerOp]] = defaultdict(list)
    names: dict[Graph, str | None] = {}
    for op, name in zip(steps.executions.ops, steps.function_names, strict=True):
        if op.graph:
            calls[op.graph].append(op)
            names.setdefault(op.graph, name)
    ops_of: dict[Graph, list[Op]] = defaultdict(list)
    for made in graphs.ops:
        ops_of[made.graph.root].append(made)
    # A trace that was called stands for its twins, rather than one that never ran.
    for root in sorted(ops_of, key=lambda root: root not in calls):
        nodes.add_function(root, ops_of[root], names.get(root, root.name), calls.get(root, []))
    if steps.executions.ops:
        nodes.add_eager(steps.executions.ops, _first_executions(eager, steps.iterations))
    nodes.add_crossings()
    return nodes.rows()


# Op, iteration, number of inputs, and [position, op, iteration, slot] of those that an op made.
_Execution = tuple[int, int, int, list[list[int]]]


class _Nodes:
    def __init__(self, dataflow: Dataflow) -> None:
        self._dataflow = dataflow
        self._by_op: dict[Op | EagerOp, _Node] = {}
        self._by_key: dict[Hashable, _Node] = {}
        self._by_vertex: dict[Vertex, _Node] = {}

    def add_function(
        self, root: Graph, ops: list[Op], name: str | None, calls: list[EagerOp]
    ) -> None:
        vertices = _vertices(ops)
        seen: Counter[Hashable] = Counter()
        for op, vertex in vertices.items():
            # Twins in a retrace come from one line in one order. All gradient ops share a line.
            frame = None if op.type in ("Placeholder", "Identity") else op.stack.user_frame
            structure = vertex.upstream if vertex.is_gradient else None
            kind = name, op.type, _NUMBERING.sub("", op.name), frame, structure
            seen[kind] += 1
            node = self._add((kind, seen[kind]), op, vertex)
            node.function_name, node.input_count = name, len(op.input_names)
        for slot, op in enumerate(self._dataflow.graph_flow.signature(root).results):
            if op in vertices:
                node = self._by_vertex[vertices[op]]
                if node.result_slot in (None, slot):
                    node.result_slot = slot
                    node.call_ids += [call.op_id for call in calls]

    def add_eager(self, ops: list[EagerOp], executions: Iterable[_Execution]) -> None:
        by_id = {op.op_id: op for op in ops}
        vertices: dict[tuple[int, int], Vertex] = {}
        for op_id, iteration, input_count, inputs in executions:
            op = by_id[op_id]
            vertex = Vertex("call" if op.called else op.type, op.is_gradient)
            for position, producer_id, producer_iteration, slot in inputs:
                if producer := vertices.get((producer_id, producer_iteration)):
                    vertex.take(producer, slot, position)
            vertices[op_id, iteration] = vertex
            # Each trace of a function is called under a name of its own.
            key = (op.called, op.stack_id) if op.called else op_id
            node = self._add((key, iteration), op, vertex)
            node.iteration, node.input_count = iteration, input_count
        sign(list(vertices.values()))

    def add_crossings(self) -> None:
        """The model's edges between graphs. The digests stay within one, where all is recorded."""
        for edge in self._dataflow.edges:
            taker, source = self._by_op.get(edge.op), self._by_op.get(edge.source_op)
            if taker and source and edge.kind != "input":
                port = CROSSING_PORT - (edge.output_slot or 0)
                port = port if edge.position is None else edge.position
                taker.crossings[source.node_id, edge.source_slot, port] = None

    def rows(self) -> list[Row]:
        return [self._row(node) for node in self._by_key.values()]

    def _add(self, key: Hashable, op: Op | EagerOp, vertex: Vertex) -> _Node:
        if key not in self._by_key:
            self._by_key[key] = _Node(len(self._by_key), op, vertex)
        node = self._by_vertex[vertex] = self._by_key[key]
        self._by_op.setdefault(op, node)
        node.op_ids.append(op.op_id)
        return node

    def _row(self, node: _Node) -> Row:
        op, vertex = node.op, node.vertex
        inputs = [(self._by_vertex[v].node_id, slot, port) for v, slot, port in vertex.inputs]
        has_outputs = not isinstance(op, Op) or bool(op.output_tensor_ids)
        return {
            "node_id": node.node_id,
            "op_ids": node.op_ids,
            "iteration": node.iteration,
            "call_ids": node.call_ids,
            "result_slot": node.result_slot,
            "function_name": node.function_name,
            "node_type": vertex.type,
            "is_automatic": _is_automatic(op),
            "is_sink": not has_outputs or op.type == "Identity" or op.type in _ASSIGNMENT,
            "input_count": node.input_count,
            "inputs": [*inputs, *node.crossings],
            "upstream": vertex.upstream if vertex.inputs else None,
            "downstream": vertex.downstream if vertex.consumers else None,
            "context": vertex.context,
            "input_types": vertex.input_types,
            "nearby": vertex.nearby,
        }


def _vertices(ops: list[Op]) -> dict[Op, Vertex]:
    """The ops of a function, but for the constants of automatic differentiation.

    Those follow from the forward ops, and are too many and too alike to be told apart.
    """
    vertices: dict[Op, Vertex] = {}
    constants: set[Op | None] = set()
    for op in ops:
        sources = {source and source[0] for source in op.inputs}
        if (op.type == "Const" or (sources and sources <= constants)) and _is_automatic(op):
            constants.add(op)
        elif op.type != "NoOp":
            vertex = vertices[op] = Vertex(op.type, op.is_gradient)
            for position, source in enumerate(op.inputs):
                if source and source[0] in vertices:
                    vertex.take(vertices[source[0]], source[1], position)
    sign(list(vertices.values()))
    return vertices


def _is_automatic(op: Op | EagerOp) -> bool:
    return op.is_gradient and not op.stack.is_users_gradient


def _first_executions(eager: EagerFlow, iterations: Numbers) -> Iterator[_Execution]:
    """Of each op at each iteration, in the order in which they ran."""
    ops, codes = eager.executions.ops, eager.executions.op_codes
    iterations = np.minimum(iterations, _LAST_ITERATION)

    def node_of(row: int) -> tuple[int, int]:
        return ops[codes[row]].op_id, int(iterations[row])

    for row in distinct_rows(codes, iterations).tolist():
        sources = eager.in_sources[eager.inputs_of(row)].tolist()
        inputs = [
            [position, *node_of(eager.out_rows[source]), int(eager.out_slots[source])]
            for position, source in enumerate(sources)
            if source >= 0
        ]
        yield *node_of(row), len(sources), inputs
