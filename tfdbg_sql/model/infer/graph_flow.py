"""Where each value in a run's graphs comes from, one hop back."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

from tfdbg_sql.model.edges import BY_NAME, BY_ORDER, RECORDED, Call, Crossing, Edge, Output
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Graph, Graphs, Op
from tfdbg_sql.model.infer.control_flow import control_crossings, control_parts
from tfdbg_sql.model.infer.nested_calls import NestedCalls
from tfdbg_sql.model.infer.signatures import Signature, forward_graph, is_capture, named_in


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
        self._nested = {g: NestedCalls(g, functions, self.signature) for g in built}
        # The values that a Placeholder, or an output of control flow, can have.
        self.crossings: dict[Output, list[Edge]] = defaultdict(list)
        for graph in built:
            for output, edge in control_crossings(graph, self.signature, self.inputs):
                self.crossings[output].append(edge)
            for output, edge in self._nested[graph].arguments():
                self.crossings[output].append(edge)
        for graph in built:
            captures = defaultdict(list)
            for output, edge in self._captures(graph):
                captures[output].append(edge)
            self.crossings.update(captures)

    @cached_property
    def turn_starts(self) -> dict[Graph, Op]:
        """For each loop body, a traced op of its condition: that runs between its turns."""
        loops = (parts for graph in self._nested for _, parts in control_parts(graph))
        return {
            parts["body"]: op
            for parts in loops
            if parts.keys() == {"body", "cond"}
            for op in parts["cond"].ops
            if (op, 0) in self.traced
        }

    @property
    def calls(self) -> Iterator[Call]:
        for call, callee in self.callees.items():
            yield Call("python", call, None, callee, RECORDED if call.graph else BY_NAME)
        for graph, nested in self._nested.items():
            yield from nested.calls()
            for op, parts in control_parts(graph):
                for part, callee in parts.items():
                    yield Call("control flow", op, graph, callee, BY_ORDER, part=part)

    def inputs(self, op: Op) -> list[Edge | None]:
        """The edge into each input of an op; None where the source has no record."""
        return [
            Edge(*source) if source else self._nested[op.graph].result(name)
            for source, name in zip(op.inputs, op.input_names, strict=True)
        ]

    def argument(self, op: Op) -> int | None:
        """Which input of a call from Python this is, if it is one."""
        graph = op.graph
        is_outermost = graph.root is graph and graph.role == "function"
        if op.type == "Placeholder" and (is_outermost or graph in self._called):
            return self.signature(graph).positions[op]
        return None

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

    def _captures(self, graph: Graph) -> Iterator[Crossing]:
        """A captured tensor is named after its op: in the forward graph, or in one further out."""
        if graph.role == "top":
            return
        forward = forward_graph(graph, self._graphs.by_name)
        for taker in self.signature(graph).inputs:
            has_source = (taker, 0) in self.crossings
            if taker.name.endswith("/resource") or (has_source and not forward):
                continue
            if not is_capture(taker):
                continue
            if forward and (saved := named_in(forward, taker)):
                if len(saved.output_tensor_ids) == 1 or not has_source:
                    yield (taker, 0), Edge(saved, 0, "saved", BY_NAME)
            elif not has_source and graph.outer and graph.root is not graph:
                around = (named_in(outer, taker) for outer in graph.outer.with_outer_graphs())
                if source := next(filter(None, around), None):
                    slots = range(len(source.output_tensor_ids))
                    basis = BY_ORDER if slots[1:] else BY_NAME
                    yield from (((taker, 0), Edge(source, at, "argument", basis)) for at in slots)
