"""Compares a tensor with the same op's in the steps before: a mask is infinite in all of them."""

from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache

from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.seen import BAD_SQL, Bad, Seen
from tfdbg_sql.model.graphs import Op

_STEPS_COMPARED = 20
_KINDS = (Bad.NAN, Bad.PLUS, Bad.MINUS, Bad.UNTOLD)
_STEPS_WITH = ", ".join(f"count_if(bad & {kind.value} > 0)" for kind in _KINDS)


class Habits:
    def __init__(self, history: History) -> None:
        self._history = history
        self._tallies = lru_cache(8)(self._tally)

    def usual(self, tensor: Seen) -> Bad:
        """The kinds that its op made in at least half of the earlier steps."""
        steps, *with_kind = self._counts(tensor)
        found = (k for k, count in zip(_KINDS, with_kind, strict=True) if 0 < steps <= 2 * count)
        return Bad(sum(kind.value for kind in found))

    def new(self, tensor: Seen) -> Bad:
        return tensor.bad & ~self.usual(tensor)

    def is_steady(self, tensor: Seen) -> bool:
        """Whether it brings nothing new, or has no earlier step to be compared with."""
        return not self._counts(tensor)[0] or not self.new(tensor)

    def _counts(self, tensor: Seen) -> list[int]:
        none = [0] * (1 + len(_KINDS))
        if not tensor.step or tensor.tensor_id is None:
            return none
        if tensor.site_id is not None:
            return self._tallies(True, tensor.step).get(self._lineage(tensor.site_id), none)
        key = tensor.op and tensor.op.op_id, tensor.slot
        return self._tallies(False, tensor.step).get(key, none)

    def _lineage(self, site_id: int) -> Hashable:
        """What a site shares with its like in another trace of the function."""
        site, op = self._history.sites[site_id]
        if not isinstance(op, Op):
            return site_id
        return op.graph.root.name, op.name, op.stack.user_frame, site.output_slot

    def _tally(self, in_graphs: bool, step: int) -> dict[Hashable, list[int]]:
        key, source = (
            ("site_id, output_slot", "(SELECT *, 0 AS output_slot FROM internal.traces)")
            if in_graphs
            else ("op_id, output_slot", "internal.eager_tensors")
        )
        rows = self._history.rows(
            f"""
            SELECT {key}, count(*), {_STEPS_WITH} FROM (
                SELECT {key}, bit_or({BAD_SQL}) AS bad FROM {source}
                WHERE run_id = {self._history.run_id}
                    AND step BETWEEN {max(step - _STEPS_COMPARED, 0)} AND {step - 1}
                GROUP BY {key}, step
            ) GROUP BY ALL
            """
        )
        tallies: dict[Hashable, list[int]] = defaultdict(lambda: [0] * (1 + len(_KINDS)))
        for id_, slot, *counts in rows:
            name = self._lineage(id_) if in_graphs else (id_, -1 if slot is None else slot)
            tallies[name] = [a + b for a, b in zip(tallies[name], counts, strict=True)]
        return tallies
