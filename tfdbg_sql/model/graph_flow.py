"""Where each value in a run's graphs comes from, one hop back."""

from collections import defaultdict
from functools import cache, cached_property

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.edges import BY_NAME, BY_POSITION, RECORDED, Call, Edge, Output
from tfdbg_sql.model.graphs import Graph, Graphs, Op, split_tensor_name
from tfdbg_sql.model.infer.captures import captures, forward_graph
from tfdbg_sql.model.infer.guessed_calls import GuessedCalls
from tfdbg_sql.model.recorded_calls import CallTree
from tfdbg_sql.model.signatures import Signature


class GraphFlow:
    """`traced` are the outputs that have traces, and `calls` the eager ops that call a function."""

    def __init__(self, graphs: Graphs, traced: set[Output], calls: list[EagerOp]) -> None:
        self.traced = traced
        self.signature = cache(Signature)
        self._graphs = graphs
        self._with_traces = {g for op, _ in traced for g in op.graph.with_outer_graphs()}
        built = sorted((g for g in graphs.by_id.values() if g.ops), key=lambda g: g.began)
        self.callees = {call: graph for call in calls if (graph := self._callee(call))}
        self._called = set(self.callees.values())
        functions = [g for g in built if g.role == "function" and self._may_have_run(g)]
        recorded = CallTree(graphs).of
        self._sites = {
            graph: recorded.get(graph)
            or GuessedCalls(graph, functions, self.signature, self.inputs)
            for graph in built
        }
        # The values that a Placeholder, or an output of control flow, can have.
        self.crossings: dict[Output, list[Edge]] = defaultdict(list)
        for sites in self._sites.values():
            for output, edge in sites.crossings():
                self.crossings[output].append(edge)
        for graph in built:
            self.crossings.update(self._captures(graph))

    @cached_property
    def calls(self) -> list[Call]:
        from_python = [
            Call("python", call, None, callee, RECORDED if call.graph else BY_NAME)
            for call, callee in self.callees.items()
        ]
        return from_python + [call for sites in self._sites.values() for call in sites.calls()]

    @cached_property
    def turn_starts(self) -> dict[Graph, Op]:
        """For each loop body, a traced op of its condition: that runs between its turns."""
        conditions = {call.op: call.callee_graph for call in self.calls if call.part == "cond"}
        return {
            body: op
            for call in self.calls
            if call.part == "body" and (body := call.callee_graph)
            if (condition := conditions.get(call.op))
            for op in condition.ops
            if (op, 0) in self.traced
        }

    def inputs(self, op: Op) -> list[Edge | None]:
        """The edge into each input of an op; None where the source has no record."""
        return [
            Edge(*source) if source else self._sites[op.graph].result(name)
            for source, name in zip(op.inputs, op.input_names, strict=True)
        ]

    def source(self, graph: Graph, tensor_name: str) -> Output | None:
        """The op that makes a tensor, past aliases, which have no traces, and into nested calls."""
        name, slot = split_tensor_name(tensor_name)
        op = graph.last_named(name)
        edge = Edge(op, slot) if op else self._sites[graph].result(tensor_name)
        # The traces of a function that is called from several places are not this call's alone.
        while edge and not any(call.is_shared or len(call.unused) > 1 for call in edge.calls):
            if edge.source.type not in traits.ALIAS:
                return edge.source, edge.slot
            edge = self.inputs(edge.source)[0]
        return None

    def argument(self, op: Op) -> int | None:
        """Which input of a call from Python this is, if it is one."""
        graph = op.graph
        is_outermost = graph.root is graph and graph.role == "function"
        if op.type == "Placeholder" and (is_outermost or graph in self._called):
            return self.signature(graph).positions.get(op)
        return None

    def basis_of(self, call: EagerOp) -> str:
        """How the arguments and results of a call from Python are known."""
        return self.signature(self.callees[call]).basis if call.graph else BY_POSITION

    def has_run(self, graph: Graph) -> bool:
        """Whether the graph, or one within it, left a trace."""
        return graph in self._with_traces

    def is_skipped(self, graph: Graph) -> bool:
        """Whether it is a branch that was never taken, or a loop that was never entered."""
        is_part = graph.role in ("branch", "loop")
        return is_part and not self.has_run(graph) and self.has_run(graph.root)

    def _may_have_run(self, function: Graph) -> bool:
        """A function that makes variables is traced twice, and only the second trace runs."""
        return self.has_run(function) or not any(
            map(self.has_run, self._graphs.by_name[function.name])
        )

    def _callee(self, call: EagerOp) -> Graph | None:
        """Under a tape, TensorFlow's record of a call does not name the graph."""
        if call.graph:
            return call.graph
        if call.type.startswith("__forward_"):
            named = [g for g in self._graphs.by_name.get(call.called, ()) if self.has_run(g)]
            return named[-1] if named else None
        return None

    def _captures(self, graph: Graph) -> dict[Output, list[Edge]]:
        """What to put in place of the edges that came through the graph's callers."""
        found: dict[Output, list[Edge]] = defaultdict(list)
        for output, edge in captures(graph, self._graphs, self.crossings):
            found[output].append(edge)
        if graph.role == "function" and (forward := forward_graph(graph, self._graphs.by_name)):
            # A backward function is given what was saved. A loop or a branch gets it wrapped.
            for taker in self.signature(graph).inputs:
                edges = self.crossings.get((taker, 0), ())
                if edges and all(e.basis == RECORDED and e.source.graph is forward for e in edges):
                    found[taker, 0] = [edge._replace(kind="saved") for edge in edges]
        return found
