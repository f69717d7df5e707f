"""The answer for a run, as rows: its verdict, and the places that tell the story."""

from collections.abc import Hashable, Iterator

import duckdb

from tfdbg_sql.analysis.explain.blame import Blame
from tfdbg_sql.analysis.explain.coverage import RECORD, Coverage
from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.inquiry import Inquiry
from tfdbg_sql.analysis.explain.seen import Bad, Seen
from tfdbg_sql.analysis.explain.sources import Input
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.op_rows import Row
from tfdbg_sql.model.op_traits import ITERATOR_READS, READS, variables_written
from tfdbg_sql.report import explanation_words as wording

_PATH_ENDS = 100  # Of a longer path, so many places are kept at either end.
_MAX_HARMLESS = 50
_MAX_INPUTS = 8
_SURVIVE_BAD_SQL = (
    "SET current_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'"
)


def explain(history: History) -> dict[str, list[Row]]:
    """A fault in these rules costs the run its verdict, and not its rows."""
    history.rows(_SURVIVE_BAD_SQL)
    try:
        return _explain(history)
    except Exception as error:
        if isinstance(error, duckdb.Error) and not isinstance(error, duckdb.ProgrammingError):
            raise  # Such as a full disk. It has ended the transaction, so nothing can be stored.
        return {"verdict_links": [_failure(error)]}


def _failure(error: Exception) -> Row:
    return {
        "verdict": "unknown",
        "reason": "The search for an origin failed. The run itself is stored whole.",
        "advice": "`tfdbg-sql query nonfinite_by_op` lists the non-finite tensors.",
        "caveats": [f"This is a bug in tfdbg-sql, so please report it: {error!r:.200}"],
    }


def _explain(history: History) -> dict[str, list[Row]]:
    coverage = Coverage(history)
    if not coverage.bad:
        return {"verdict_links": [_without_origin(coverage, [])]}
    inquiry = Inquiry(history)
    story = _Story(inquiry, coverage)
    harms = inquiry.first_harms()
    found = harms[0] if harms else None
    verdict = story.verdict(found, harms) if found else _without_origin(coverage, story.doubts())
    places = [*(story.places(found) if found else ()), *story.harmless(found)]
    return {"verdict_links": [verdict], "place_links": places}


def _without_origin(coverage: Coverage, caveats: list[str]) -> Row:
    doubts = {"caveats": caveats} if caveats else {}
    if blindness := coverage.blindness():
        return {"verdict": "unknown", **blindness._asdict(), **doubts}
    reason = f"All {coverage.checked:,} tensors that were checked are finite."
    if coverage.bad:
        reason = (
            f"Of {coverage.checked:,} tensors checked, {coverage.bad:,} hold a NaN or an infinity, "
            "but none of those did harm to a result or a variable."
        )
    return {"verdict": "clean", "reason": reason, **doubts}


class _Story:
    def __init__(self, inquiry: Inquiry, coverage: Coverage) -> None:
        self._inquiry = inquiry
        self._history = inquiry.history
        self._coverage = coverage

    def verdict(self, found: Blame, harms: list[Blame]) -> Row:
        origin, doubts = found.origin.tensor, found.trail.doubts
        inputs = self._inputs(found)
        finding = wording.finding(found, inputs, self._variable(origin), self._coverage)
        caveats = [wording.DOUBTS[doubt] for doubt in sorted(doubts)]
        if found.birth == "made" and any(one.gap for one in inputs):
            names = [f"`{one.op.name}`" for one in inputs if one.gap and one.op]
            caveats.append(
                f"An input{' (' + ', '.join(names) + ')' if names else ''} is not in the dump. "
                f"{origin.type} can make this value from finite input, but it may have been bad "
                "already."
            )
            finding = finding._replace(advice=f"{RECORD}, which also records such inputs.")
        if found.harm.keeper == "end":
            finding = finding._replace(verdict="suspected", advice=finding.advice or f"{RECORD}.")
        if found.harm.keeper == "left over":
            caveats.append("No op used the last tensor of the path. If Python did not, it is dead.")
        first_of_each = {other.harm.keeper: other for other in reversed(harms)}
        harm = " ".join(
            self._harm(other) for other in harms if first_of_each[other.harm.keeper] is other
        )
        return {**finding._asdict(), "harm": harm, **({"caveats": caveats} if caveats else {})}

    def doubts(self) -> list[str]:
        places = {
            f"{tensor.op.name}{wording.at_line(wording.frame_of(tensor.op))}": None
            for tensor in self._inquiry.unsure
            if tensor.op
        }
        named = ", ".join(list(places)[:3])
        return [f"Python may have used a non-finite tensor that no op did: {named}."] * bool(named)

    def places(self, found: Blame) -> Iterator[Row]:
        yield self._place("origin", 0, found.origin.tensor)
        for one in self._inputs(found)[:_MAX_INPUTS]:
            if one.tensor or one.gap:
                yield self._input_place(one, found.origin.tensor)
        path = [stop.tensor for stop in found.stops]
        if taker := self._taker(found):
            path.append(taker)
        for position, tensor in enumerate(path):
            if not _PATH_ENDS <= position < len(path) - _PATH_ENDS:
                yield self._place("path", position, tensor)

    def harmless(self, found: Blame | None) -> Iterator[Row]:
        """Where non-finite values were born that did no harm, up to the harmful step."""
        origin = found.origin.tensor if found else None
        listed: set[Hashable] = set()
        for tensor, count in self._inquiry.firsts():
            if origin and tensor.wall_time >= origin.wall_time:
                break
            key = tensor.op and tensor.op.name, wording.frame_of(tensor.op)
            if key in listed or not (birth := self._inquiry.tracker.birth_at(tensor)):
                continue
            is_constant = birth == "constant" and not tensor.bad & Bad.NAN
            if found and origin and not is_constant and _is_entangled(tensor, found):
                continue
            if origin and origin.type in ITERATOR_READS and birth == "given":
                continue  # The data that the bad batch was cut from.
            if origin and tensor.op is origin.op:
                note = "the same op, in an earlier step that came to no harm"
            elif is_constant or birth == "assigned":
                note = "a constant, such as a mask" if is_constant else "a variable's given value"
            elif tensor.op and tensor.op.is_gradient:
                note = "a gradient that did not reach a variable"
            else:
                note = "reached no result and no variable"
            times = f" ({count:,} times)" if count > 1 and not origin else ""
            yield self._place("harmless", len(listed), tensor, note + times)
            listed.add(key)
            if len(listed) == _MAX_HARMLESS:
                break

    def _inputs(self, found: Blame) -> list[Input]:
        origin = found.origin.tensor
        if found.birth == "written" and len(found.stops) > 1:
            write = self._inquiry.gaps.last_write(found.stops[1].tensor)
            return write[1] if write else []
        return self._inquiry.sources.of(origin) if found.birth == "made" else []

    def _taker(self, found: Blame) -> Seen | None:
        """The write or the check that the path ends in."""
        harm, last = found.harm, found.stops[-1].tensor
        if harm.row is not None:
            return self._history.execution(harm.row)
        return last.for_op(harm.op) if harm.op and harm.op is not last.op else None

    def _harm(self, found: Blame) -> str:
        last, kind = found.stops[-1]
        taker = self._taker(found) or last
        value = wording.value_words(kind)
        function = isinstance(last.op, EagerOp) and last.op.called
        what = {
            "variable": f"was written to {self._variable(taker)}",
            "read": f"was read from {self._variable(last)}",
            "result": f"was returned by {function}" if function else "reached a result",
            "left over": "reached a result",
            "check": "stopped the program in check_numerics",
            "end": "is new, and the dump does not show where it went",
        }[found.harm.keeper]
        if kind == Bad.INF:
            value = "an infinity"
        when = "" if taker.step is None else f" in step {taker.step}"
        return f"{value[0].upper()}{value[1:]} {what}{when}."

    def _variable(self, access: Seen) -> str:
        if access.type not in READS and not variables_written(access.type):
            return "a variable"
        variable = self._inquiry.gaps.variable_of(access)
        made = wording.at_line(wording.frame_of(self._inquiry.gaps.creator_of(variable)))
        names = self._history.rows(
            f"SELECT min(value) FROM internal.annotations WHERE run_id = {self._history.run_id} "
            f"AND kind = 'variable' AND key = '{variable}'"
        )
        name = f" `{names[0][0]}`" if names[0][0] else ""
        return f"the variable{name}{made and ' made' + made}" if name or made else "a variable"

    def _input_place(self, one: Input, consumer: Seen) -> Row:
        if one.tensor:
            note = f"through {one.via[0].type}, which has no trace" if one.via else None
            return self._place("input", one.position, one.tensor, note)
        unseen = consumer.for_op(one.op) if one.op else consumer._replace(op=None, tensor_id=None)
        row = self._place("input", one.position, unseen, "not recorded")
        return {**row, "health": None}

    def _place(self, role: str, position: int, tensor: Seen, note: str | None = None) -> Row:
        op, history = tensor.op, self._history
        frame, row = wording.frame_of(op), history.row_of(tensor)
        if isinstance(op, Op) and row is not None and history.flow.wiring.argument(op) is not None:
            frame = wording.frame_of(history.execution(row).op)  # This call, not the first.
        site = history.sites[tensor.site_id][0] if tensor.site_id is not None else None
        function = op.graph.root.name if isinstance(op, Op) else op and op.called
        return {
            "role": role,
            "position": position,
            "tensor_id": tensor.tensor_id,
            "op_id": op and op.op_id,
            "op_type": op and op.type,
            "op_name": op.name if op else site and site.op_name,
            "step": tensor.step,
            "iteration": tensor.iteration,
            "device_name": tensor.device_name,
            "function_name": function,
            "file_path": frame.file_path,
            "line": frame.line,
            "code": frame.code,
            "is_gradient": op and op.is_gradient,
            "health": wording.health_words(tensor.health),
            "note": note,
        }


def _is_entangled(tensor: Seen, found: Blame) -> bool:
    """Whether it belongs to the harmful step, and so was never seen to be harmless."""
    origin = found.origin.tensor
    is_on_trail = any(stop.tensor.tensor_id == tensor.tensor_id for stop in found.trail.stops)
    return is_on_trail or tensor.step == origin.step
