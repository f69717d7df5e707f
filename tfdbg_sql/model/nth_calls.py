"""Where a graph calls one function several times: which of an op's traces belong to which call."""

from collections.abc import Sequence
from typing import NamedTuple

from tfdbg_sql.model.graphs import Graph, Op

Turn = tuple[int, int]  # Of every so many traces (the second), which one (the first).


class NthCall(NamedTuple):
    """One of the calls that a graph makes of a function. They take their turns in order."""

    name: str
    caller: Graph
    callee: Graph
    position: int | None  # None if TensorFlow prunes it.
    unused: tuple[frozenset[str], ...]  # For each of those calls, the ops that it does not need.
    is_shared: bool = False  # Whether other graphs' calls come between them.

    def needs(self, op_name: str) -> bool:
        return self.position is not None and op_name not in self.unused[self.position]


def turn_of(op: Op, calls: Sequence[NthCall]) -> Turn | None:
    """Within calls that lie one in the other, the outermost first. None if that is not certain."""
    turn, count = 0, 1
    within = [*((call.caller, call.name) for call in calls[1:]), (op.graph, op.name)]
    for call, (graph, name) in zip(calls, within, strict=False):
        if call.is_shared or not call.needs(name):
            return None
        runs = [name not in unused for unused in call.unused]
        turn, count = turn * sum(runs) + sum(runs[: call.position]), count * sum(runs)
        if (
            count > 1 and graph is not call.callee
        ):  # A loop or a branch runs it any number of times.
            return None
    return turn, count
