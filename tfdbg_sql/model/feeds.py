"""The nearest traced tensors behind an op's inputs, past all the ops that have no traces."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from tfdbg_sql.model.edges import BY_ORDER, RECORDED, Kind, Output, Wire
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.wiring import Wiring
from tfdbg_sql.model.op_traits import (
    ALIASES,
    BRANCHINGS,
    LOOPS,
    READS,
    SHAPE_READERS,
    passes_values,
)

# Which of a source's earlier tensors, within the call, an op took.
Choice = Literal[
    "latest",  # The last of all the input's sources of this choice: they are alternatives.
    "outer",  # From outside a loop, branch or function, unless a "latest" has run. Its trace may
    # be written after its consumer's.
    "each",  # The last of this source. An untraced op on the way combined it with others.
    "all",  # Any of them: they were collected in a list.
]

_DEAD_ENDS = READS | LOOPS | BRANCHINGS | {"Placeholder"}  # Unless a crossing leads on.
_MAX_VISITS = 500  # An op filter can leave most of a graph untraced.


class Feed(NamedTuple):
    position: int
    source: Op | None  # Traced, or else where the records end. None if even that is unknown.
    slot: int = 0
    choice: Choice = "latest"
    kind: Kind = "input"
    basis: str = RECORDED
    call: tuple[int, int] = (0, 1)
    passes_values: bool = True  # False if only a condition, an index or a shape depends on it.
    via: tuple[Op, ...] = ()  # The untraced ops that computed on the way.
    turns: tuple[str, ...] = ()  # The v1 loops whose back edge it took, by their scope.

    @property
    def skips_a_turn(self) -> bool:
        """One loop variable took another's value, so the source's latest tensor is too new."""
        return len(set(self.turns)) < len(self.turns)

    def along(self, wire: Wire | None) -> "Feed":
        if wire is None:
            return self._replace(source=None)
        scope = wire.source.name.rpartition("/")[0]
        keeps_basis = wire.basis == RECORDED or self.basis == BY_ORDER
        is_collected = wire.kind == "saved" and wire.source.graph.is_in_loop
        return self._replace(
            source=wire.source,
            slot=wire.slot,
            choice="all" if is_collected else self.choice,
            kind=wire.kind if self.kind == "input" else self.kind,
            basis=self.basis if keeps_basis else wire.basis,
            turns=self.turns + (scope,) * (wire.source.type == "NextIteration"),
            call=wire.call if wire.call[1] > 1 else self.call,
        )


class Feeds:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self.of = cache(self._of)

    def behind(self, op: Op) -> list[Feed]:
        """What an op's first output is, or is made from: for results, which are never traced."""
        return list(self._search(op, [Feed(0, op)]))

    def _of(self, op: Op, slot: int = 0) -> list[Feed]:
        wiring = self._wiring
        if crossings := wiring.crossings.get((op, slot)):
            return list(self._search(op, [Feed(0, op).along(wire) for wire in crossings]))
        feeds = []
        for position, wire in enumerate(wiring.inputs(op)):
            if op.type == "IdentityN" and position != slot:
                continue
            passes = passes_values(op.type, position)
            if wire and wire.basis == RECORDED and wire[:2] in wiring.traced:
                feeds.append(Feed(position, wire.source, wire.slot, passes_values=passes))
            else:
                feeds += self._search(op, [Feed(position, op, passes_values=passes).along(wire)])
        return feeds

    def _search(self, taker: Op, starts: list[Feed]) -> Iterator[Feed]:
        queue = deque(starts)
        visited: set[tuple[Op | None, int, bool]] = set()
        while queue and len(visited) < _MAX_VISITS:
            feed = queue.popleft()
            op = feed.source
            if (op, feed.slot, feed.passes_values) in visited:
                continue
            visited.add((op, feed.slot, feed.passes_values))
            if op is None:
                yield feed
            elif (op, feed.slot) in self._wiring.traced:
                yield (
                    feed._replace(choice="outer")
                    if _is_outer(feed, op.graph, taker.graph)
                    else feed
                )
            elif self._wiring.is_skipped(op.graph) or op.type in SHAPE_READERS:
                continue
            elif further := self._through(feed, (op, feed.slot)):
                queue += further
            elif op.type in _DEAD_ENDS:
                yield feed

    def _through(self, feed: Feed, output: Output) -> list[Feed]:
        op, slot = output
        if crossings := self._wiring.crossings.get(output):
            return [feed.along(wire) for wire in crossings]
        inputs = self._wiring.inputs(op) if op.type not in _DEAD_ENDS else []
        if op.type in ALIASES:
            return [feed.along(wire) for wire in inputs[:1]]
        if op.type == "IdentityN":
            return [feed.along(wire) for wire in inputs[slot : slot + 1]]
        is_list = op.type.startswith(("TensorList", "TensorArray", "Stack"))
        return [
            feed._replace(
                choice="all" if is_list or feed.choice == "all" else "each",
                # Where floats are traced, an untraced Cast makes integers.
                passes_values=feed.passes_values
                and passes_values(op.type, position)
                and op.type != "Cast",
                via=(*feed.via, op),
            ).along(wire)
            for position, wire in enumerate(inputs)
        ]


def _is_outer(feed: Feed, source: Graph, taker: Graph) -> bool:
    if feed.choice != "latest" or source.is_in_loop or source.role == "top":
        return False
    return feed.kind == "loop" or (source is not taker and source in taker.with_outer_graphs())
