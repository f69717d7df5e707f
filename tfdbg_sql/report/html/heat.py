"""The cells of `heat_map`, as rows of equal length."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.words import group_health, number, steps_in_words

LARGE = 1e4  # Few healthy tensors reach this, and float16 ends soon after.
_LABELS = 12


@dataclass(frozen=True)
class Cell:
    first_step: int
    last_step: int
    state: str
    title: str
    tensor_id: int | None


def steps(heat_map: Mapping[str, Any]) -> range:
    return range(heat_map["first_step"], heat_map["last_step"] + 1, heat_map["span"])


def axis(starts: Sequence[int]) -> list[tuple[int, int]]:
    """Each label, with the number of columns that it spans."""
    labels = _LABELS if max(starts, default=0) < 1000 else _LABELS // 2
    width = next(n for n in (1, 2, 5, 10) if len(starts) <= n * labels)
    return [(starts[at], len(starts[at : at + width])) for at in range(0, len(starts), width)]


def rows(heat_map: Mapping[str, Any]) -> list[tuple[Row, list[Cell]]]:
    """Each op, with a cell for every span."""
    found = []
    for _, group in groupby(heat_map["rows"], lambda row: row["position"]):
        by_step = {row["step"]: row for row in group}
        cells = [
            _cell(step, min(step + heat_map["span"] - 1, heat_map["last_step"]), by_step.get(step))
            for step in steps(heat_map)
        ]
        found.append((next(iter(by_step.values())), cells))
    return found


def _cell(first: int, last: int, row: Row | None) -> Cell:
    when = steps_in_words({"step": first, "last_step": last})
    if row is None:
        return Cell(first, last, "absent", f"{when}: no tensor", None)
    health, size = group_health(row), row["magnitude"]
    state = "large" if health.state == "finite" and (size or 0) >= LARGE else health.state
    up_to = "" if size is None else f", up to {number(size, 3)}"
    return Cell(first, last, state, f"{when}: {health.words}{up_to}", row["tensor_id"])
