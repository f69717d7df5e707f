"""Which variable each read and write concerns."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tfdbg_sql.model.eager_flow import EagerFlow, distinct_rows
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.wiring import Wiring
from tfdbg_sql.model.op_traits import ALIASES, READS, variables_written

_CREATES = ("VarHandleOp", "VariableV2")


class Access(NamedTuple):
    # TensorFlow's id of the eager handle. Without one, minus the id of the op that stands for it.
    variable_id: int
    op: Op | EagerOp
    access: Literal["create", "read", "write"]
    call: EagerOp | None = None  # For an op in a function, the call that gives it the variable,
    argument: int | None = None  # and in which input. For an eager op, its own input.


def accesses(ops: list[Op], wiring: Wiring, eager: EagerFlow) -> list[Access]:
    handles = _call_inputs(wiring, eager)
    found = list(_eager_accesses(eager))
    for op in ops:
        if op.type in _CREATES:
            found.append(Access(-op.op_id, op, "create"))
        written = variables_written(op.type)
        for source in op.inputs[: written or op.type in READS]:
            if source is None:
                continue
            handle = _handle(source[0], source[1], wiring)
            access: Literal["read", "write"] = "write" if written else "read"
            argument = wiring.argument(handle)
            given = handles.get((handle.graph, argument), [])
            found += [Access(tf_id, op, access, call, argument) for call, tf_id in given]
            if not given and (handle.type in _CREATES or wiring.has_run(op.graph)):
                found.append(Access(-handle.op_id, op, access))
    return found


def _handle(op: Op, slot: int, wiring: Wiring) -> Op:
    """As far out as the handle can be followed."""
    visited = set()
    while (op, slot) not in visited:
        visited.add((op, slot))
        if wires := wiring.crossings.get((op, slot)):
            op, slot = wires[0].source, wires[0].slot
        elif op.type in ALIASES and op.inputs and op.inputs[0]:
            op, slot = op.inputs[0]
    return op


def _call_inputs(
    wiring: Wiring, eager: EagerFlow
) -> dict[tuple[Graph, int | None], list[tuple[EagerOp, int]]]:
    """The ids that calls have passed in each input which is used as a variable."""
    ops, codes = eager.executions.ops, eager.executions.op_codes[eager.in_rows]
    found = defaultdict(list)
    for code, call in enumerate(ops):
        if graph := wiring.callees.get(call):
            positions = _handle_positions(graph, wiring)
            at = np.flatnonzero(codes == code)
            at = at[np.isin(eager.in_positions[at], positions)]
            for index in at[distinct_rows(eager.in_tf_ids[at], eager.in_positions[at])].tolist():
                key: tuple[Graph, int | None] = graph, int(eager.in_positions[index])
                found[key].append((call, int(eager.in_tf_ids[index])))
    return found


def _handle_positions(graph: Graph, wiring: Wiring) -> list[int]:
    positions = wiring.signature(graph).positions
    handles = (
        _handle(*source, wiring)
        for inner in graph.tree()
        for op in inner.ops
        for source in op.inputs[: variables_written(op.type) or op.type in READS]
        if source
    )
    return [positions[handle] for handle in handles if handle in positions]


def _eager_accesses(eager: EagerFlow) -> Iterator[Access]:
    ops, codes = eager.executions.ops, eager.executions.op_codes
    creates = np.array([op.type in _CREATES for op in ops], bool)[codes[eager.out_rows]]
    for index in np.flatnonzero(creates & (eager.out_tf_ids >= 0)).tolist():
        yield Access(int(eager.out_tf_ids[index]), ops[codes[eager.out_rows[index]]], "create")
    handle_counts = [variables_written(op.type) or int(op.type in READS) for op in ops]
    at = np.flatnonzero(eager.in_positions < eager.per_input(handle_counts))
    for index in at[distinct_rows(eager.in_tf_ids[at], codes[eager.in_rows[at]])].tolist():
        op = ops[codes[eager.in_rows[index]]]
        access: Literal["read", "write"] = "read" if op.type in READS else "write"
        yield Access(int(eager.in_tf_ids[index]), op, access, None, int(eager.in_positions[index]))
