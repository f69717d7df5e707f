"""Judges the harms of a run in order, until one counts."""

from collections.abc import Iterator
from functools import cached_property
from itertools import starmap, takewhile

import numpy as np

from tfdbg_sql.analysis.explain.backtrack import Tracker
from tfdbg_sql.analysis.explain.blame import Blame, blame, is_deliberate
from tfdbg_sql.analysis.explain.gaps import Gaps
from tfdbg_sql.analysis.explain.harm import Harm, harms
from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.nonfinite_counts import BadOutputs, bad_sites
from tfdbg_sql.analysis.explain.seen import Bad, Seen
from tfdbg_sql.analysis.explain.sources import Sources
from tfdbg_sql.analysis.explain.usual_health import Habits
from tfdbg_sql.model.eager_flow import distinct_rows
from tfdbg_sql.model.op_traits import READS, variables_written

_TRAILS_COMPARED = 6  # Of the results of one step, and of its writes.
_MAX_FIRSTS = 400


class Inquiry:
    """Into a run that has non-finite tensors."""

    def __init__(self, history: History) -> None:
        self.history = history
        self._sites = bad_sites(history)
        self._outputs = BadOutputs(history)
        self.sources = Sources(history)
        self.gaps = Gaps(history, self.sources, self._outputs)
        self.habits = Habits(history)
        self.tracker = Tracker(history, self.sources, self.gaps, self.habits)
        self.unsure: list[Seen] = []  # Results that may have been harm, and were set aside.

    def first_harms(self) -> list[Blame]:
        """The harms of the first harmful step, beginning with the one whose origin is earliest."""
        candidates = harms(self.history, self._sites, self._outputs)
        possible = []
        for number, harm in enumerate(candidates):
            tensor = harm.tensor(self.history)
            if self._is_dead_code(harm) or self._is_everyday_mask(harm, tensor):
                self.unsure.append(tensor)
            elif harm.keeper == "left over":
                possible.append((harm, tensor))
            elif found := self._judge(harm, tensor):
                return sorted(
                    [found, *self._along_with(tensor, candidates[number + 1 :])], key=_age
                )
        last_resort = next(filter(None, starmap(self._judge, possible)), None) or self._at_the_end()
        return [last_resort] if last_resort else []

    def _along_with(self, first: Seen, later: list[Harm]) -> Iterator[Blame]:
        tensors = ((harm, harm.tensor(self.history)) for harm in later)
        same_step = list(takewhile(lambda pair: _is_same_step(first, pair[1]), tensors))
        for keeper in ("result", "variable"):
            kept = [(harm, tensor) for harm, tensor in same_step if harm.keeper == keeper]
            for harm, tensor in kept[:_TRAILS_COMPARED]:
                if not self._is_everyday_mask(harm, tensor) and (
                    found := self._judge(harm, tensor)
                ):
                    yield found

    def firsts(self) -> Iterator[tuple[Seen, int]]:
        """The first non-finite tensor of each op, oldest first, and how many the op made."""
        history, outputs = self.history, self._outputs
        times = history.flow.eager.executions.wall_times
        counts = np.bincount(outputs.codes)
        found = [(*site.onsets[0], True, site.bad_count) for site in self._sites.values()]
        found += [
            (times[outputs.rows[at]], int(outputs.indices[at]), False, counts[outputs.codes[at]])
            for at in distinct_rows(outputs.codes).tolist()
        ]
        for _, key, is_trace, count in sorted(found)[:_MAX_FIRSTS]:
            yield history.trace(key) if is_trace else history.output(key), int(count)

    def _judge(self, harm: Harm, tensor: Seen) -> Blame | None:
        """Who is to blame for a candidate; None if it was no harm after all."""
        if harm.keeper == "read":
            # What was written is judged at the write. A first value harms nothing by being read.
            birth = self.tracker.birth_at(tensor)
            if birth != "written" and (birth != "unobserved" or not tensor.bad & Bad.NAN):
                return None
        trail = self.tracker.follow(tensor)
        if harm.keeper != "check" and is_deliberate(trail, self.habits):
            return None
        return blame(harm, trail, self.habits)

    def _is_dead_code(self, harm: Harm) -> bool:
        """An eager tensor that nothing used, while the program went on training."""
        return harm.keeper == "left over" and harm.wall_time < self._last_update

    def _is_everyday_mask(self, harm: Harm, tensor: Seen) -> bool:
        """A result that is partly -Inf in every step, as log-probabilities are."""
        is_like_mask = tensor.bad == Bad.MINUS and tensor.health.is_partly_finite
        if harm.keeper not in ("result", "left over") or not is_like_mask or not tensor.op:
            return False
        [(count, masked)] = self.history.rows(
            f"""
            SELECT count(*), count_if(neg_inf_count > 0) FROM main.tensors
            WHERE run_id = {self.history.run_id} AND op_id = {tensor.op.op_id}
                AND output_slot = {tensor.slot}
            """
        )
        return bool(count == masked >= 3)

    @cached_property
    def _last_update(self) -> float:
        """When an eager op or a call last changed a variable that existed before."""
        flow = self.history.flow
        executions = flow.eager.executions
        writers = {access.call for access in flow.accesses if access.access == "write"}
        ops, codes = executions.ops, executions.op_codes
        writes = np.array([op in writers or variables_written(op.type) > 0 for op in ops])[codes]
        creates = np.array([op.type == "VarHandleOp" for op in ops])[codes]
        updates = executions.wall_times[writes & ~np.roll(creates, 1)]
        if not len(updates):
            return -np.inf
        return float(updates[-1])

    def _at_the_end(self) -> Blame | None:
        """A new non-finite value in a call that never ended, or whose ops have no record."""
        history = self.history
        orphans = [site_id for site_id in self._sites if history.sites[site_id][1] is None]
        unfinished = [
            site_id
            for site_id in self._sites
            if (op := history.sites[site_id][1]) and op.graph.root.role == "function"
        ]
        condition = (
            f"has_nonfinite AND ({history.among(orphans)} "
            f"OR execution_id IS NULL AND {history.among(unfinished)})"
        )
        for tensor in history.where(condition, limit=_MAX_FIRSTS):
            if tensor.type not in READS and tensor.step and self.habits.new(tensor):
                harm = Harm(tensor.wall_time, "end", tensor.tensor_id)
                if found := self._judge(harm, tensor):
                    return found
        return None


def _is_same_step(first: Seen, other: Seen) -> bool:
    in_calls = first.site_id is not None or first.is_call
    return first.step == other.step and (not in_calls or first.execution_id == other.execution_id)


def _age(found: Blame) -> tuple[float, bool, int]:
    """Of two paths from one origin, the one to a result or the shorter is easier to read."""
    return found.origin.tensor.wall_time, found.harm.keeper != "result", len(found.stops)
