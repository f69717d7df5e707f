"""One hop of a value from op to op."""

from typing import Literal, NamedTuple

from tfdbg_sql.model.graphs import Op

Kind = Literal["input", "argument", "result", "loop", "branch", "saved", "element"]
Output = tuple[Op, int]

RECORDED = "recorded"
BY_POSITION = "inferred: by position"
BY_NAME = "inferred: by name"
BY_ORDER = "inferred: by order of tracing"  # The weakest: a nested call has no record at all.
BY_PIPELINE = "inferred: by order in the pipeline"


class Wire(NamedTuple):
    source: Op
    slot: int = 0
    kind: Kind = "input"
    basis: str = RECORDED
    # Where a graph calls one function several times: which of the calls, and of how many.
    call: tuple[int, int] = (0, 1)
