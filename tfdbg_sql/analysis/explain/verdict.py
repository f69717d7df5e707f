"""The answer for a run, as facts: its verdict, and the places that tell the story."""

from collections.abc import Hashable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import duckdb

from tfdbg_sql.analysis.evidence import Moment, Part, outside_training, validation_batches
from tfdbg_sql.analysis.explain.backtrack import is_batch, seen_health
from tfdbg_sql.analysis.explain.blame import Blame
from tfdbg_sql.analysis.explain.circumstances import hiding_where, is_narrowed, number_too_large
from tfdbg_sql.analysis.explain.coverage import Coverage
from tfdbg_sql.analysis.explain.culprits import bad_input, bad_labels, guilty_examples
from tfdbg_sql.analysis.explain.death import fatality_of
from tfdbg_sql.analysis.explain.exhibits import Exhibit, exhibit_of
from tfdbg_sql.analysis.explain.extent import extent_of
from tfdbg_sql.analysis.explain.facts import Facts, Fault, HarmFacts, Named, Note, Origin, Place
from tfdbg_sql.analysis.explain.hazards import explanations
from tfdbg_sql.analysis.explain.health import Bad, Health
from tfdbg_sql.analysis.explain.operands import Input
from tfdbg_sql.analysis.explain.places import named, origin_place, place_of
from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.search import Search
from tfdbg_sql.analysis.explain.tensors import Tensor
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.edges import BY_VALUES

_PATH_ENDS = 100  # Of a longer path, so many places are kept at either end.
_MAX_HARMLESS = 50
_MAX_INPUTS = 8
_SURVIVE_BAD_SQL = (
    "SET current_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'"
)
_SURE = ("made", "failed_on_infinity", "constant", "batch", "argument", "python_value", "loaded")
_CAUSES = {"constant": "input", "given": "input", "assigned": "variable", "written": "variable"}


class Verdict(NamedTuple):
    facts: Facts
    bridges: list[dict[str, Any]]  # The rows of `bridge_links`.


def find_verdict(program: Program) -> Verdict:
    """Search a linked run. A fault in the rules costs the run its verdict, and not its rows."""
    program.sql(_SURVIVE_BAD_SQL)
    try:
        return _find_verdict(program)
    except Exception as error:
        if isinstance(error, duckdb.Error) and not isinstance(error, duckdb.ProgrammingError):
            raise  # Such as a full disk. It has ended the transaction, so nothing can be stored.
        return Verdict(Facts(verdict="unknown", blindness="search_failed", error=repr(error)), [])


def _find_verdict(program: Program) -> Verdict:
    coverage = Coverage(program)
    facts, bridges = _of_nonfinite_values(program, coverage)
    if fatality := fatality_of(program):
        facts["death"] = fatality.death
        if facts["verdict"] in ("clean", "unknown"):  # A NaN that came first stays the origin.
            place = origin_place(program, fatality.tensor, fatality.examples)
            facts |= Facts(verdict="raised", cause="exception", examples=fatality.examples)
            facts["places"] = facts.get("places", {}) | {"origin": [place]}
            if fatality.tensor.op.op_id is not None:
                call = fatality.tensor.execution_id
                facts["outside_training"] = outside_training(program, call)
                facts["validation_batches"] = validation_batches(program, call)
            if facts.get("blindness") in ("no_call", "no_tensors"):  # It died before that.
                del facts["blindness"]
            facts["kept"] = _kept(fatality.moment, fatality.op)
    last_step = fatality.tensor.step if fatality else None
    if extent := extent_of(program, coverage, facts["verdict"] == "clean", last_step):
        facts["extent"] = extent
    return Verdict(facts, bridges)


def _of_nonfinite_values(program: Program, coverage: Coverage) -> Verdict:
    nonfinite = coverage.bad_traces + coverage.bad_outputs
    facts = Facts(verdict="clean", checked=coverage.checked, nonfinite=nonfinite)
    if nonfinite:
        search = Search(program, coverage)
        story, harms = _Story(program, search, coverage), search.first_harms()
        if harms:
            return Verdict(facts | story.facts(harms), list(_bridges(harms[0])))
        facts["places"] = {"harmless": list(story.harmless(None))}
        facts["unsure"] = [named(op) for op in dict.fromkeys(t.op for t in search.unsure)]
    if blindness := coverage.blindness():
        facts |= Facts(verdict="unknown", blindness=blindness)
    if (why := coverage.why_not_reproduced) and why != "replay_invents":
        facts |= Facts(verdict="suspected", blindness="not_reproduced", doubts=[why])
    return Verdict(facts, [])


def _kept(moment: Moment | None, op: Part | None) -> dict[str, int]:
    parts = {"weights": moment and moment.weights, "batch": moment and moment.batch, "op": op}
    return {role: part.event_id for role, part in parts.items() if part and part.said.get("names")}


def _bridges(found: Blame) -> Iterator[dict[str, Any]]:
    """The hops of a trail that are no edges of the model. A write on the way has no tensor."""
    stops = [stop for stop in found.trail.stops if stop.tensor.tensor_id is not None]
    for source, taker in pairwise(stops):
        if source.is_bridged:
            kind = "variable" if taker.tensor.type in traits.READ else "input"
            yield {
                "tensor_id": taker.tensor.tensor_id,
                "source_tensor_id": source.tensor.tensor_id,
                "kind": "element" if source.doubt == "pipeline" else kind,
                "basis": BY_VALUES,
            }


class _Story:
    """Puts what a search found into facts."""

    def __init__(self, program: Program, search: Search, coverage: Coverage) -> None:
        self._program = program
        self._search = search
        self._coverage = coverage
        self._place = partial(place_of, program)

    def facts(self, harms: list[Blame]) -> Facts:
        found = harms[0]
        (tensor, kind, *_), inputs = found.origin, self._inputs(found)
        fault, cause = self._fault(found), _CAUSES.get(found.birth, "unobserved")
        unseen = [one.op and one.op.op_name for one in inputs if one.gap and found.birth == "made"]
        origin = Origin(
            fault=fault,
            kind=kind.value,
            variable=self._variable(tensor),
            hazards=[],
            evidence=[],
            unseen_inputs=unseen,
        )
        if fault == "failed_on_infinity":
            before = found.trail.stops[: -len(found.stops)]
            first = next(stop for stop in before if stop.kind & before[-1].kind)  # Signs may flip.
            origin["infinity"] = before[-1].kind.value, named(first.tensor.op)
            cause = "infinity"
        elif fault == "made":
            cause = _add_hazards(origin, tensor, kind, inputs)
        self._add_circumstances(origin, found)
        exhibit = Exhibit()  # Weights that are loaded look like a batch, and are none.
        if fault != "loaded":
            exhibit = exhibit_of(self._program, tensor, is_given=found.birth == "given")
        if given := bad_input(exhibit):
            origin["bad_input"] = given
        guilty = guilty_examples(self._program, tensor, exhibit, cause)
        if origin["hazards"] == ["label"] and exhibit.moment and tensor.health.nan_count:
            logits = seen_health(inputs).get(0, Health())
            if labels := bad_labels(exhibit.moment, tensor.health, logits):
                origin["bad_label"], guilty = labels[:2], labels[2]
        doubts = {stop.doubt for stop in found.trail.stops if stop.doubt}
        is_sure = fault in _SURE and found.harm.keeper != "end"
        if not tensor.op.loop_op_id and self._coverage.has_cut_loop:
            is_sure, doubts = False, doubts | {"loop_cut"}
        if why := self._coverage.why_not_reproduced:
            is_sure, doubts = False, doubts | {why}
        elif "skipped_eager_steps" in self._coverage.notes:
            is_sure, doubts = False, doubts | {"replay_skipped"}
        first_of_each = {other.harm.keeper: other for other in reversed(harms)}
        return Facts(
            verdict="found" if is_sure else "suspected",
            cause=cause,
            origin=origin,
            outside_training=outside_training(self._program, tensor.execution_id),
            validation_batches=validation_batches(self._program, tensor.execution_id),
            examples=guilty,
            kept=_kept(exhibit.moment, exhibit.op),
            harms=[self._harm(h) for h in harms if first_of_each[h.harm.keeper] is h],
            doubts=sorted(doubts | ({"element"} if tensor.op.role == "data" else set())),
            places={
                "origin": [origin_place(self._program, tensor, guilty)],
                "input": list(self._input_places(tensor, inputs)),
                "path": self._path(found),
                "harmless": list(self.harmless(found)),
            },
        )

    def harmless(self, found: Blame | None) -> Iterator[Place]:
        """Where non-finite values were born that did no harm, up to the harmful step."""
        origin, tracker = found.origin.tensor if found else None, self._search.tracker
        on_trail = {stop.tensor.tensor_id for stop in found.trail.stops} if found else set()
        listed: set[Hashable] = set()
        for tensor, count in self._search.firsts():
            if (origin and tensor.moment >= origin.moment) or len(listed) == _MAX_HARMLESS:
                break
            key = tensor.op.op_name, tensor.op.file_path, tensor.op.line
            if key in listed or tracker.has_bad_input(tensor):
                continue
            birth = tracker.first_hop(tensor).birth
            is_mask = birth == "constant" and not tensor.bad & Bad.NAN
            is_mask &= not (tensor.tensor_id in on_trail and is_narrowed(tensor))
            # What belongs to the harmful step, or to its bad data, was never seen to be harmless.
            is_involved = origin and (
                tensor.tensor_id in on_trail
                or tensor.step == origin.step
                or (is_batch(origin) and birth == "given")
            )
            if birth is None or (is_involved and not is_mask):
                continue
            note: Note = "gradient" if tensor.op.is_gradient else "unused"
            note = "mask" if is_mask else "given_value" if birth == "assigned" else note
            note = "earlier" if origin and tensor.op == origin.op else note
            yield self._place(len(listed), tensor, note, None if origin else count)
            listed.add(key)

    def _fault(self, found: Blame) -> Fault:
        tensor = found.origin.tensor
        match found.birth:
            case "made":
                return "failed_on_infinity" if len(found.stops) < len(found.trail.stops) else "made"
            case "assigned" if tensor.type in traits.READ:
                return "held"
            case "constant" | "assigned" | "written":
                return found.birth
            case "given":
                return "loaded" if self._is_loaded(found) else _way_in(tensor)
        if self._was_spoilt_before(tensor):
            return "held_before"
        return "evicted" if self._coverage.has_evicted else _blind_spot(tensor)

    def _is_loaded(self, found: Blame) -> bool:
        """Whether a value from Python went into a variable as it was."""
        first, *later = [stop.tensor for stop in found.stops] + self._keeper(found)
        changes = (each for each in later if each.type not in traits.ALIAS and each.type != "Cast")
        return first.type in traits.CONSTANT and next(changes, first).type in traits.OVERWRITE

    def _was_spoilt_before(self, read: Tensor) -> bool:
        """Whether it reads what our recorder found a variable to hold at the start."""
        if read.type not in traits.READ:
            return False
        variable, last = self._search.operands.last_write(read)
        spoilt = self._coverage.notes.get("spoilt_before", "").split()
        return last is None and str(variable) in spoilt

    def _inputs(self, found: Blame) -> list[Input]:
        operands = self._search.operands
        if found.birth == "written" and (last := operands.last_write(found.stops[1].tensor)[1]):
            return last.inputs
        return operands.of(found.origin.tensor) if found.birth == "made" else []

    def _input_places(self, origin: Tensor, inputs: list[Input]) -> Iterator[Place]:
        for one in inputs[:_MAX_INPUTS]:
            if one.tensor:
                via = one.via[0].type if one.via else None
                yield self._place(one.position, one.tensor, "via" if via else None, via)
            elif one.gap:
                yield self._place(one.position, origin.for_op(one.op or Op()), "unrecorded")

    def _path(self, found: Blame) -> list[Place]:
        path = [stop.tensor for stop in found.stops] + self._keeper(found)
        middle = range(_PATH_ENDS, len(path) - _PATH_ENDS)
        return [self._place(at, tensor) for at, tensor in enumerate(path) if at not in middle]

    def _keeper(self, found: Blame) -> list[Tensor]:
        """The write or the check that the path ends in, if any."""
        harm = found.harm
        if harm.execution_id is not None:
            return [self._search.tensors.execution(harm.execution_id)]
        return [harm.tensor.for_op(harm.op)] if harm.op else []

    def _harm(self, found: Blame) -> HarmFacts:
        last, kind, *_ = found.stops[-1]
        [keeper] = self._keeper(found) or [last]
        return HarmFacts(
            keeper=found.harm.keeper,
            kind=kind.value,
            step=keeper.step,
            function_name=last.op.function_name if last.op.is_call else None,
            variable=self._variable(keeper),
        )

    def _variable(self, access: Tensor) -> Named | None:
        """The variable that an op read or wrote."""
        program = self._program
        if not traits.variables_used(access.type):
            return None
        ids = [one.variable_id for one in program.accesses if one.op_id == access.op.op_id]
        if len(set(ids)) > 1 and access.execution_id is not None:  # The execution tells which.
            call = f"execution_id = {access.execution_id}"
            [(given,)] = program.rows("input_tensor_ids", "executions", call)
            ids = [id_ for id_ in given if id_ in ids] or ids
        for variable in ids[:1]:
            made = (a.op_id for a in program.accesses_of(variable, "create"))
            [(name,)] = program.rows("min(name)", "name_links", f"variable_id = {variable}")
            return named(program.ops.get(next(made, -1), Op())._replace(op_name=name))
        return None

    def _add_circumstances(self, origin: Origin, found: Blame) -> None:
        if select := hiding_where(self._program, found):
            origin["hidden_by"] = named(select)
        if found.trail.birth == "constant" and is_narrowed(first := found.trail.stops[0].tensor):
            origin["too_large"] = number_too_large(first), named(first.op)


def _add_hazards(origin: Origin, tensor: Tensor, kind: Bad, inputs: list[Input]) -> str:
    """Note how the op can have made its value, and return the cause that all those ways share."""
    seen = seen_health(inputs)
    hazards = explanations(tensor.type, kind, seen, tensor.device_name or "")
    origin["hazards"] = [hazard.name for hazard in hazards]
    if len(hazards) == 1:
        counts = zip(hazards[0].needs, hazards[0].counts(seen), strict=True)
        origin["evidence"] = [(at, column, count) for (at, column), count in counts if count]
    causes = {hazard.cause for hazard in hazards}
    return causes.pop() if len(causes) == 1 else "other"


def _way_in(tensor: Tensor) -> Fault:
    """How a value from outside came into the program."""
    if is_batch(tensor):
        return "batch"
    if tensor.type in traits.PLACEHOLDER:
        return "unseen_argument" if tensor.tensor_id is None else "argument"
    is_from_python = tensor.type in traits.CONSTANT or tensor.type in traits.PYTHON_CALL
    return "python_value" if is_from_python else "unseen_input"


def _blind_spot(tensor: Tensor) -> Fault:
    """What the dump leaves out, just before a tensor."""
    if tensor.type in traits.GAP:
        return "untraced_steps"
    if tensor.op.is_call:
        return "outer_tape" if tensor.op.is_gradient else "untraced_call"
    if tensor.op.op_id is None:
        return "no_op"
    if "pfor/" in (tensor.op.op_name or ""):
        return "vectorized"
    return "filtered" if tensor.tensor_id is None else "unseen_source"
