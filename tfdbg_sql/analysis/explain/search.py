"""Finds the first step that came to harm, and the earliest fault that reaches that harm."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property, reduce
from itertools import takewhile

from tfdbg_sql.analysis.explain.backtrack import Tracker
from tfdbg_sql.analysis.explain.blame import Blame, blame, is_deliberate
from tfdbg_sql.analysis.explain.coverage import Coverage
from tfdbg_sql.analysis.explain.gaps import Gaps
from tfdbg_sql.analysis.explain.harm import Harm, harms
from tfdbg_sql.analysis.explain.health import Bad
from tfdbg_sql.analysis.explain.nonfinite_counts import bad_outputs, bad_sites
from tfdbg_sql.analysis.explain.operands import Operands
from tfdbg_sql.analysis.explain.program import Program
from tfdbg_sql.analysis.explain.tensors import Tensor, Tensors
from tfdbg_sql.analysis.explain.usual_health import UsualHealth
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.store.sql_text import among

_MAX_FIRSTS = 400
_LEAST_STEPS = 3  # To call something that they all have a habit of the program.


class Search:
    """A search through a run that has non-finite tensors."""

    def __init__(self, program: Program, coverage: Coverage) -> None:
        self._program = program
        self._sites = bad_sites(program) if coverage.bad_traces else {}
        self._outputs = bad_outputs(program) if coverage.bad_outputs else []
        self._usual = UsualHealth(program)
        self.tensors = Tensors(program)
        self.operands = Operands(program, self.tensors, coverage)
        gaps = Gaps(program, self.tensors, self._outputs)
        self.tracker = Tracker(program, self.operands, gaps, self._usual)
        self.unsure: list[Tensor] = []  # Results that may have been harm, and were set aside.

    def first_harms(self) -> list[Blame]:
        """The harms of the first harmful step, beginning with the one whose origin is earliest."""
        candidates = harms(self._program, self.tensors, self._sites, self._outputs)
        possible = []
        for number, harm in enumerate(candidates):
            if self._is_dead_code(harm) or self._is_log_of_zero(harm):
                self.unsure.append(harm.tensor)
            elif harm.keeper in ("left over", "end"):
                possible.append(harm)
            elif found := self._judge(harm, visited := set[Hashable]()):
                later = self._along_with(found.harm, candidates[number + 1 :], visited)
                return _earliest_first([found, *later])
        judged = (self._judge(harm, set()) for harm in possible)
        last_resort = next(filter(None, judged), None) or self._at_the_end()
        return [last_resort] if last_resort else []

    def firsts(self) -> Iterator[tuple[Tensor, int]]:
        """The first non-finite tensor of each op, oldest first, and how many the op made."""
        counts = Counter(output.op_id for output in self._outputs)
        eager = {output.op_id: output.tensor_id for output in reversed(self._outputs)}
        groups = (
            {site.onsets[0]: site.bad_count for site in self._sites.values()},
            {tensor_id: counts[op_id] for op_id, tensor_id in eager.items()},
        )
        found = {id_: group[id_] for group in groups for id_ in sorted(group)[:_MAX_FIRSTS]}
        self.tensors.load(found)
        for tensor_id in sorted(found, key=lambda id_: self.tensors[id_].moment):
            yield self.tensors[tensor_id], found[tensor_id]

    def _along_with(self, first: Harm, later: list[Harm], seen: set[Hashable]) -> Iterator[Blame]:
        """The first harm of each sort in the same step, and any that has a birth of its own."""
        told = {(first.keeper, first.is_of_weight)}
        for harm in takewhile(lambda harm: _is_same_step(first.tensor, harm.tensor), later):
            is_kept = harm.keeper in ("result", "variable") and not self._is_log_of_zero(harm)
            sort = harm.keeper, harm.is_of_weight
            if is_kept and (found := self._judge(harm, seen if sort in told else set())):
                told.add(sort)
                yield found

    def _judge(self, candidate: Harm, visited: set[Hashable]) -> Blame | None:
        """The earliest fault that reaches a candidate; None if it was no harm after all."""
        harm = self._confirmed(candidate)
        if harm is None:
            return None
        best: list[Blame] = []
        for path in self.tracker.births(harm.tensor, visited):
            if best and best[0].origin.tensor.precedes(path.stop.tensor):
                continue  # No fault comes before its birth.
            trail = path.trail()
            if self._excuses_nothing(harm) or not is_deliberate(trail, self._usual):
                best = _earliest_first([*best, blame(harm, trail, self._usual)])[:1]
        return best[0] if best else None

    def _excuses_nothing(self, harm: Harm) -> bool:
        """Whether even a deliberate infinity harms: it fails a check, or newly enters an update."""
        if harm.keeper != "variable":
            return harm.keeper == "check"
        write = harm.op or self.tensors.execution(harm.execution_id or 0).op
        return write.type not in traits.STORING and not self._usual.is_steady(harm.tensor)

    def _confirmed(self, harm: Harm) -> Harm | None:
        """The harm as it happened. So far it is known only that a bad op feeds its keeper."""
        if harm.keeper == "read":
            hop = self.tracker.first_hop(harm.tensor)
            if hop.write:  # A first value harms nothing by being read.
                return None if hop.write.op.op_id in self._program.initial_writes else harm
            is_later = hop.tensor and hop.tensor.op.op_id not in self._program.initial_writes
            is_unseen = hop.birth == "unobserved" or (hop.birth == "assigned" and is_later)
            is_unseen_nan = is_unseen and harm.tensor.bad & Bad.NAN
            return harm if hop.birth == "written" or is_unseen_nan else None
        if harm.keeper != "variable" or harm.op is None:
            return harm
        # Of a loop's values, a write after it takes only the last.
        onset = harm.tensor
        writes = self.operands.writes(harm.op, onset)
        for taken in (found.tensor for write in writes for found in write.inputs if found.tensor):
            if taken.bad and taken.site_id == onset.site_id and taken.moment >= onset.moment:
                return harm._replace(tensor=taken)
        return None if any(write.tensor.moment > onset.moment for write in writes) else harm

    def _is_dead_code(self, harm: Harm) -> bool:
        """Whether nothing used an eager tensor, while the program went on training."""
        return harm.keeper == "left over" and (harm.tensor.execution_id or 0) < self._last_update

    def _is_log_of_zero(self, harm: Harm) -> bool:
        """Whether a result is partly -Inf in every step. In log space that is a number too."""
        tensor = harm.tensor
        is_partly = tensor.bad == Bad.MINUS and tensor.health.is_partly_finite
        if harm.keeper in ("variable", "read", "check") or not is_partly or tensor.op.op_id is None:
            return False
        [(count, masked)] = self._program.rows(
            "count(*), count_if(neg_inf_count > 0)",
            "eager_tensors" if tensor.op.is_eager else "graph_tensors",
            f"op_id = {tensor.op.op_id} AND output_slot = {tensor.slot or 0}",
        )
        return bool(count == masked >= _LEAST_STEPS)

    @cached_property
    def _last_update(self) -> int:
        """The last execution that changed a variable which had a value before."""
        writes = (a for a in self._program.accesses if a.access == "write" and not a.is_initial)
        writers = among("op_id", {access.call_op_id or access.op_id for access in writes})
        [(last,)] = self._program.rows("max(execution_id)", "execution_links", writers)
        return int(last or 0)

    def _at_the_end(self) -> Blame | None:
        """A new non-finite value in a call that never ended, or whose ops have no record."""
        program = self._program
        ops = {site_id: program.sites[site_id].op for site_id in self._sites}
        orphans = [site_id for site_id, op in ops.items() if op.op_id is None]
        in_functions = [
            site_id
            for site_id, op in ops.items()
            if op.graph_id and program.roles[op.root_graph_id] == "function"
        ]
        unfinished = f"execution_id IS NULL AND {among('site_id', in_functions)}"
        condition = f"has_nonfinite AND ({among('site_id', orphans)} OR {unfinished})"
        for tensor in self.tensors.traces(condition, limit=_MAX_FIRSTS) if ops else ():
            is_new = tensor.type not in traits.READ and tensor.step and self._usual.new(tensor)
            if is_new and (found := self._judge(Harm(tensor, "end"), set())):
                return found
        return None


def _is_same_step(first: Tensor, other: Tensor) -> bool:
    in_calls = first.site_id is not None or first.op.is_call
    return first.step == other.step and (not in_calls or first.execution_id == other.execution_id)


def _earliest_first(found: list[Blame]) -> list[Blame]:
    """Of the paths from one origin, that to a result comes first, then a sure one to a weight."""

    def rank(one: Blame) -> tuple[bool, bool, bool, int]:
        is_unsure = any(stop.doubt for stop in one.stops)
        return one.harm.keeper != "result", is_unsure, not one.harm.is_of_weight, len(one.stops)

    found = sorted(found, key=rank)
    first = reduce(lambda a, b: b if b.origin.tensor.precedes(a.origin.tensor) else a, found)
    return [first, *(one for one in found if one is not first)]
