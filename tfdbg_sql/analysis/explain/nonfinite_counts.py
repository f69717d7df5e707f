"""Which ops made non-finite tensors, when they first did, and what became of the eager ones."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.seen import BAD_SQL
from tfdbg_sql.model.eager_flow import fetch_numbers
from tfdbg_sql.model.op_traits import COMPARISONS, SHAPE_READERS, TESTS, types

# A result stays one when these take it.
ONLY_LOOK = SHAPE_READERS | TESTS | types("WriteScalarSummary WriteSummary StringFormat")
# So does a loss that is compared with the best so far.
_ONLY_COMPARE = COMPARISONS | types("Minimum Maximum")
_TOTALS = types("Mean Sum AddN DivNoNan")


class Onset(NamedTuple):
    wall_time: float
    tensor_id: int


class BadSite(NamedTuple):
    bad_count: int
    onsets: list[Onset]  # The first trace of each kind, and the first to follow a finite one.


def bad_sites(history: History) -> dict[int, BadSite]:
    traces = f"internal.traces WHERE run_id = {history.run_id}"
    sites: dict[int, BadSite] = defaultdict(lambda: BadSite(0, []))
    recovered = []
    for site_id, is_bad, count, *first in history.rows(
        f"""
        SELECT site_id, {BAD_SQL} AS bad, count(*), min(wall_time), min(tensor_id)
        FROM {traces} AND has_nonfinite IS NOT NULL GROUP BY ALL ORDER BY min(tensor_id)
        """
    ):
        if is_bad:
            so_far = sites[site_id]
            sites[site_id] = BadSite(so_far.bad_count + count, [*so_far.onsets, Onset(*first)])
        elif site_id in sites:
            recovered.append((site_id, first[1]))
    if recovered:
        for site_id, *onset in history.rows(
            f"""
            SELECT site_id, min(wall_time), min(tensor_id)
            FROM (FROM {traces} AND has_nonfinite)
            JOIN (VALUES {", ".join(map(str, recovered))}) AS finite(site_id, since) USING (site_id)
            WHERE tensor_id > since GROUP BY site_id
            """
        ):
            sites[site_id].onsets.append(Onset(*onset))
    return dict(sites)


class BadOutputs:
    """The non-finite eager tensors, as arrays in the order in which they were made."""

    def __init__(self, history: History) -> None:
        self._eager = eager = history.flow.eager
        ops = eager.executions.ops
        ids, self.kinds, ranks = fetch_numbers(
            history.connection,
            f"""
            SELECT tensor_id, {BAD_SQL} AS bad, coalesce(rank, element_count - 1, -1) AS rank
            FROM internal.outputs WHERE run_id = {history.run_id} AND has_nonfinite ORDER BY 1
            """,
        )
        self.indices = eager.out_ids.searchsorted(ids)
        self.rows = eager.out_rows[self.indices]
        self.codes = eager.executions.op_codes[self.rows]
        is_total = np.array([op.type in _TOTALS for op in ops], bool)[self.codes]
        is_call = np.array([op.called is not None for op in ops], bool)[self.codes]
        self.is_scalar = np.where(ranks < 0, is_total, ranks == 0)

        is_used = self._is_taken(ONLY_LOOK)
        is_loss = self.is_scalar & (is_total | is_call)
        only_compared = ~self._is_taken(ONLY_LOOK | _ONLY_COMPARE)[self.indices]
        self.is_left_over = np.where(is_loss, only_compared, ~is_used[self.indices])
        self.is_left_over &= self.is_scalar | ~self._is_skipped(is_used)

    def _is_taken(self, ignored: frozenset[str]) -> NDArray[np.bool_]:
        """For every output, whether some op other than these takes it."""
        eager = self._eager
        takes = eager.per_input([op.type not in ignored for op in eager.executions.ops]) > 0
        is_taken = np.zeros(len(eager.out_ids), bool)
        is_taken[eager.in_sources[takes & (eager.in_sources >= 0)]] = True
        # A summary without a slot may belong to any output of its execution.
        has_taken_sibling = np.isin(eager.out_rows, eager.out_rows[is_taken])
        return is_taken | (has_taken_sibling & (eager.out_slots < 0))

    def _is_skipped(self, is_used: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether the program uses the op's output again later, as after a skipped update."""
        outputs, output_of = np.unique(self._eager.out_keys, return_inverse=True)
        last_used = np.full(len(outputs), -1)
        np.maximum.at(last_used, output_of[is_used], np.flatnonzero(is_used))
        return np.asarray(last_used[output_of[self.indices]] > self.indices)
