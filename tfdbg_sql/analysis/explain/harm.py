"""The moments at which a non-finite value first reached something that the program keeps."""

from collections.abc import Iterator
from typing import NamedTuple

from tfdbg_sql.analysis.explain.facts import Keeper
from tfdbg_sql.analysis.explain.nonfinite_counts import BadOutput, BadSite
from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.tensors import Tensor, Tensors
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.store.sql_text import among

_NEVER_FETCHED = traits.CONSTANT | traits.PLACEHOLDER | traits.CREATE | traits.WRITE | traits.CHECK


class Harm(NamedTuple):
    """A value, and what took it. `blame` decides whether it counts."""

    tensor: Tensor
    keeper: Keeper
    op: Op | None = None  # The write or the check.
    execution_id: int | None = None  # Of an eager write.
    is_of_weight: bool = False  # Rather than of a metric, or of the optimizer's state.


_Candidate = tuple[int, Keeper, Op | None, int | None]  # A harm, with the id of its tensor.


def harms(
    program: Program, tensors: Tensors, sites: dict[int, BadSite], outputs: list[BadOutput]
) -> list[Harm]:
    """Oldest first."""
    found = [*_in_graphs(program, sites), *_in_eager_code(program, outputs)]
    tensors.load(candidate[0] for candidate in found)
    updates = _weight_updates(program, sites) | _eager_weight_updates(program, outputs)
    harms = [
        Harm(tensors[tensor_id], keeper, op, call, (op.op_id if op else call) in updates)
        for tensor_id, keeper, op, call in dict.fromkeys(found)
    ]
    harms += _of_unrecorded_calls(program, tensors, sites)
    return sorted(harms, key=lambda harm: harm.tensor.moment)


def _weight_updates(program: Program, sites: dict[int, BadSite]) -> set[int]:
    """The ops behind the first bad gradient that use a variable which a function read before it."""
    ops = (program.sites[site_id].op for site_id in sites)
    first = min((op.op_id or 0 for op in ops if op.is_gradient), default=0)
    accesses = [access for access in program.accesses if access.call_op_id is not None]
    # An earlier trace has read the optimizer's state too.
    calls = {access.call_op_id for access in accesses if access.op_id > first}
    reads = (a for a in accesses if a.access == "read" and a.call_op_id in calls)
    weights = {read.variable_id for read in reads if read.op_id < first}
    return {a.op_id for a in accesses if a.variable_id in weights and a.op_id > first}


def _eager_weight_updates(program: Program, outputs: list[BadOutput]) -> set[int]:
    """The eager writes of bad values to a variable that was read before the first gradient."""
    writes = [output.write_id for output in outputs if output.write_id is not None]
    if not writes:
        return set()
    first = min((id_ for id_, op in program.ops.items() if op.is_gradient), default=0)
    reads = (a for a in program.accesses if a.access == "read" and a.op_id < first)
    weights = among("input_tensor_ids[1]", list({read.variable_id for read in reads}))
    rows = program.rows(
        "execution_id", "executions", f"{among('execution_id', writes)} AND {weights}"
    )
    return {execution_id for (execution_id,) in rows}


def _of_unrecorded_calls(
    program: Program, tensors: Tensors, sites: dict[int, BadSite]
) -> list[Harm]:
    """What a function returned to Python, where an op filter or a kill hides the call's outputs."""
    onsets = [
        tensor_id
        for op, sources in program.results.items()
        if op.role == "function" and op.graph_id not in program.nested_graphs and not op.is_gradient
        for site in filter(None, map(sites.get, sources))
        for tensor_id in site.onsets
    ]
    seen = f"FROM internal.outputs WHERE run_id = {program.run_id} AND has_nonfinite IS NOT NULL"
    unrecorded = (
        f"{among('tensor_id', onsets)} AND coalesce(execution_id, -1) NOT IN "
        f"(SELECT execution_id {seen})"
    )
    found = tensors.traces(unrecorded, limit=None) if onsets else []
    followed = dict(program.sql(f"FROM internal.handed_on({program.run_id})")) if found else {}
    lost = (tensor for tensor in found if not followed.get(tensor.execution_id))
    return [Harm(tensor, "end" if tensor.execution_id in followed else "result") for tensor in lost]


def _in_graphs(program: Program, sites: dict[int, BadSite]) -> Iterator[_Candidate]:
    def onsets(site_ids: list[int], keeper: Keeper, op: Op | None) -> Iterator[_Candidate]:
        for site in filter(None, map(sites.get, site_ids)):
            yield from ((tensor_id, keeper, op, None) for tensor_id in site.onsets)

    if not sites:
        return
    traced = {program.sites[site_id].op: site_id for site_id in sites}
    writes = [op.op_id or 0 for op in traced if op.type in traits.WRITE]
    keepers = f"(purpose IN ('write', 'check', 'fetch') OR {among('op_id', writes)})"
    for op, sources in program.feeds(keepers).items():
        if op.type in traits.CHECK:
            yield from onsets(sources, "check", op)
        elif op.type not in traits.WRITE:
            if sites.keys() & sources and _is_fetched(op, program, sites):
                yield from onsets(sources, "result", op)
        elif sites.keys() & sources and op.op_id not in program.initial_writes:
            yield from onsets(sources, "variable", op)
    for site_id in sites:
        op = program.sites[site_id].op
        if op.type in traits.READ:
            yield from onsets([site_id], "read", None)
        elif op.role == "top" and op.type not in _NEVER_FETCHED and _is_fetched(op, program, sites):
            yield from onsets([site_id], "result", None)


def _is_fetched(op: Op, program: Program, sites: dict[int, BadSite]) -> bool:
    """Whether a tensor ran for no op's sake. A Session runs only what it needs for its fetches."""

    def has_not_run(taker: Op) -> bool:
        """Had it run on a bad tensor, it would have left a bad trace."""
        would_show = taker.type in traits.REVEALING and taker.type not in traits.PLUMBING
        return would_show and not sites.keys() & program.sites_of([(taker.op_id, 0)])

    return not op.is_gradient and all(
        taker.is_gradient or taker.type in traits.OBSERVING or has_not_run(taker)
        for taker in program.takers[op.op_id]
    )


def _in_eager_code(program: Program, outputs: list[BadOutput]) -> Iterator[_Candidate]:
    is_tape_left = any(program.ops[output.op_id].is_gradient for output in outputs)
    gradients_are_results = is_tape_left and not _uses_gradients(program)
    for output in outputs:
        if output.write_id is not None:
            yield output.tensor_id, "variable", None, output.write_id
        if output.is_onset:
            keeper = _keeper(program.ops[output.op_id], output.is_scalar, gradients_are_results)
            if keeper and (keeper == "read" or output.is_left_over):
                yield output.tensor_id, keeper, None, None


def _keeper(op: Op, is_scalar: bool, gradients_are_results: bool) -> Keeper | None:
    if op.type in traits.READ:
        return "read"
    if op.type in traits.CONSTANT:
        return None
    if op.is_gradient:  # A tape also computes gradients that nobody asked for.
        return "left over" if gradients_are_results else None
    if op.type.startswith("__forward_") and not is_scalar:
        return "left over"  # It also returns all that its gradient may need.
    return "result" if op.is_call or is_scalar else "left over"


def _uses_gradients(program: Program) -> bool:
    """Whether the program writes a variable or calls a function after its first eager gradient."""
    eager = [op for op in program.ops.values() if op.is_eager]
    first = min(op.op_id or 0 for op in eager if op.is_gradient)
    users = [op for op in eager if (op.is_call or op.type in traits.WRITE) and not op.is_gradient]
    later = f"execution_id > {first} AND {among('op_id', [op.op_id or 0 for op in users])} LIMIT 1"
    return bool(program.rows("1", "execution_links", later))
