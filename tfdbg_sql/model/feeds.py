"""The nearest traced ops behind an op's inputs, past all the ops that have no traces."""

from collections import deque
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.edges import BY_ORDER, RECORDED, Edge, Kind, Output
from tfdbg_sql.model.graph_flow import GraphFlow
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.nth_calls import NthCall

# Which of its source's traces in the call an op took. queries/model/_operands.sql picks them.
Choice = Literal[
    "latest",  # The last before the op's own. A function writes its traces in program order.
    "outer",  # The same, from before a loop or a branch. It yields to any from within.
    "current",  # That of the turn of an outer loop which is under way, even if written later.
    "turn",  # That of the op's own turn. A Session and tf.data write traces in any order.
    "all",  # Each one so far: they were collected in a list.
    "mirrored",  # The backward loop takes what the forward loop saved, last first.
]

_DEAD_END = traits.READ | traits.CONTROL_FLOW | traits.Trait("Placeholder")  # But for a crossing.
_MAX_VISITS = 500  # An op filter can leave most of a graph untraced.


class Feed(NamedTuple):
    """A path back from one input of an op."""

    position: int
    source: Op | None  # Traced, or else where the records end. None if even that is unknown.
    slot: int = 0
    kind: Kind = "input"
    basis: str = RECORDED
    entered: tuple[NthCall, ...] = ()  # The nested calls in which the source ran, outermost first.
    left: tuple[NthCall, ...] = ()  # Those of the taker for which the path holds.
    carries_values: bool = True  # False if only a condition, an index or a shape depends on it.
    via: tuple[Op, ...] = ()  # The untraced ops that computed on the way.
    back_edges: int = 0
    is_first_value: bool = False  # Whether it leads to what a loop began with.
    keeps_turn: bool = True  # Whether the source runs once for each time that the taker does.
    choice: Choice | None = None  # None if the source has no traces.

    @property
    def end(self) -> tuple[object, ...]:
        """Equal for paths that tell the same."""
        return self.source, self.slot, self.carries_values, self.entered, self.left

    def may_take(self, edge: Edge) -> bool:
        """An argument comes from the call that the path is in, if that needs it."""
        call = edge.taking_call
        if call is None or self.source is None:
            return True
        return call.needs(self.source.name) and self.entered[-1:] in ((), (call,))

    def along(self, edge: Edge | None) -> "Feed":
        """The path, one edge further back."""
        if edge is None:
            return self._replace(source=None)
        keeps_basis = edge.basis == RECORDED or self.basis == BY_ORDER
        is_saved_in_loop = edge.kind == "saved" and edge.source.graph.is_in_loop
        entered, left = self.entered, self.left
        if entered and (edge.taking_call or edge.kind in ("argument", "saved")):
            entered = entered[:-1]
        elif edge.taking_call:
            left = (edge.taking_call, *left)
        return self._replace(
            source=edge.source,
            slot=edge.slot,
            kind=edge.kind if self.kind == "input" else self.kind,
            basis=self.basis if keeps_basis else edge.basis,
            entered=entered + edge.calls,
            left=left,
            back_edges=self.back_edges + (edge.turn == "next"),
            is_first_value=self.is_first_value or edge.turn == "first",
            keeps_turn=self.keeps_turn and (edge.kind == "input" or edge.turn == "next"),
            choice="mirrored" if is_saved_in_loop else self.choice,
        )


def is_unordered(graph: Graph) -> bool:
    """Whether the graph's traces are written in another order than its program's."""
    return graph.root.role in ("top", "data")


class Feeds:
    def __init__(self, flow: GraphFlow) -> None:
        self._flow = flow

    def of(self, op: Op, slot: int = 0) -> list[Feed]:
        """The feeds of all the inputs that bear on one output of an op."""
        flow = self._flow
        if op.type == "Placeholder" or (op, slot) in flow.crossings:
            start = Feed(0, op, slot)
            starts = self._across(start, (op, slot))
            is_open = flow.argument(op) is not None or not (
                starts or op.graph.role in ("top", "data")
            )
            return [*self._search(op, starts, {start.end}), *[Feed(0, op)] * is_open]
        feeds: list[Feed] = []
        for position, edge in enumerate(flow.inputs(op)):
            if op.type != "IdentityN" or position == slot:
                start = Feed(position, op, carries_values=traits.carries_values(op.type, position))
                feeds += self._search(op, [start.along(edge)], set())
        return feeds

    def _search(
        self, taker: Op, starts: list[Feed], visited: set[tuple[object, ...]]
    ) -> Iterator[Feed]:
        flow, queue = self._flow, deque(starts)
        while queue:
            feed = queue.popleft()
            if len(visited) >= _MAX_VISITS and (feed.source, feed.slot) not in flow.traced:
                feed = feed.along(None)  # What lies further back counts as unknown.
            op = feed.source
            if feed.end in visited:
                continue
            visited.add(feed.end)
            if op is None:
                yield feed._replace(choice=None)
            elif (op, feed.slot) in flow.traced:
                yield feed._replace(choice=feed.choice or self._choice(feed, op.graph, taker.graph))
            elif not flow.is_skipped(op.graph) and op.type not in traits.SHAPE_READER:
                further = self._through(feed, (op, feed.slot))
                queue += further
                if flow.argument(op) is not None or (not further and op.type in _DEAD_END):
                    yield feed._replace(choice=None)

    def _through(self, feed: Feed, output: Output) -> list[Feed]:
        """The paths that go on behind an untraced output."""
        op, slot = output
        feed = feed._replace(keeps_turn=feed.keeps_turn and not self._changes_frame(op))
        if output in self._flow.crossings:
            return self._across(feed, output)
        inputs = [] if op.type in _DEAD_END else self._flow.inputs(op)
        if op.type in traits.ALIAS or op.type == "IdentityN":
            position = slot if op.type == "IdentityN" else 0
            return [feed.along(edge) for edge in inputs[position : position + 1]]
        feed = feed._replace(
            via=(*feed.via, op), choice="all" if op.type in traits.LIST else feed.choice
        )
        # Where floats are traced, an untraced Cast makes integers.
        carries = feed.carries_values and op.type != "Cast"
        return [
            feed._replace(carries_values=carries and traits.carries_values(op.type, at)).along(edge)
            for at, edge in enumerate(inputs)
        ]

    def _across(self, feed: Feed, output: Output) -> list[Feed]:
        edges = self._flow.crossings.get(output, ())
        return [feed.along(edge) for edge in edges if feed.may_take(edge)]

    def _choice(self, feed: Feed, source: Graph, taker: Graph) -> Choice:
        if is_unordered(taker):
            if feed.keeps_turn:
                return "turn"
            return "outer" if taker.root.role == "data" or feed.is_first_value else "latest"
        is_around = source is not taker and source in taker.with_outer_graphs()
        if is_around and source.is_in_loop:
            return "current" if source in self._flow.turn_starts else "latest"
        return "outer" if feed.is_first_value or is_around else "latest"

    def _changes_frame(self, op: Op) -> bool:
        """Whether an op of control flow v1 leads into or out of a loop or a branch."""
        if op.type in traits.SWITCH:
            return not any(source and source[0].type == "LoopCond" for source in op.inputs)
        if op.type == "Merge":
            return not any(edge.turn for edge in self._flow.crossings.get((op, 0), ()))
        return op.type in traits.LOOP_ENTRY or op.type in traits.LOOP_EXIT
