"""The nested calls, loops and branches of a graph whose definition was recorded."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.definitions import CallSite, Definition
from tfdbg_sql.model.edges import RECORDED, Call, Crossing, Edge, Kind
from tfdbg_sql.model.graphs import MAX_NESTING, Graph, Graphs, Op, split_tensor_name
from tfdbg_sql.model.nth_calls import NthCall


class RecordedCalls:
    def __init__(self, graph: Graph, definition: Definition, tree: "CallTree") -> None:
        self._graph = graph
        self._tree = tree
        self._sites = {site.name: site for site in definition.calls}

    def calls(self) -> Iterator[Call]:
        for site in self._sites.values():
            if op := self._graph.last_named(site.name):
                for part, callee in self._parts(op, site).items():
                    yield Call("control flow", op, self._graph, callee, RECORDED, part=part)
            else:
                yield Call("nested", None, self._graph, self._tree.callee(site), RECORDED)

    def result(self, tensor_name: str, depth: int = 0) -> Edge | None:
        """The edge from the function's result that a nested call's output stands for."""
        name, slot = split_tensor_name(tensor_name)
        site = self._sites.get(name)
        if site is None or (callee := self._tree.callee(site)) is None or depth > MAX_NESTING:
            return None
        edge = self._result_of(callee, slot, depth + 1)
        return edge and edge._replace(kind="result", calls=(self._nth(site, callee), *edge.calls))

    def crossings(self) -> Iterator[Crossing]:
        for site in self._sites.values():
            sources = [self._source(self._graph, name) for name in site.inputs]
            op = self._graph.last_named(site.name)
            if op is None:
                yield from self._arguments(site, sources)
            elif op.type in traits.LOOP:
                yield from self._loop(op, self._parts(op, site), sources)
            else:
                yield from self._branching(op, self._parts(op, site), sources[1:])

    def _arguments(self, site: CallSite, sources: list[Edge | None]) -> Iterator[Crossing]:
        if callee := self._tree.callee(site):
            nth = self._nth(site, callee)
            for taker, edge in _given(callee, sources, "argument"):
                yield (taker, 0), edge._replace(taking_call=nth)

    def _loop(
        self, op: Op, parts: dict[str, Graph], sources: list[Edge | None]
    ) -> Iterator[Crossing]:
        """Loop variables keep their position among the inputs, the results and the outputs."""
        body = parts.get("body")
        results = [self._result_of(body, at) if body else None for at in range(len(sources))]
        for slot, (source, result) in enumerate(zip(sources, results, strict=True)):
            if source:
                yield (op, slot), source._replace(kind="loop", turn="first")
            if result:
                yield (op, slot), result._replace(kind="loop")
        for part in parts.values():
            for taker, edge in _given(part, sources, "loop"):
                yield (taker, 0), edge._replace(turn="first")
            for taker, edge in _given(part, results, "loop"):
                yield (taker, 0), edge._replace(turn="next")

    def _branching(
        self, op: Op, parts: dict[str, Graph], sources: list[Edge | None]
    ) -> Iterator[Crossing]:
        for branch in parts.values():
            yield from (((taker, 0), edge) for taker, edge in _given(branch, sources, "branch"))
            for slot in range(len(branch.definition.results) if branch.definition else 0):
                if result := self._result_of(branch, slot):
                    yield (op, slot), result._replace(kind="branch")

    def _parts(self, op: Op, site: CallSite) -> dict[str, Graph]:
        names = [f"branch{number}" for number in range(len(site.graph_ids))]
        if op.type in traits.LOOP:
            names = ["cond", "body"]
        elif not op.type.endswith("Case"):
            names = ["true", "false"]
        known, found = self._tree.graphs.by_id, zip(names, site.graph_ids, strict=False)
        return {name: known[id_] for name, id_ in found if id_ and id_ in known}

    def _result_of(self, callee: Graph, slot: int, depth: int = 0) -> Edge | None:
        names = callee.definition.results[slot : slot + 1] if callee.definition else ()
        return self._source(callee, names[0], depth) if names else None

    def _source(self, graph: Graph, tensor_name: str, depth: int = 0) -> Edge | None:
        name, slot = split_tensor_name(tensor_name)
        if op := graph.last_named(name):
            return Edge(op, slot)
        return self._tree.of[graph].result(tensor_name, depth)

    def _nth(self, site: CallSite, callee: Graph) -> NthCall:
        calls = [s for s in self._sites.values() if s.graph_ids == site.graph_ids and s.runs]
        position = calls.index(site) if site.runs else None
        unused, is_shared = tuple(call.unused for call in calls), self._tree.is_shared(callee)
        return NthCall(site.name, self._graph, callee, position, unused, is_shared)


class CallTree:
    """All the graphs that have a definition, and which of them run which."""

    def __init__(self, graphs: Graphs) -> None:
        self.graphs = graphs
        self.is_shared = cache(self._is_shared)
        defined = [(g, g.definition) for g in graphs.by_id.values() if g.definition]
        self.of = {graph: RecordedCalls(graph, definition, self) for graph, definition in defined}
        # For a graph, each caller, with each series of calls that it makes of it.
        self._callers: dict[str | None, set[tuple[str, object]]] = defaultdict(set)
        for graph, _ in defined:
            for definition in graph.definitions:
                series = defaultdict(list)
                for site in definition.calls:
                    for callee in site.graph_ids if site.runs else ():
                        series[callee].append((site.name, site.unused))
                for callee, calls in series.items():
                    self._callers[callee].add((graph.graph_id, tuple(calls)))

    def callee(self, site: CallSite) -> Graph | None:
        return self.graphs.by_id.get(site.graph_ids[0] or "") if site.graph_ids else None

    def _is_shared(self, callee: Graph) -> bool:
        """Whether one call from Python can reach it through several series of calls."""
        above = [self._above(caller) for caller, _ in self._callers[callee.graph_id]]
        return sum(map(len, above)) > len(set().union(*above))

    def _above(self, graph_id: str) -> set[str]:
        """A graph, and all that run it."""
        found, waiting = set[str](), {graph_id}
        while waiting:
            found |= waiting
            waiting = {caller for each in waiting for caller, _ in self._callers[each]} - found
        return found


def _given(callee: Graph, edges: list[Edge | None], kind: Kind) -> Iterator[tuple[Op, Edge]]:
    """The arguments of a function, each with the edge at its position."""
    names = callee.definition.arguments if callee.definition else ()
    for name, edge in zip(names, edges, strict=False):
        if edge and (taker := callee.last_named(name)):
            yield taker, edge._replace(kind=kind)
