"""The nested calls, loops and branches of a graph whose definition was not recorded."""

from collections.abc import Callable, Iterator

from tfdbg_sql.model.edges import BY_ORDER, Call, Crossing, Edge
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.control_flow import control_crossings, control_parts
from tfdbg_sql.model.infer.nested_calls import NestedCalls
from tfdbg_sql.model.signatures import Signature


class GuessedCalls:
    """`functions` are all that may be called, oldest first."""

    def __init__(
        self,
        graph: Graph,
        functions: list[Graph],
        signature: Callable[[Graph], Signature],
        inputs: Callable[[Op], list[Edge | None]],
    ) -> None:
        self._graph = graph
        self._signature = signature
        self._inputs = inputs
        self._nested = NestedCalls(graph, functions, signature)
        self.result = self._nested.result

    def calls(self) -> Iterator[Call]:
        yield from self._nested.calls()
        for op, parts in control_parts(self._graph):
            for part, callee in parts.items():
                yield Call("control flow", op, self._graph, callee, BY_ORDER, part=part)

    def crossings(self) -> Iterator[Crossing]:
        yield from control_crossings(self._graph, self._signature, self._inputs)
        yield from self._nested.arguments()
