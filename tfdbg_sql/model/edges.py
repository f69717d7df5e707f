"""Edges and calls: what kind each is, and how it is known."""

from typing import Literal, NamedTuple

from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.nth_calls import NthCall

Kind = Literal["input", "argument", "result", "loop", "branch", "saved", "element", "variable"]
Output = tuple[Op, int]

RECORDED = "recorded"
BY_SCOPE = "inferred: by name scope"
BY_POSITION = "inferred: by position"
BY_NAME = "inferred: by name"
BY_ORDER = "inferred: by order of tracing"  # The weakest: a nested call has no record at all.
BY_PIPELINE = "inferred: by order in the pipeline"
BY_VALUES = "inferred: by its non-finite values"


class Edge(NamedTuple):
    """An edge as its taker sees it."""

    source: Op
    slot: int = 0
    kind: Kind = "input"
    basis: str = RECORDED
    calls: tuple[NthCall, ...] = ()  # The nested calls that the value comes out of.
    # Whether it gives a loop variable its first value, or leads from one turn to the next.
    turn: Literal["first", "next"] | None = None
    taking_call: NthCall | None = None  # The one that it goes into.


Crossing = tuple[Output, Edge]  # The output has the value that comes along the edge.


class Call(NamedTuple):
    """A place from which a graph is run."""

    kind: Literal["python", "nested", "control flow"]
    op: Op | EagerOp | None  # A nested call has no record.
    graph: Graph | None  # The caller.
    callee_graph: Graph | None  # None if it is not known.
    basis: str
    last_op_id: int | None = None  # Only ops made before this one can be a nested call's arguments.
    part: str | None = None  # What the callee is to its loop or branching.
