"""What goes into a graph and what comes out. No record says so, but the stacks of its ops do."""

import re
from functools import cached_property
from itertools import takewhile

from tfdbg_sql.model.graphs import Graph, Op

_GRADIENT_GRAPH = re.compile(r"__backward_(.+)_\d+|(.+?)(?:_rewritten)?_grad_\d+")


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


def named_in(graph: Graph, placeholder: Op) -> Op | None:
    """The op of `graph` that a captured tensor is named after: its name ends with the op's."""
    parts = placeholder.name.split("/")
    for start in range(1, len(parts)):
        if op := graph.op_named("/".join(parts[start:]), before=placeholder):
            return op
    return None


class Signature:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.inputs = [op for op in graph.ops if op.type == "Placeholder"]
        self.positions = {op: position for position, op in enumerate(self.inputs)}

    @cached_property
    def results(self) -> list[Op]:
        if self._graph.role == "top":
            return []
        identities = [op for op in self._graph.ops if op.type == "Identity"]
        if marked := [op for op in identities if op.stack.is_within("mark_as_return")]:
            return marked
        last = (op for op in reversed(self._graph.ops) if op.type not in ("NoOp", "Placeholder"))
        trailing = takewhile(lambda op: op.type == "Identity", last)
        return [op for op in trailing if (op, 0) not in self.consumers][::-1]

    @cached_property
    def consumers(self) -> dict[tuple[Op, int], list[Op]]:
        found: dict[tuple[Op, int], list[Op]] = {}
        for op in self._graph.ops:
            for source in op.inputs:
                if source:
                    found.setdefault(source, []).append(op)
        return found

    @cached_property
    def loose_ends(self) -> list[Op]:
        """Ops with outputs that no recorded op takes: dead, or else given to a nested call."""
        used = {op for op, _ in self.consumers} | set(self.results)
        return [op for op in self._graph.ops if op.output_tensor_ids and op not in used]
