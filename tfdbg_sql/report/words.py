"""Numbers, names and health, as the pages and screens say them."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tfdbg_sql.report.csv import as_text

NONFINITE = {"nan_count": "NaN", "pos_inf_count": "+Inf", "neg_inf_count": "-Inf"}
_LONGEST_CELL = 400


@dataclass(frozen=True)
class Health:
    state: str  # nan, inf, bad (one of the two), finite or unknown: a class of the style sheet.
    words: str


def tensor_health(tensor: Mapping[str, Any]) -> Health:
    if tensor.get("has_nonfinite") is None:
        return Health("unknown", "not recorded")
    if not tensor["has_nonfinite"]:
        return Health("finite", "finite")
    counts = [f"{tensor[key]:,} {word}" for key, word in NONFINITE.items() if tensor.get(key)]
    if not counts:
        return Health("bad", "NaN or Inf")
    of = f" of {tensor['element_count']:,}" if tensor.get("element_count") else ""
    return Health("nan" if tensor.get("nan_count") else "inf", ", ".join(counts) + of)


def group_health(*groups: Mapping[str, Any]) -> Health:
    """The health of rows that count tensors. What was not checked is never called finite."""
    total, checked, bad = (
        sum(group[key] for group in groups)
        for key in ("tensor_count", "checked_count", "nonfinite_count")
    )
    if not checked:
        return Health("unknown", "not recorded")
    if not bad:
        rest = "" if checked == total else f", {total - checked:,} unknown"
        return Health("finite", "finite" if total == 1 else f"{checked:,} finite{rest}")
    nans = [group["nan_tensor_count"] for group in groups if group["nonfinite_count"]]
    if None in nans or 0 < sum(nans) < bad:
        state, kind = "nan" if any(nans) else "bad", "NaN or Inf"
    else:
        state, kind = ("nan", "NaN") if any(nans) else ("inf", "Inf")
    return Health(state, kind if total == 1 else f"{kind} in {bad:,} of {total:,}")


def number(value: Any, digits: int = 4) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int():
            return f"{value:,}"
        case float() if math.isnan(value):
            return "NaN"
        case float() if math.isinf(value):
            return "+Inf" if value > 0 else "-Inf"
        case float():
            return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.{digits}g}")
        case complex(real=real, imag=imaginary):
            return f"{number(real, digits)} + {number(imaginary, digits)}j".replace("+ -", "- ")
    return cell(value)


def number_state(value: Any) -> str:
    parts = [value.real, value.imag] if isinstance(value, float | complex) else []
    if any(map(math.isnan, parts)):
        return "nan"
    return "inf" if any(map(math.isinf, parts)) else ""


def cell(value: Any) -> str:
    """Any value of the console, exactly, but for the end of a long one."""
    text = as_text(value)
    more = len(text) - _LONGEST_CELL
    return f"{text[:_LONGEST_CELL]}… ({more:,} more characters)" if more > 0 else text


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def steps_in_words(row: Mapping[str, Any]) -> str:
    first, last = row["step"], row["last_step"]
    return f"step {first:,}" if first == last else f"steps {first:,} to {last:,}"


def layout(tensor: Mapping[str, Any]) -> str:
    """As much of the type and shape as the mode recorded."""
    if tensor["shape"] is not None:
        size = f"[{', '.join('?' if n is None else str(n) for n in tensor['shape'])}]"
    elif tensor["element_count"] is not None:
        size = f"({counted(tensor['element_count'], 'element')})"
    else:
        size = ""
    return f"{tensor['dtype'] or ''} {size}".strip()


def file_name(path: str | None) -> str:
    return re.split(r"[/\\]", path or "")[-1]


def op_title(name: str | None) -> str:
    """An op's name; for a call, its function's, without what TensorFlow wraps around it."""
    call = re.fullmatch(r"__(inference|forward|backward)_(.+)_\d+", name or "")
    if not call:
        return name or "unknown op"
    return f"{call[2]}()" if call[1] == "inference" else f"{call[2]}(), {call[1]}"


def named_op(op: Mapping[str, Any]) -> str:
    """An op's type, and its name where that says more."""
    return f"{op['op_type']}" + ("" if op["op_name"] == op["op_type"] else f" `{op['op_name']}`")


def ending(text: str, length: int) -> str:
    """The text cut to a length from the left, since the end of a scoped name says the most."""
    return text if len(text) <= length else "…" + text[1 - length :]


def stretches(stack: Sequence[Mapping[str, Any]]) -> list[tuple[bool, list[Mapping[str, Any]]]]:
    """Neighbouring frames together, with whether they are a library's."""
    groups = groupby(stack, lambda frame: frame["is_user_code"] is False)
    return [(is_library, list(frames)) for is_library, frames in groups]
