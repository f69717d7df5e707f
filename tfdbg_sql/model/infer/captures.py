"""Guesses what a graph captured, from the names of its Placeholders."""

import re
from collections.abc import Container, Iterator

from tfdbg_sql.model.edges import BY_NAME, BY_ORDER, Crossing, Edge, Output
from tfdbg_sql.model.graphs import Graph, Graphs, Op

_GRADIENT_GRAPH = re.compile(r"__backward_(.+)_\d+|(.+?)(?:_rewritten)?_grad_\d+")


def captures(graph: Graph, graphs: Graphs, known: Container[Output]) -> Iterator[Crossing]:
    """A captured tensor is named after its op: in the forward graph, or in one further out."""
    if graph.role == "top":
        return
    forward = forward_graph(graph, graphs.by_name)
    for taker in (op for op in graph.ops if op.type == "Placeholder"):
        has_source = (taker, 0) in known
        if taker.name.endswith("/resource") or (has_source and not forward):
            continue
        if not is_capture(taker):
            continue
        if forward and (saved := _named_in(forward, taker)):
            if len(saved.output_tensor_ids) == 1 or not has_source:
                yield (taker, 0), Edge(saved, 0, "saved", BY_NAME)
        elif not has_source and graph.outer and graph.root is not graph:
            around = (_named_in(outer, taker) for outer in graph.outer.with_outer_graphs())
            if source := next(filter(None, around), None):
                slots = range(len(source.output_tensor_ids))
                basis = BY_ORDER if slots[1:] else BY_NAME
                yield from (((taker, 0), Edge(source, at, "argument", basis)) for at in slots)


def is_capture(placeholder: Op) -> bool:
    return placeholder.stack.is_within("capture_by_value", "_create_substitute_placeholder")


def forward_graph(graph: Graph, by_name: dict[str | None, list[Graph]]) -> Graph | None:
    """The graph that this one is the gradient of."""
    match = _GRADIENT_GRAPH.fullmatch(graph.name or "")
    if not match or not graph.ops:
        return None
    if graph.outer and graph.outer.name == match[1]:
        return graph.outer
    earlier = [g for g in by_name.get(match[1] or match[2], ()) if g.began < graph.began]
    return max(earlier, key=lambda g: g.began, default=None)


def _named_in(graph: Graph, placeholder: Op) -> Op | None:
    """The op of `graph` that a captured tensor is named after: its name ends with the op's."""
    parts = placeholder.name.split("/")
    for start in range(1, len(parts)):
        if op := graph.op_named("/".join(parts[start:]), before=placeholder):
            return op
    return None
