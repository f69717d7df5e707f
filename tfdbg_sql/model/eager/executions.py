"""Executions as arrays, and the eager ops that they are executions of."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.code import Stack
from tfdbg_sql.model.counting import Numbers, Times
from tfdbg_sql.model.graphs import Graph
from tfdbg_sql.model.layers import Chain

Codes = NDArray[np.int32]

_CALL = re.compile(r"__(?:inference|forward|backward)_(.*)_\d+", re.DOTALL)


@dataclass(eq=False)
class EagerOp:
    """The executions of one type from one stack; of a gradient, those for one forward op."""

    op_id: int  # The first of them.
    type: str
    graph: Graph | None  # Of the function that it calls.
    stack_id: int | None
    stack: Stack
    forward: "EagerOp | None" = None
    layers: Chain = ()
    phase: str | None = None

    @property
    def name(self) -> str:
        return self.type

    @property
    def is_gradient(self) -> bool:
        return self.stack.gradient_depth is not None

    @cached_property
    def called(self) -> str | None:
        """The name of the function that it calls, without what each trace of it adds."""
        match = _CALL.fullmatch(self.type)
        name = (self.graph and self.graph.name) or (match and match[1])
        if not name:
            return self.type if self.graph else None
        return re.sub(r"_\d+$", "", name) if name.startswith("__backward_") else name


@dataclass(eq=False)
class OpSequence:
    """The op of each execution, in the order of their ids: set by set, and as written."""

    ops: list[EagerOp]  # All of the run's.
    op_codes: Codes  # For each execution, its index in `ops`.

    def op_at(self, row: int) -> EagerOp:
        return self.ops[int(self.op_codes[row])]

    def whose_op(self, holds: Callable[[EagerOp], bool]) -> Flags:
        """For each execution, whether this holds of its op."""
        return np.array([holds(op) for op in self.ops], bool)[self.op_codes]

    def is_gradient(self) -> Flags:
        return self.whose_op(lambda op: op.is_gradient)

    def __len__(self) -> int:
        return len(self.op_codes)


@dataclass(eq=False)
class Executions(OpSequence):
    """Some of a run's executions."""

    ids: Numbers
    wall_times: Times
    event_steps: Numbers
    condition: str  # The SQL that selects them by their `execution_id`.

    @cached_property
    def is_call(self) -> Flags:
        return self.whose_op(lambda op: op.called is not None)
