"""Joins loop bodies and branches to the While or If op that runs them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.edges import BY_NAME, BY_ORDER, BY_POSITION, RECORDED, Crossing, Edge, Kind
from tfdbg_sql.model.graphs import Graph, Op, split_tensor_name
from tfdbg_sql.model.signatures import Signature

_PART = re.compile(r"(?:^|_)(body|cond|true|false|branch\d+)_\d+(?:_rewritten|_grad_\d+)*$")

_Capture = tuple[Op, Edge | None, str]  # A Placeholder of a branch, its source, and the basis.


def control_parts(graph: Graph) -> Iterator[tuple[Op, dict[str, Graph]]]:
    """Each While or If op of a graph, with the graphs that it runs, by their part in it."""
    waiting = sorted((g for g in graph.inner if g.ops), key=lambda g: g.began)
    for op in graph.ops if waiting else ():
        if op.type in traits.CONTROL_FLOW:
            # An op's graphs are built just before it. Of two for the same part, the later holds.
            parts = {}
            while waiting and waiting[0].began < op.op_id:
                inner = waiting.pop(0)
                if match := _PART.search(inner.name or ""):
                    parts[match[1]] = inner
            yield op, parts


def control_crossings(
    graph: Graph, signature: Callable[[Graph], Signature], inputs: Callable[[Op], list[Edge | None]]
) -> Iterator[Crossing]:
    """The edges into and out of a graph's loops and branches."""
    for op, graphs in control_parts(graph):
        parts = {name: signature(part) for name, part in graphs.items()}
        yield from (_loop if op.type in traits.LOOP else _branching)(op, inputs(op), parts)
    for op in graph.ops:
        if op.type == "Merge":
            yield from _merge(op)


def _loop(op: Op, inputs: list[Edge | None], parts: dict[str, Signature]) -> Iterator[Crossing]:
    """Loop variables keep their position among the inputs, the results and the outputs."""
    body = parts.get("body")
    if body is None:
        return
    for position, source in enumerate(inputs):
        # Under a Session a body's results are not marked, so its inputs are only the first values.
        basis = BY_POSITION if body.results else BY_ORDER
        first = [_crossing(source, "loop", basis)._replace(turn="first")] if source else []
        last = [Edge(result, 0, "loop", BY_POSITION) for result in body.results[position:][:1]]
        if body.results:
            yield from (((op, position), edge) for edge in first + last)
        each_turn = first + [edge._replace(turn="next") for edge in last]
        for part in parts.values():
            for taker in part.inputs[position:][:1]:
                yield from (((taker, 0), edge) for edge in each_turn)


def _branching(
    op: Op, inputs: list[Edge | None], parts: dict[str, Signature]
) -> Iterator[Crossing]:
    """The op takes the predicate, what the first branch captures, then what only others do."""
    sources = list(zip(op.input_names, inputs, strict=True))[1:]
    shared: list[_Capture] = []
    for number, branch in enumerate(parts.values()):
        for slot, result in enumerate(branch.results):
            yield (op, slot), Edge(result, 0, "branch", BY_POSITION)
        used = [taker for taker in branch.inputs if (taker, 0) in branch.consumers]
        if number == 0:
            pairs = [pair for pair in zip(branch.inputs, sources, strict=False) if pair[0] in used]
            found = shared = [(taker, edge, BY_POSITION) for taker, (_, edge) in pairs]
        else:
            found = list(_later_branch(used, sources, shared))
        for taker, edge, basis in found:
            if edge:
                yield (taker, 0), _crossing(edge, "branch", basis)


def _later_branch(
    takers: list[Op], sources: list[tuple[str, Edge | None]], first: list[_Capture]
) -> Iterator[_Capture]:
    """A captured tensor is named after its op. Any output of that op may be the one."""
    unnamed, left = [], [edge for _, edge in sources[len(first) :]]
    for taker in takers:
        named: dict[str, list[Edge | None]] = defaultdict(list)
        for tensor_name, edge in sources:
            if taker.name.endswith("/" + (name := split_tensor_name(tensor_name)[0])):
                named[name].append(edge)
        if named and not taker.name.endswith("/resource"):
            edges = named[max(named, key=len)]
            left = [edge for edge in left if edge not in edges]
            yield from ((taker, edge, BY_ORDER if edges[1:] else BY_NAME) for edge in edges)
        else:
            unnamed.append(taker)
    if not left and len(unnamed) == 1:  # Both branches use one variable.
        left = [edge for taker, edge, _ in first if taker.name.endswith("/resource")]
    if len(left) == len(unnamed):
        yield from ((taker, edge, BY_POSITION) for taker, edge in zip(unnamed, left, strict=True))


def _crossing(edge: Edge, kind: Kind, basis: str) -> Edge:
    """An input of a While or an If, as it enters one of their graphs."""
    return edge._replace(kind=kind, basis=basis if edge.basis == RECORDED else edge.basis)


def _merge(op: Op) -> Iterator[Crossing]:
    """Control flow v1 patches the back edge of a loop in after the Merge is recorded."""
    for source, slot in filter(None, dict.fromkeys(op.inputs)):
        is_first = source.type in traits.LOOP_ENTRY
        yield (op, 0), Edge(source, slot, turn="first" if is_first else None)
    scope, _, name = op.name.rpartition("Merge")
    for back in op.graph.by_name.get(f"{scope}NextIteration{name}", ()):
        yield (op, 0), Edge(back, 0, "loop", BY_NAME, turn="next")
