"""Which variable each read and write concerns."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.eager_flow import EagerFlow, distinct_rows
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.graph_flow import GraphFlow


class Access(NamedTuple):
    # TensorFlow's id of the eager handle. Without one, minus the id of the op that stands for it.
    variable_id: int
    op: Op | EagerOp
    access: Literal["create", "read", "write"]
    call: EagerOp | None = None  # For an op in a function, the call that gives it the variable,
    argument: int | None = None  # and in which input. For an eager op, its own input.
    is_initial: bool = False  # Whether it writes the variable's first value.


def accesses(ops: list[Op], flow: GraphFlow, eager: EagerFlow) -> list[Access]:
    """Every op that makes, reads or writes a variable, once for each variable."""
    handles = _call_inputs(flow, eager)
    found = list(_eager_accesses(eager))
    for op in ops:
        if op.type in traits.CREATE:
            found.append(Access(-op.op_id, op, "create"))
        for source in filter(None, op.inputs[: traits.variables_used(op.type)]):
            handle = _handle(source[0], source[1], flow)
            access: Literal["read", "write"] = "write" if op.type in traits.WRITE else "read"
            argument = flow.argument(handle)
            given = handles.get((handle.graph, argument), [])
            found += [Access(tf_id, op, access, call, argument) for call, tf_id in given]
            if not given and (handle.type in traits.CREATE or flow.has_run(op.graph)):
                is_initial = op.name == f"{handle.name}/Assign"
                found.append(Access(-handle.op_id, op, access, is_initial=is_initial))
    return found


def _handle(op: Op, slot: int, flow: GraphFlow) -> Op:
    """As far out as the handle can be followed."""
    visited = set()
    while (op, slot) not in visited:
        visited.add((op, slot))
        if edges := flow.crossings.get((op, slot)):
            op, slot = edges[0].source, edges[0].slot
        elif op.type in traits.ALIAS and op.inputs and op.inputs[0]:
            op, slot = op.inputs[0]
    return op


def _call_inputs(
    flow: GraphFlow, eager: EagerFlow
) -> dict[tuple[Graph, int | None], list[tuple[EagerOp, int]]]:
    """The ids that calls have passed in each input which is used as a variable."""
    ops, codes = eager.executions.ops, eager.executions.op_codes[eager.in_rows]
    found = defaultdict(list)
    for code, call in enumerate(ops):
        if graph := flow.callees.get(call):
            positions = _handle_positions(graph, flow)
            at = np.flatnonzero(codes == code)
            at = at[np.isin(eager.in_positions[at], positions)]
            for index in at[distinct_rows(eager.in_tf_ids[at], eager.in_positions[at])].tolist():
                key: tuple[Graph, int | None] = graph, int(eager.in_positions[index])
                found[key].append((call, int(eager.in_tf_ids[index])))
    return found


def _handle_positions(graph: Graph, flow: GraphFlow) -> list[int]:
    positions = flow.signature(graph).positions
    handles = (
        _handle(*source, flow)
        for inner in graph.tree()
        for op in inner.ops
        for source in op.inputs[: traits.variables_used(op.type)]
        if source
    )
    return [positions[handle] for handle in handles if handle in positions]


def _eager_accesses(eager: EagerFlow) -> Iterator[Access]:
    ops, codes = eager.executions.ops, eager.executions.op_codes
    creates = np.array([op.type in traits.CREATE for op in ops], bool)[codes[eager.out_rows]]
    for index in np.flatnonzero(creates & (eager.out_tf_ids >= 0)).tolist():
        yield Access(int(eager.out_tf_ids[index]), ops[codes[eager.out_rows[index]]], "create")
    handle_counts = [traits.variables_used(op.type) for op in ops]
    at = np.flatnonzero(eager.in_positions < eager.per_input(handle_counts))
    first_uses = set(distinct_rows(eager.in_tf_ids).tolist())
    for index in at[distinct_rows(eager.in_tf_ids[at], codes[eager.in_rows[at]])].tolist():
        op = ops[codes[eager.in_rows[index]]]
        access: Literal["read", "write"] = "read" if op.type in traits.READ else "write"
        handle, position = int(eager.in_tf_ids[index]), int(eager.in_positions[index])
        is_new = index in first_uses and bool(eager.in_sources[index] >= 0)
        yield Access(handle, op, access, None, position, is_new and op.type in traits.OVERWRITE)
