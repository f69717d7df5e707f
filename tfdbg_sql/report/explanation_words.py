"""The sentences of an explanation, made from its stored facts."""

import re
from collections.abc import Iterator
from typing import Any

from tfdbg_sql.analysis.explain.facts import Facts, HarmFacts, Named, Origin, Place
from tfdbg_sql.analysis.explain.health import Bad, Health
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.report import batch_words, ending_words
from tfdbg_sql.report.words import number

_RECORD = "Record the run with `tfdbg-sql record SCRIPT`"
_KEEP_ALL = f"{_RECORD}, or pass circular_buffer_size=-1 to enable_dump_debug_info."
_SEE_ARGUMENTS = f"{_RECORD}, which also records arguments and values from Python."
_IN_FULL = "Record the run in full: without --watch and --every."
_FIRST_SHOWS = "This is where {value} first shows"
_LARGEST = {"float16": "65,504", "bfloat16": "3.4e38", "float32": "3.4e38", "float64": "1.8e308"}

# The reason, and how to record so as to be sure.
_BLINDNESS = {
    "no_tensors": (
        "The dump holds no tensors. A killed run loses what its buffer held.",
        _KEEP_ALL,
    ),
    "no_health": (
        "The dump does not say whether any of its tensors was finite.",
        f'{_RECORD}, or with tensor_debug_mode="FULL_HEALTH".',
    ),
    "stopped_unseen": (
        "The recorder stopped the program at a harm that the dump does not show.",
        f"{_RECORD}, without an op filter and without stopping.",
    ),
    "loop_cut": (
        "No harm shows, but the later turns of a compiled loop were not recorded.",
        "Record a shorter loop, or set jit_compile=False.",
    ),
    "untraceable": (
        "No harm shows, but a function could not be traced.",
        "Set jit_compile=False, and record again.",
    ),
    "recorder_failed": (
        "No harm shows up to where the recorder failed, but the program went on.",
        "Remove the cause of the failure, and record again.",
    ),
    "no_call": (
        "A function was built, but no call of it completed. XLA does that.",
        f"{_RECORD}, or set jit_compile=False.",
    ),
    "no_traces": (
        "Functions were called, but the dump has no traces from within them.",
        f"{_RECORD}, which starts before any function is traced.",
    ),
    "only_the_end": ("The buffer kept only the end of the run, without harm.", _KEEP_ALL),
    "damaged": (
        "What is left of the dump shows no harm, but some of its tensors are lost.",
        "Copy the dump again, whole, or record the run again.",
    ),
    "not_reproduced": (
        "The program came to a NaN or an infinity that no traced step shows.",
        _IN_FULL,
    ),
    "watch_cut": (
        "The program was killed, or is still running, so its last few steps were never looked at. "
        "No harm shows in any before.",
        "Let it end by itself or by Ctrl-C, or record it without --watch and --every.",
    ),
    "search_failed": (
        "The search for an origin failed. The run itself is stored whole.",
        "`tfdbg-sql query nonfinite_by_op` lists the non-finite tensors.",
    ),
}
_FAULTS = {
    "constant": ("The program has a constant that is {value}.", None),
    "batch": ("The batch held {value} as it came from the dataset.", None),
    "argument": ("`{name}` already held {value} when it was passed in.", None),
    "python_value": ("A value from Python already held {value}.", None),
    "loaded": (
        "A value from Python already held {value}, and went straight into a variable, "
        "as when weights are loaded.",
        None,
    ),
    "unseen_argument": (
        "The first ops to use the argument `{name}` hold {value}, which they do not readily make. "
        "The argument itself is not recorded.",
        _SEE_ARGUMENTS,
    ),
    "unseen_input": (
        "{op} does not readily make {value}, so that probably came in with an input from Python "
        "or a variable, which is not recorded.",
        _SEE_ARGUMENTS,
    ),
    "held": ("{variable} held {value}, which no recorded op made.", _SEE_ARGUMENTS),
    "held_before": (
        "{variable} already held {value} when the recording began, as after a run that failed.",
        "Build or load the model anew, within the recording.",
    ),
    "assigned": (
        "{variable} was set to a value that holds {value}, which no recorded op made.",
        _SEE_ARGUMENTS,
    ),
    "written": (
        "After this update {variable} holds {value}. What the op was seen to take is finite, so "
        "it probably failed inside, where nothing is traced.",
        f"{_RECORD} to see the sizes of its inputs, or use an optimizer that is not fused.",
    ),
    "evicted": (f"{_FIRST_SHOWS}. The buffer dropped how it began.", _KEEP_ALL),
    "outer_tape": (
        "The gradient of a tf.function holds {value}. A tape outside it has no traces.",
        f"{_RECORD}, or move the tape into the function.",
    ),
    "untraced_call": (
        "This call gave out {value}, and the dump does not show its inside.",
        f"{_RECORD}, which starts before any function is traced, and loses nothing.",
    ),
    "untraced_steps": ("A variable came to hold {value} in steps that were not traced.", _IN_FULL),
    "no_op": (
        f"{_FIRST_SHOWS}, but the op's record is not in the dump.",
        f"If the program is running, ingest again later. Otherwise: {_RECORD}.",
    ),
    "vectorized": (
        f"{_FIRST_SHOWS}. Ops in tf.vectorized_map have no traces.",
        "Use tf.map_fn in its place while you look.",
    ),
    "filtered": (
        "{op} has no trace, but can make the {noun} that follows it.",
        f"{_RECORD}, without an op filter.",
    ),
    "unseen_source": (f"{_FIRST_SHOWS}, but what fed it is not in the dump.", f"{_RECORD}."),
}
HAZARDS = {
    "log_negative": "the log of a negative number is NaN",
    "log_zero": "the log of zero is -Inf",
    "log1p_below": "log1p of a number below -1 is NaN",
    "log1p_at": "log1p of -1 is -Inf",
    "root_negative": "the root of a negative number is NaN",
    "one_by_zero": "one divided by zero, or by almost zero, is infinite",
    "zero_by_zero": "zero divided by zero is NaN",
    "by_zero": "a number divided by zero is infinite",
    "remainder": "the remainder by zero is NaN",
    "root_slope": "the slope of a root at zero is infinite",
    "power_negative": "a negative number to a fractional power is NaN",
    "power_zero": "zero to a negative power is infinite",
    "arc": "it is defined only from -1 to 1",
    "open_arc": "it is finite only between -1 and 1",
    "quantile": "it is finite only between 0 and 1",
    "acosh": "it is defined only from 1 upwards",
    "poles": "it has poles at 0, -1, -2 and so on",
    "cholesky": "the matrix is not positive definite",
    "singular": "the matrix is singular, and the log of a determinant of zero is -Inf",
    "empty_mean": "the mean of no elements is NaN",
    "empty_max": "the maximum of no elements is -Inf",
    "empty_min": "the minimum of no elements is +Inf",
    "label": "a label lies outside the classes",
    "overflow": "the result is too large for {limit}",
    "inner_overflow": "the result, or a value on the way to it, is too large for {limit}",
}
_DOUBTS = {
    "copy": "One link of the path is inferred: tf.identity and numpy hand a tensor on unrecorded.",
    "pipeline": "The link from the tf.data pipeline to the batch is inferred from their order.",
    "nested": "One link of the path is inferred: a call within a function has no record.",
    "missing": "One link of the path is inferred from the order of traces: its record is missing.",
    "loop_cut": "The value may have begun in a later turn of a compiled loop than was recorded.",
    "replay_random": "The replay did not reproduce the harm for certain: the program has stateful "
    "random ops, which draw other numbers each time.",
    "replay_other": "The replay did not reproduce the harm: it rounds in another way, or something "
    "that is not replayed, such as a py_function or a thread, changed the state.",
    "replay_invents": "A replay came to a NaN or an infinity that the program itself did not, as "
    "with other random numbers. This may be that one.",
    "replay_skipped": "The harm may have begun in an eager step that was left out. Those cannot be "
    "run again.",
    "replay_unfinished": "The program was ended while the steps before the harm were traced.",
    "element": "The op is in a tf.data function, whose steps count its elements and not batches. "
    "With parallel calls the count may be off by a few.",
}
_HARMS = {
    "variable": "was written to {variable}",
    "read": "was read from {variable}",
    "result": "reached a result",
    "left over": "reached a result",
    "check": "stopped the program in check_numerics",
    "end": "is new, and the dump does not show where it went",
}
_NOTES = {
    "earlier": "the same op, in an earlier step that came to no harm",
    "mask": "a constant, such as a mask",
    "given_value": "a variable's given value",
    "gradient": "a gradient that did not reach a variable",
    "unused": "reached no result and no variable",
    "via": "through {detail}, which has no trace",
    "unrecorded": "not recorded",
}
_OUTSIDE_TRAINING = {
    "validation": "This was in {batch}the validation after that step, and not in training.",
    "evaluate": "This was in `evaluate`, and not in training: the step counts its batches.",
    "predict": "This was in `predict`, and not in training: the step counts its batches.",
}
SEE_GROWTH = f"{_RECORD} to see when the values began to grow."


def verdict_row(facts: Facts) -> dict[str, Any]:
    """The row of `verdict_links`."""
    harms = facts.get("harms", [])
    reason, advice = _reason(facts)
    if "origin" in facts and facts["origin"]["unseen_inputs"]:
        advice = f"{_RECORD}, which also records such inputs."
    if any(doubt.startswith("replay_") for doubt in facts.get("doubts", [])):
        advice = _IN_FULL
    if "origin" in facts:
        reason = " ".join([*_narrowing(facts["origin"]), _capital(reason), *_circumstances(facts)])
    if purpose := facts.get("outside_training"):
        when = _OUTSIDE_TRAINING[purpose].format(batch=_validation_batch(facts))
        reason = f"{when} {_capital(reason)}"
    death, ends = facts.get("death"), list(map(_harm, harms))
    if death and facts["verdict"] != "raised":
        ends.append(f"Then the program ended with {ending_words.error_line(death)}")
    return {
        "verdict": facts["verdict"],
        "cause": facts.get("cause"),
        "reason": _capital(reason),
        "harm": " ".join(ends) or None,
        "advice": advice or (f"{_RECORD}." if facts["verdict"] == "suspected" else None),
        "caveats": list(_caveats(facts)),
        "error_type": death and death["type"],
        "error_message": death and death["message"],
        "examples": list(map(batch_words.example, facts.get("examples", []))),
    }


def place_row(place: Place) -> dict[str, Any]:
    """The row of `place_links`, but for its run and role."""
    detail = place["detail"]
    note = place["note"] and _NOTES[place["note"]].format(detail=detail)
    if isinstance(detail, int) and detail > 1:
        note = f"{note} ({detail:,} times)"
    row = {"position": place["position"], **place["where"]}
    return row | {"health": _health(Health(*place["health"])), "note": note}


def _validation_batch(facts: Facts) -> str:
    if not (batches := facts.get("validation_batches")):
        return ""
    first, last = batches
    return f"batch {first:,} of " if first == last else f"one of batches {first:,} to {last:,} of "


def _reason(facts: Facts) -> tuple[str, str | None]:
    if facts["verdict"] == "raised":
        return ending_words.cause_of_death(facts), None
    if "blindness" in facts:
        return _BLINDNESS[facts["blindness"]]
    if "origin" not in facts:
        checked, nonfinite = facts["checked"], facts["nonfinite"]
        if not nonfinite:
            return f"All {checked:,} tensors that were checked are finite.", None
        return (
            f"Of {checked:,} tensors checked, {nonfinite:,} hold a NaN or an infinity, "
            "but none of those did harm to a result or a variable."
        ), None
    origin, place = facts["origin"], facts["places"]["origin"][0]
    op_type, kind = place["where"]["op_type"] or "", Bad(origin["kind"])
    if origin["fault"] == "made":
        return _made(facts, op_type, Health(*place["health"]).dtype), None
    if origin["fault"] == "failed_on_infinity":
        return _failed_on_infinity(origin, op_type), None
    reason, advice = _FAULTS[origin["fault"]]
    names = {"op": op_type, "name": place["where"]["op_name"], "noun": _noun(kind)}
    return reason.format(
        value=_value(kind), variable=_variable(origin["variable"]), **names
    ), advice


def _narrowing(origin: Origin) -> Iterator[str]:
    if "too_large" in origin:
        large, source = origin["too_large"]
        subject = "A constant" if large is None else f"The constant {number(large)}"
        verb = "is probably" if large is None else "is"
        limit = f"float16, which ends at {_LARGEST['float16']}"
        yield f"{subject}{_at_line(source)} {verb} beyond {limit}, and so became infinite."


def _circumstances(facts: Facts) -> Iterator[str]:
    origin, guilty = facts["origin"], facts.get("examples")
    if "too_large" in origin:
        yield "Use a number that fits, such as 1e4, or compute this part in float32."
    if "bad_label" in origin:
        label, classes = origin["bad_label"]
        yield f"The label is {label}, and there are {classes:,} classes, from 0 to {classes - 1:,}."
    if "hidden_by" in origin:
        yield (
            f"The tf.where{_at_line(origin['hidden_by'])} hides such elements from the loss, but "
            "not from the gradient, where 0 * NaN and 0 * Inf are NaN. Make the input safe first: "
            "tf.where(ok, f(tf.where(ok, x, 1.0)), other)."
        )
    where = [batch_words.bad_input(*origin["bad_input"])] if "bad_input" in origin else []
    if where := where + ([f"{batch_words.blamed_rows(guilty)} of the batch"] if guilty else []):
        yield f"It is {'only ' * ('bad_input' not in origin)}in {', '.join(where)}."


def _made(facts: Facts, op_type: str, dtype: str | None) -> str:
    """Gives a reason only if no other is possible."""
    origin, cause = facts["origin"], facts["cause"]
    is_finite = all(Health(*p["health"]).has_nonfinite is False for p in facts["places"]["input"])
    made = f"{op_type} made {_value(Bad(origin['kind']))}"
    made += " from finite input" if is_finite and not origin["unseen_inputs"] else ""
    if len(origin["hazards"]) != 1:
        is_outside = origin["hazards"] and cause in ("domain", "division")
        why = ": an input lies outside the range in which it is finite" if is_outside else ""
        return f"{made}{why}."
    limit = f"{dtype}, which ends at {_LARGEST[dtype]}" if dtype in _LARGEST else dtype
    why = HAZARDS[origin["hazards"][0]].format(limit=limit or "its type")
    evidence = " and ".join(_holds(op_type, *one) for one in origin["evidence"])
    return f"{evidence or made}: {why}."


def _holds(op_type: str, position: int, column: str, count: int) -> str:
    role = "the root" if op_type == "SqrtGrad" else ("the input", "the second input")[position]
    if op_type == "Pow":
        role = ("the base", "the exponent")[position]
    elif re.search("[Dd]iv|Mod", op_type):
        role = ("the numerator", "the divisor")[position]
    if column == "is_empty":
        return f"{role} is empty"
    noun = "zero" if column == "zero_count" else "negative number"
    return f"{role} holds {count:,} {noun}{'s' * (count > 1)}"


def _failed_on_infinity(origin: Origin, op_type: str) -> str:
    kind, (held, first) = Bad(origin["kind"]), origin["infinity"]
    given = f"The {_noun(Bad(held))} from {first['name'] or 'before'}{_at_line(first)}"
    if op_type in traits.NORMALIZER and Bad(held) != Bad.PLUS:
        if kind == Bad.PLUS:
            return f"{given} masks a class, and here a label points at that class."
        if op_type == "SoftmaxCrossEntropyWithLogits":
            return f"{given} masks a class, but {op_type} multiplies each class by its label."
        if kind == Bad.NAN or op_type == "Softmax":
            return f"{given} is harmless while part of a row is finite. Here it covers a whole row."
    if kind == Bad.NAN and Bad(held) != Bad.NAN:
        rules = {"Mul": "0 * Inf", "RealDiv": "Inf / Inf"}
        rule = "Inf - Inf" if op_type in traits.CANCELLING else rules.get(op_type)
        example = f", as {rule} does" if rule else ""
        if "too_large" in origin:
            return f"{op_type} made NaN of it{example}."
        return f"{given} is harmless by itself, but {op_type} made NaN of it{example}."
    if op_type in traits.REDUCTION or op_type in traits.COPY:
        return f"{given} is meant to be left out, but here {op_type} let it through."
    return f"{given} is used here as if it were a number."


def _caveats(facts: Facts) -> Iterator[str]:
    if facts["verdict"] == "raised" and "blindness" in facts:
        yield f"A NaN may have come first. {_BLINDNESS[facts['blindness']][0]}"
    yield from (_DOUBTS[doubt] for doubt in facts.get("doubts", []))
    if "origin" in facts and (unseen := facts["origin"]["unseen_inputs"]):
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(unseen) if name)
        op_type = facts["places"]["origin"][0]["where"]["op_type"]
        yield (
            f"An input{names and f' ({names})'} is not in the dump. {op_type} can make this value "
            "from finite input, but it may have been bad already."
        )
    if any(harm["keeper"] == "left over" for harm in facts.get("harms", [])):
        yield "No op used the last tensor of the path. If Python did not, it is dead."
    if unsure := [*dict.fromkeys(f"{op['name']}{_at_line(op)}" for op in facts.get("unsure", []))]:
        yield f"Python may have used a non-finite tensor that no op did: {', '.join(unsure[:3])}."
    if "error" in facts:
        yield f"This is a bug in tfdbg-sql, so please report it: {facts['error']:.200}"


def _harm(harm: HarmFacts) -> str:
    kind = Bad(harm["kind"])
    what = _HARMS[harm["keeper"]].format(variable=_variable(harm["variable"]))
    if harm["keeper"] == "result" and harm["function_name"]:
        what = f"was returned by {harm['function_name']}"
    when = "" if harm["step"] is None else f" in step {harm['step']}"
    return _capital(f"{'an infinity' if kind == Bad.INF else _value(kind)} {what}{when}.")


def _health(health: Health) -> str | None:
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
        return f"{parts} of {size}" if parts else f"not finite, {size}"
    words = f"finite, {parts} of {size}" if parts else f"finite, {size}"
    if health.min_value is None or health.max_value is None:
        return words
    if health.min_value == health.max_value:
        return f"{words}, value {health.min_value:.3g}"
    return f"{words}, from {health.min_value:.3g} to {health.max_value:.3g}"


def _variable(variable: Named | None) -> str:
    name = f" `{variable['name']}`" if variable and variable["name"] else ""
    made = f" made{_at_line(variable)}" if variable and variable["line"] is not None else ""
    return f"the variable{name}{made}" if name or made else "a variable"


def _at_line(place: Named) -> str:
    file = re.split(r"[/\\]", place["file_path"] or "")[-1]
    return "" if place["line"] is None else f" at {file}:{place['line']}"


def _noun(kind: Bad) -> str:
    return _value(kind).removeprefix("a ")


def _value(kind: Bad) -> str:
    names = {Bad.NAN: "NaN", Bad.PLUS: "+Inf", Bad.MINUS: "-Inf"}
    return " and ".join(name for one, name in names.items() if kind & one) or "a non-finite value"


def _capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]
