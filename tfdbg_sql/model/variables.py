"""Which variable each read and write concerns."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.flow import EagerFlow, distinct_rows
from tfdbg_sql.model.edges import RECORDED, Output
from tfdbg_sql.model.graph_flow import GraphFlow
from tfdbg_sql.model.graphs import Graph, Op


class Access(NamedTuple):
    # TensorFlow's id of the eager handle. Without one, minus the id of the op that stands for it.
    variable_id: int
    op: Op | EagerOp
    access: Literal["create", "read", "write"]
    call_op: EagerOp | None = None  # For an op in a function, the call that gives it the variable,
    argument: int | None = None  # and in which input. For an eager op, its own input.
    is_initial: bool = False  # Whether it writes the variable's first value.


def accesses(ops: list[Op], flow: GraphFlow, eager: EagerFlow) -> list[Access]:
    """Every op that makes, reads or writes a variable, once for each variable."""
    found = list(_eager_accesses(eager))
    of_calls = np.flatnonzero(eager.executions.whose_op(flow.callees.__contains__)[eager.in_rows])
    passed = cache(partial(_passed, flow, eager, eager.distinct_inputs(of_calls)))
    for op in ops:
        if op.type in traits.CREATE:
            found.append(Access(-op.op_id, op, "create"))
        for source in filter(None, op.inputs[: traits.variables_used(op.type)]):
            handles, access = _handles(source, flow), _access(op)
            given = [
                Access(tf_id, op, access, call, argument)
                for handle in handles
                if (argument := flow.argument(handle)) is not None
                for call, tf_id in passed(handle.graph, argument)
            ]
            found += given
            if not given and (handles[0].type in traits.CREATE or flow.has_run(op.graph)):
                is_initial = op.name == f"{handles[0].name}/Assign"
                found.append(Access(-handles[0].op_id, op, access, is_initial=is_initial))
    return found


def _access(op: Op | EagerOp) -> Literal["read", "write"]:
    return "write" if op.type in traits.WRITE else "read"


def _handles(start: Output, flow: GraphFlow) -> list[Op]:
    """A handle as each outermost function has it, unless that passes several in its place."""
    by_root: dict[Graph, set[Op]] = defaultdict(set)
    waiting, visited = [start], {start}
    while waiting:
        op, _ = output = waiting.pop()
        sources = _sources(output, flow)
        if not sources or flow.argument(op) is not None:
            by_root[op.graph.root].add(op)
        waiting += [source for source in dict.fromkeys(sources) if source not in visited]
        visited.update(sources)
    return [op for ops in by_root.values() if len(ops) == 1 for op in ops][::-1] or [start[0]]


def _sources(handle: Output, flow: GraphFlow) -> list[Output]:
    if edges := flow.crossings.get(handle):
        of_calls = [edge for edge in edges if (edge.kind, edge.basis) == ("argument", RECORDED)]
        return [(edge.source, edge.slot) for edge in of_calls or edges[:1]]
    inputs = flow.inputs(handle[0])[:1] if handle[0].type in traits.ALIAS else []
    return [(edge.source, edge.slot) for edge in inputs if edge and edge.basis == RECORDED]


def _passed(
    flow: GraphFlow, eager: EagerFlow, inputs: Numbers, graph: Graph, position: int
) -> list[tuple[EagerOp, int]]:
    """Of these inputs of calls, those that went to one argument of a function, with the call."""
    at = inputs[eager.in_positions[inputs] == position]
    at = at[eager.executions.whose_op(lambda op: flow.callees.get(op) is graph)[eager.in_rows[at]]]
    return [(eager.executions.op_at(eager.in_rows[i]), int(eager.in_tf_ids[i])) for i in at]


def _eager_accesses(eager: EagerFlow) -> Iterator[Access]:
    executions, op_at = eager.executions, eager.executions.op_at
    creates = executions.whose_op(lambda op: op.type in traits.CREATE)[eager.out_rows]
    for index in np.flatnonzero(creates & (eager.out_tf_ids >= 0)).tolist():
        yield Access(int(eager.out_tf_ids[index]), op_at(eager.out_rows[index]), "create")
    handle_counts = np.array([traits.variables_used(op.type) for op in executions.ops], np.int64)
    is_handle = eager.in_positions < handle_counts[executions.op_codes[eager.in_rows]]
    accessing = eager.distinct_inputs(np.flatnonzero(is_handle))
    uses = np.flatnonzero(np.isin(eager.in_tf_ids, eager.in_tf_ids[accessing]))
    first_uses = set(uses[distinct_rows(eager.in_tf_ids[uses])].tolist())
    for index in accessing.tolist():
        op, position = op_at(eager.in_rows[index]), int(eager.in_positions[index])
        is_new = index in first_uses and bool(eager.in_sources[index] >= 0)
        is_initial = is_new and op.type in traits.OVERWRITE
        yield Access(int(eager.in_tf_ids[index]), op, _access(op), None, position, is_initial)
