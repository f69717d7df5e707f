"""What goes into a graph and what comes out: as recorded, or else as its ops' stacks suggest."""

from functools import cached_property
from itertools import takewhile

from tfdbg_sql.model.edges import BY_POSITION, RECORDED
from tfdbg_sql.model.graphs import Graph, Op, split_tensor_name


class Signature:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.basis = RECORDED if graph.definition else BY_POSITION
        takers: list[Op | None] = [op for op in graph.ops if op.type == "Placeholder"]
        if graph.definition:
            takers = list(map(graph.last_named, graph.definition.arguments))
        self.takers = {position: op for position, op in enumerate(takers) if op}
        self.positions = {op: position for position, op in self.takers.items()}
        self.inputs = list(self.positions)

    @cached_property
    def results(self) -> list[Op]:
        """The Identity ops with which it returns. What a gradient adds to them has none."""
        if definition := self._graph.definition:
            ops = (
                self._graph.last_named(split_tensor_name(name)[0]) for name in definition.results
            )
            return [op for op in takewhile(lambda op: op and op.type == "Identity", ops) if op]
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
