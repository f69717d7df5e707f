"""A run's ops in the form in which they are matched with another run's; see `node_links`."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.flow import EagerFlow, distinct_rows
from tfdbg_sql.model.edges import Output
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.execution_steps import ExecutionSteps
from tfdbg_sql.model.matching.digests import CROSSING_PORT, Vertex, sign
from tfdbg_sql.model.matching.results import (
    is_automatic,
    is_library,
    is_machinery,
    only_looks_at,
)
from tfdbg_sql.store.rows import Row

# An eager op that runs more often than this in a step is one node from there on.
_LAST_ITERATION = 500
_ASSIGNMENT = traits.OVERWRITE | traits.INCREMENT
_NUMBERING = re.compile(r"(_\d+)+(?=/|$)")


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
    variable_ids: set[int] = field(default_factory=set)  # That it reads or writes.
    is_initial: bool = False  # Whether it sets a variable that nothing has used yet.


def node_rows(
    dataflow: Dataflow,
    steps: ExecutionSteps,
    traced: set[Output],
    has_layers: bool,
    rehearsal: set[Op | EagerOp],
) -> list[Row]:
    """The rows of `node_links`. `has_layers` says that the recorder noted them."""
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
    nodes.add_variables()
    return nodes.rows({op for op, _ in traced}, has_layers, rehearsal)


# Op, iteration, ids of its inputs, and [position, op, iteration, slot] of those that an op made.
_Execution = tuple[int, int, list[int], list[list[int]]]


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
        settings = _Settings()
        for op_id, iteration, tf_ids, inputs in executions:
            op = by_id[op_id]
            vertex = Vertex("call" if op.called else op.type, op.is_gradient)
            for position, producer_id, producer_iteration, slot in inputs:
                if producer := vertices.get((producer_id, producer_iteration)):
                    vertex.take(producer, slot, position)
            vertices[op_id, iteration] = vertex
            # Each trace of a function is called under a name of its own.
            key = (op.called, op.stack_id) if op.called else op_id
            node = self._add((key, iteration), op, vertex)
            node.iteration, node.input_count = iteration, len(tf_ids)
            settings.see(node, tf_ids)
        sign(list(vertices.values()))

    def add_crossings(self) -> None:
        """The model's edges between graphs. The digests stay within one, where all is recorded."""
        for edge in self._dataflow.edges:
            taker, source = self._by_op.get(edge.op), self._by_op.get(edge.source_op)
            if taker and source and edge.kind != "input":
                port = CROSSING_PORT - (edge.output_slot or 0)
                port = port if edge.position is None else edge.position
                taker.crossings[source.node_id, edge.source_slot, port] = None

    def add_variables(self) -> None:
        """Those of the graphs. One eager op may serve many, so each execution has said its own."""
        for access in self._dataflow.accesses:
            if isinstance(access.op, Op) and (node := self._by_op.get(access.op)):
                node.variable_ids.add(access.variable_id)
                node.is_initial |= access.is_initial

    def rows(self, traced: set[Op], has_layers: bool, rehearsal: set[Op | EagerOp]) -> list[Row]:
        nodes = list(self._by_key.values())
        writers: dict[int, list[int]] = defaultdict(list)
        for node in nodes:
            for id_ in node.variable_ids if node.op.type in traits.WRITE else ():
                writers[id_].append(node.node_id)
        rows = list(map(self._row, nodes))
        taken = {
            source
            for node, row in zip(nodes, rows, strict=True)
            for source, *_ in row["inputs"]
            if not only_looks_at(node.op, nodes[source].op)
        }
        with_traces = {node for op, node in self._by_op.items() if op in traced}
        for node, row in zip(nodes, rows, strict=True):
            op = node.op
            has_run = isinstance(op, EagerOp) or node in with_traces or row["is_sink"]
            is_last = bool(node.call_ids) or (has_run and node.node_id not in taken)
            is_aside = node.is_initial or (has_layers and is_machinery(op))
            row["is_result"] = is_last and not is_aside and op not in rehearsal
            read = node.variable_ids if op.type in traits.READ else ()
            row["writer_ids"] = sorted({writer for id_ in read for writer in writers[id_]})
        return rows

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
            "is_automatic": is_automatic(op),
            "is_library": is_library(op),
            "is_sink": not has_outputs or op.type == "Identity" or op.type in _ASSIGNMENT,
            "input_count": node.input_count,
            "inputs": [*inputs, *node.crossings],
            "upstream": vertex.upstream if vertex.inputs else None,
            "downstream": vertex.downstream if vertex.consumers else None,
            "context": vertex.context,
            "input_types": vertex.input_types,
            "nearby": vertex.nearby,
        }


class _Settings:
    """Follows eager ops in their order. A value that is overwritten unused reaches no read."""

    def __init__(self) -> None:
        self._used: set[int] = set()
        self._last: dict[int, _Node] = {}

    def see(self, node: _Node, tf_ids: list[int]) -> None:
        op_type = node.op.type
        node.variable_ids.update(tf_ids[: traits.variables_used(op_type)])
        if op_type == "AssignVariableOp" and tf_ids and tf_ids[0] not in self._used:
            if earlier := self._last.get(tf_ids[0]):
                earlier.variable_ids.clear()
            self._last[tf_ids[0]], node.is_initial = node, True
        elif op_type not in traits.READ or not is_library(node.op) or node.op.phase:
            self._used.update(tf_ids)  # Keras reads weights just to hand them to Python.


def _vertices(ops: list[Op]) -> dict[Op, Vertex]:
    """The ops of a function, but for the constants of automatic differentiation.

    Those follow from the forward ops, and are too many and too alike to be told apart.
    """
    vertices: dict[Op, Vertex] = {}
    constants: set[Op | None] = set()
    for op in ops:
        sources = {source and source[0] for source in op.inputs}
        if (op.type == "Const" or (sources and sources <= constants)) and is_automatic(op):
            constants.add(op)
        elif op.type != "NoOp":
            vertex = vertices[op] = Vertex(op.type, op.is_gradient)
            for position, source in enumerate(op.inputs):
                if source and source[0] in vertices:
                    vertex.take(vertices[source[0]], source[1], position)
    sign(list(vertices.values()))
    return vertices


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
        yield *node_of(row), eager.in_tf_ids[eager.inputs_of(row)].tolist(), inputs
