"""The moments at which a non-finite value first reached something that the program keeps."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from tfdbg_sql.analysis.explain.arithmetic import REVEALERS
from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.nonfinite_counts import ONLY_LOOK, BadOutputs, BadSite, Onset
from tfdbg_sql.analysis.explain.seen import Seen
from tfdbg_sql.model.eager_flow import distinct_rows
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.feeds import Feed
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.op_traits import (
    READS,
    types,
    variables_written,
)

# What took the value.
Keeper = Literal[
    "variable",
    "read",  # A variable holds it, though no write was seen to take it.
    "result",  # A function returned it, or a Session fetched it, and no op used it up.
    "left over",  # The same of an eager op: a result, or else dead code.
    "check",  # An op that stops the program.
    "end",  # The dump ends in the middle of the call.
]

_CHECKS = types("CheckNumerics CheckNumericsV2")
_ONSETS_KEPT = 4  # For each output of an eager op.


class Harm(NamedTuple):
    wall_time: float
    keeper: Keeper
    trace_id: int | None = None
    output_index: int | None = None
    op: Op | None = None  # In a graph, the op that took it.
    row: int | None = None  # Or the execution that did.

    def tensor(self, history: History) -> Seen:
        if self.trace_id is not None:
            return history.trace(self.trace_id)
        return history.output(self.output_index or 0)


def harms(history: History, sites: dict[int, BadSite], outputs: BadOutputs) -> list[Harm]:
    """Oldest first. `blame` decides which of them count."""
    found = [*_in_graphs(history, sites), *_in_eager_code(history, outputs)]
    return sorted(found, key=lambda harm: harm.wall_time)


def _in_graphs(history: History, sites: dict[int, BadSite]) -> Iterator[Harm]:
    flow = history.flow
    wiring = flow.wiring

    def onsets(op: Op | None, slot: int) -> Iterator[Onset]:
        for site_id in history.sites_of(op, slot) if op else ():
            yield from sites[site_id].onsets if site_id in sites else ()

    def feeding(feeds: list[Feed], keeper: Keeper, op: Op) -> Iterator[Harm]:
        for feed in feeds:
            if feed.passes_values:
                for time, tensor_id in onsets(feed.source, feed.slot):
                    yield Harm(time, keeper, tensor_id, op=op)

    for op in flow.graphs.ops if sites else ():
        if not wiring.has_run(op.graph):
            continue
        if variables_written(op.type) and not _initializes(op):
            yield from feeding(flow.feeds.of(op), "variable", op)
        elif op.type in _CHECKS:
            yield from feeding(flow.feeds.of(op), "check", op)
        elif op.type in READS:
            yield from (Harm(time, "read", tensor_id) for time, tensor_id in onsets(op, 0))
        elif op.graph.role == "top" and _is_fetched(op, history, sites):
            yield from feeding(flow.feeds.behind(op), "result", op)


def _initializes(write: Op) -> bool:
    return any(source and write.name == f"{source[0].name}/Assign" for source in write.inputs[:1])


def _is_fetched(op: Op, history: History, sites: dict[int, BadSite]) -> bool:
    """A Session runs only what it needs, so a tensor that ran for no op's sake was fetched."""
    wiring = history.flow.wiring
    consumers = wiring.signature(op.graph).consumers
    takers = (t for slot in range(len(op.output_tensor_ids)) for t in consumers.get((op, slot), ()))
    is_last = all(
        taker.is_gradient
        or taker.type in ONLY_LOOK
        or "Summary" in taker.type
        # Had it run on a bad tensor, it would be bad too.
        or (taker.type in REVEALERS and not sites.keys() & set(history.sites_of(taker, 0)))
        for taker in takers
    )
    has_run = (op, 0) in wiring.traced or op.type in ("Identity", "Exit", "Merge")
    return is_last and has_run and not op.is_gradient and bool(op.inputs)


def _in_eager_code(history: History, outputs: BadOutputs) -> Iterator[Harm]:
    eager = history.flow.eager
    executions = eager.executions
    ops, codes, times = executions.ops, executions.op_codes, executions.wall_times
    if not len(outputs.indices):
        return

    is_write = eager.per_input([variables_written(op.type) for op in ops]) > 0
    is_creation = np.array([op.type == "VarHandleOp" for op in ops], bool)[codes]
    is_write &= ~is_creation[eager.in_rows - 1]  # A variable's first value harms nothing yet.
    taken = np.flatnonzero(is_write & np.isin(eager.in_sources, outputs.indices))
    bad = outputs.indices.searchsorted(eager.in_sources[taken])
    rows = eager.in_rows[taken]
    for at in distinct_rows(codes[rows], outputs.codes[bad], outputs.kinds[bad]).tolist():
        row, index = int(rows[at]), int(outputs.indices[bad[at]])
        yield Harm(times[row], "variable", output_index=index, row=row)

    gradients_are_results = not _uses_gradients(history)
    for at in _onsets(history, outputs):
        op = ops[outputs.codes[at]]
        keeper = _keeper(op, bool(outputs.is_scalar[at]), gradients_are_results)
        if keeper == "read" or (keeper and outputs.is_left_over[at]):
            yield Harm(times[outputs.rows[at]], keeper, output_index=int(outputs.indices[at]))


def _onsets(history: History, outputs: BadOutputs) -> Iterator[int]:
    """The bad outputs that differ from the one before of their op, up to a few for each."""
    eager = history.flow.eager
    keys = eager.out_keys
    states = np.zeros(len(keys), np.int64)
    states[outputs.indices] = outputs.kinds * 2 + outputs.is_left_over
    order = np.argsort(keys, kind="stable")
    changes = np.append(True, (np.diff(keys[order]) != 0) | (np.diff(states[order]) != 0))
    onsets = order[changes & (states[order] > 0)]
    keys = keys[onsets] * 32 + states[onsets]
    by_key = np.argsort(keys, kind="stable")
    rank = np.arange(len(keys)) - keys[by_key].searchsorted(keys[by_key])
    yield from outputs.indices.searchsorted(np.sort(onsets[by_key[rank < _ONSETS_KEPT]])).tolist()


def _keeper(op: EagerOp, is_scalar: bool, gradients_are_results: bool) -> Keeper | None:
    if op.type in READS:
        return "read"
    if op.type == "_EagerConst":
        return None
    if op.is_gradient:  # A tape also computes gradients that nobody asked for.
        return "left over" if gradients_are_results else None
    if op.type.startswith("__forward_") and not is_scalar:
        return "left over"  # It also returns all that its gradient may need.
    return "result" if op.called or is_scalar else "left over"


def _uses_gradients(history: History) -> bool:
    """Whether the program goes on to compute with its eager gradients."""
    eager = history.flow.eager
    ops = eager.executions.ops
    is_gradient = np.array([op.is_gradient for op in ops], bool)[eager.executions.op_codes]
    first = int(is_gradient.argmax())
    writes = np.array([variables_written(op.type) or bool(op.called) for op in ops], bool)
    return bool((writes[eager.executions.op_codes] & ~is_gradient)[first:].any())
