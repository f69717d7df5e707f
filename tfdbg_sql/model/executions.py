"""A run's executions as arrays, and the eager ops that they are executions of."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.model.code import Code, Stack
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.graphs import Graph, Graphs
from tfdbg_sql.model.layers import Chain
from tfdbg_sql.store.rows import RunTables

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


class Executions:
    """The executions of a run, in the order of their ids: set by set, and as written."""

    def __init__(self, run: RunTables, code: Code, graphs: Graphs) -> None:
        alike = "op_type, graph_id, stack_id"
        self.ids, self.wall_times, self.event_steps, keys = run.arrays(
            f"execution_id, wall_time, event_step, hash({alike})", "executions", by="execution_id"
        )
        firsts = run.rows(f"min(execution_id), {alike}", "executions", "true GROUP BY ALL", by="1")
        self.ops = [
            EagerOp(op_id, op_type, graphs[graph] if graph else None, stack, code.stack(stack))
            for op_id, op_type, graph, stack in firsts
        ]
        op_keys = keys[self.ids.searchsorted([op.op_id for op in self.ops])]
        order = np.argsort(op_keys)
        # For each execution, its index in `ops`.
        self.op_codes: Numbers = order[op_keys[order].searchsorted(keys)].astype(np.int64)

    def op_at(self, row: int) -> EagerOp:
        return self.ops[int(self.op_codes[row])]

    def whose_op(self, holds: Callable[[EagerOp], bool]) -> NDArray[np.bool_]:
        """For each execution, whether this holds of its op."""
        return np.array([holds(op) for op in self.ops], bool)[self.op_codes]

    def split_by(self, forward_codes: Numbers) -> None:
        """Tell apart the executions of an op that have different forward ops; -1 is none."""
        keys = self.op_codes * (len(self.ops) + 1) + forward_codes + 1
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        ops = []
        for row in firsts[order].tolist():
            op, forward = self.op_at(row), forward_codes[row]
            if op.is_gradient:
                forward_op = self.ops[forward] if forward >= 0 else None
                op = replace(op, op_id=int(self.ids[row]), forward=forward_op)
            ops.append(op)
        self.ops, self.op_codes = ops, np.argsort(order)[codes].astype(np.int64)

    def __len__(self) -> int:
        return len(self.ids)
