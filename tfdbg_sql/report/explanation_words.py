"""The sentences of an explanation."""

import re
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from tfdbg_sql.analysis.explain.arithmetic import COPIES, NORMALIZERS, REDUCTIONS, Cause, hazard
from tfdbg_sql.analysis.explain.blame import Blame
from tfdbg_sql.analysis.explain.coverage import KEEP_ALL, RECORD, Coverage
from tfdbg_sql.analysis.explain.seen import Bad, Health, Seen
from tfdbg_sql.analysis.explain.sources import Input
from tfdbg_sql.model.code import LOST_FRAME, Frame
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.op_traits import ITERATOR_READS, READS

_LARGEST = {"float16": "65,504", "bfloat16": "3.4e38", "float32": "3.4e38", "float64": "1.8e308"}
_SEE_ARGUMENTS = f"{RECORD}, which also records arguments and values from Python."

DOUBTS = {
    "copy": "One link of the path is inferred: tf.identity and numpy hand a tensor on unrecorded.",
    "pipeline": "The link from the tf.data pipeline to the batch is inferred from their order.",
    "nested": "One link of the path is inferred: a call within a function has no record.",
    "missing": "One link of the path is inferred from the order of traces: its record is missing.",
}


class Finding(NamedTuple):
    verdict: str
    cause: Cause
    reason: str
    advice: str | None = None


def frame_of(op: Op | EagerOp | None) -> Frame:
    """The user's line; for a gradient op, that of its forward op."""
    if op is None:
        return LOST_FRAME
    has_forward = op.forward and op.forward.stack.user_frame.line is not None
    return (op.forward if op.forward and has_forward else op).stack.user_frame


def at_line(frame: Frame) -> str:
    path = frame.file_path or ""
    name = (PureWindowsPath(path) if "\\" in path else PurePosixPath(path)).name
    return f" at {name}:{frame.line}" if frame.line is not None else ""


def value_words(kind: Bad) -> str:
    names = {Bad.NAN: "NaN", Bad.PLUS: "+Inf", Bad.MINUS: "-Inf"}
    return " and ".join(name for one, name in names.items() if kind & one) or "a non-finite value"


def health_words(health: Health) -> str | None:
    """Such as "2 NaN, 1 zero of 24 float32"."""
    if health.has_nonfinite is None:
        return None
    if health.nan_count is None:
        return "not finite" if health.has_nonfinite else "finite"
    counts = {"NaN": health.nan_count, "+Inf": health.pos_inf_count, "-Inf": health.neg_inf_count}
    if not health.has_nonfinite:
        counts = {"zero": health.zero_count, "negative": health.neg_count}
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    size = " ".join(filter(None, (f"{health.element_count or 0:,}", health.dtype)))
    if health.has_nonfinite:
        return f"{parts} of {size}"
    words = f"finite, {parts} of {size}" if parts else f"finite, {size}"
    if health.min_value is None or health.max_value is None:
        return words
    if health.min_value == health.max_value:
        return f"{words}, value {health.min_value:.3g}"
    return f"{words}, from {health.min_value:.3g} to {health.max_value:.3g}"


def finding(blame: Blame, inputs: list[Input], variable: str, coverage: Coverage) -> Finding:
    """`variable` describes the variable that the origin reads or writes, if it does."""
    tensor, kind = blame.origin
    value = value_words(kind)
    match blame.birth:
        case "made":
            return _made(blame, inputs)
        case "constant":
            return Finding("found", "input", f"The program has a constant that is {value}.")
        case "given":
            return _given(tensor, value)
        case "assigned":
            verb = "held" if tensor.type in READS else "was set to a value that holds"
            reason = (
                f"{variable[0].upper()}{variable[1:]} {verb} {value}, which no recorded op made."
            )
            return Finding("suspected", "variable", reason, _SEE_ARGUMENTS)
        case "written":
            reason = (
                f"After this update {variable} holds {value}. What the op was seen to take is "
                "finite, so it overflowed inside, where nothing is traced."
            )
            advice = (
                f"{RECORD} to see the sizes of its inputs, or use an optimizer that is not fused."
            )
            return Finding("suspected", "variable", reason, advice)
    return Finding("suspected", "unobserved", *_unobserved(tensor, value, coverage))


def _unobserved(tensor: Seen, value: str, coverage: Coverage) -> tuple[str, str]:
    """What the dump leaves out, and how to record it."""
    if coverage.has_evicted_traces or coverage.has_evicted_executions:
        return f"This is where {value} first shows. The buffer dropped how it began.", KEEP_ALL
    if tensor.is_call and tensor.op and tensor.op.is_gradient:
        reason = f"The gradient of a tf.function holds {value}. A tape outside it has no traces."
        return reason, f"{RECORD}, or move the tape into the function."
    if tensor.is_call:
        reason = f"This call gave out {value}, and the dump does not show its inside."
        return reason, f"{RECORD}, which starts before any function is traced, and loses nothing."
    if tensor.op is None:
        reason = f"This is where {value} first shows, but the op's record is not in the dump."
        return reason, f"If the program is running, ingest again later. Otherwise: {RECORD}."
    if "pfor/" in tensor.op.name:
        reason = f"This is where {value} first shows. Ops in tf.vectorized_map have no traces."
        return reason, "Use tf.map_fn in its place while you look."
    if tensor.tensor_id is None:
        reason = f"{tensor.type} has no trace, but can make the {value} that follows it."
        return reason.replace("the a ", "the "), f"{RECORD}, without an op filter."
    return f"This is where {value} first shows, but what fed it is not in the dump.", f"{RECORD}."


def _given(tensor: Seen, value: str) -> Finding:
    name = tensor.op.name if tensor.op else ""
    if tensor.type in ITERATOR_READS:
        return Finding("found", "input", f"The batch held {value} as it came from the dataset.")
    if tensor.type == "Placeholder" and tensor.tensor_id is None:
        reason = (
            f"The first ops to use the argument `{name}` hold {value}, which they do not readily "
            "make. The argument itself is not recorded."
        )
        return Finding("suspected", "input", reason, _SEE_ARGUMENTS)
    if tensor.type.startswith("Placeholder"):
        return Finding("found", "input", f"`{name}` already held {value} when it was passed in.")
    if tensor.type == "_EagerConst" or "PyFunc" in tensor.type:
        return Finding("found", "input", f"A value from Python already held {value}.")
    reason = (
        f"{tensor.type} does not readily make {value}, so that probably came in with an input "
        "from Python or a variable, which is not recorded."
    )
    return Finding("suspected", "input", reason, _SEE_ARGUMENTS)


def _made(blame: Blame, inputs: list[Input]) -> Finding:
    tensor, kind = blame.origin
    value, op_type = value_words(kind), tensor.type
    if len(blame.stops) < len(blame.trail.stops):
        return Finding("found", "infinity", _failed_on_infinity(blame))
    seen = {i.position: i.tensor.health for i in inputs if i.tensor and not i.via}
    dtype = tensor.health.dtype or "its type"
    limit = f"{dtype}, which ends at {_LARGEST[dtype]}" if dtype in _LARGEST else dtype
    if known := hazard(op_type, kind, tensor.health, seen):
        facts = [_holds(op_type, at, count, seen) for at, count in known.needs]
        why = known.why.format(dtype=limit)
        if kind == Bad.UNTOLD and known.needs:
            why = "an input lies outside the range in which the op is finite"
        if evidence := " and ".join(filter(None, facts)):
            return Finding("found", known.cause, f"{evidence[0].upper()}{evidence[1:]}: {why}.")
        return Finding("found", known.cause, f"{op_type} made {value}: {why}.")
    reason = f"{op_type} made {value} from finite input"
    if kind & Bad.NAN:
        return Finding("found", "overflow", f"{reason}, as when a value overflows inside the op.")
    return Finding("found", "overflow", f"{reason}: the result is too large for {limit}.")


def _holds(op_type: str, position: int, column: str, seen: dict[int, Health]) -> str | None:
    count = getattr(seen.get(position, Health()), column)
    if not count or column == "is_empty":
        return None
    role = "the input"
    if re.search("[Dd]iv|Mod", op_type):
        role = ("the numerator", "the divisor")[position]
    elif op_type in ("Pow", "SqrtGrad"):
        role = "the base" if op_type == "Pow" else "the root"
    noun = "zero" if column == "zero_count" else "negative number"
    return f"{role} holds {count:,} {noun}{'s' * (count > 1)}"


def _failed_on_infinity(blame: Blame) -> str:
    tensor, kind = blame.origin
    before = blame.trail.stops[-len(blame.stops) - 1]
    first = blame.trail.stops[0].tensor
    held = value_words(before.kind)
    given = (
        f"The {held} from {first.op.name if first.op else 'before'}{at_line(frame_of(first.op))}"
    )
    given = given.replace("The a ", "The ")
    if tensor.type in NORMALIZERS and before.kind != Bad.PLUS:
        return f"{given} is harmless while part of a row is finite. Here it covers a whole row."
    if kind == Bad.NAN and before.kind != Bad.NAN:
        rule = {"Mul": "0 * Inf", "RealDiv": "Inf / Inf"}.get(tensor.type, "Inf - Inf")
        return f"{given} is harmless by itself, but {tensor.type} made NaN of it, as {rule} does."
    if tensor.type in REDUCTIONS | COPIES:
        return f"{given} is meant to be left out, but here {tensor.type} let it through."
    return f"{given} is used here as if it were a number."
