"""Lays an explanation out on one screen."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.text import Text

from tfdbg_sql.report.explanation import Explanation, Place
from tfdbg_sql.report.terminal import WIDEST, aligned, safe
from tfdbg_sql.report.words import file_name

_COLOURS = {"found": "red", "suspected": "yellow", "clean": "green", "unknown": "yellow"}
_LABEL_WIDTH = 11
_PATH_START, _PATH_END = 3, 3
_HARMLESS_SHOWN = 4
_NAME_WIDTH = 36


def print_explanation(report: Explanation) -> None:
    console = Console(highlight=False, soft_wrap=True)
    width = min(console.width if console.is_terminal else WIDEST, WIDEST)
    for line in _lines(report, max(width - _LABEL_WIDTH, 30)):
        line.rstrip()
        console.print(line)


def _lines(report: Explanation, width: int) -> Iterator[Text]:
    def wrapped(*sentences: str | None) -> list[Text]:
        parts = (textwrap.wrap(safe(s), width, break_on_hyphens=False) for s in sentences if s)
        return [Text(line) for lines in parts for line in lines]

    yield from _heading(report)
    sections = {
        "Why": wrapped(report.reason),
        "Inputs": _table([_input(place, len(report.inputs)) for place in report.inputs]),
        "Growth": _growth(report),
        "Path": _path(report.path),
        "Harm": wrapped(report.harm),
        "Set aside": _harmless(report.harmless),
        "Caveats": wrapped(*report.caveats),
        "To be sure" if report.verdict != "found" else "Next": wrapped(report.advice),
    }
    for label, lines in sections.items():
        if lines and label not in ("Inputs", "Harm"):
            yield Text()
        for number, line in enumerate(lines):
            yield Text.assemble((("" if number else label).ljust(_LABEL_WIDTH), "bold"), line)


def _heading(report: Explanation) -> Iterator[Text]:
    origin = report.origin
    title = Text.assemble(
        (report.verdict.upper().ljust(_LABEL_WIDTH), f"bold {_COLOURS[report.verdict]}")
    )
    if origin is None:
        what = (
            "No NaN or infinity did harm" if report.verdict == "clean" else "The dump cannot tell"
        )
        yield title.append(safe(f"{what} in run {report.run}"), "bold")
        return
    when = [f"step {origin.step}"] if origin.step is not None else []
    when += [f"iteration {origin.iteration}"] if origin.iteration else []
    at = f" at {_at(origin)}" if origin.line is not None else ""
    yield title.append(safe(", ".join([_subject(origin) + at, *when])), "bold")
    details = [f"run {report.run}"]
    if origin.function_name and not _is_call(origin):
        details.append(f"function {origin.function_name}")
    if origin.op_name != origin.op_type:
        details.append(f"op {origin.op_name}")
    if origin.device_name:
        details.append(origin.device_name.removeprefix("/job:localhost/replica:0/task:0/device:"))
    yield Text(" " * _LABEL_WIDTH + safe(", ".join(details)), "dim")
    yield from _source(report)


def _subject(place: Place) -> str:
    if _is_call(place):
        return f"A call of {place.function_name}"
    if place.op_type == "Placeholder":
        return f"The argument {place.op_name}"
    name = place.op_type or place.op_name or "An op"
    return f"{name}, in the gradient of the code" if place.is_gradient else name


def _source(report: Explanation) -> Iterator[Text]:
    if not report.origin or not report.source:
        return
    texts = [safe(row["text"].expandtabs(4)) for row in report.source]
    texts = textwrap.dedent("\n".join(texts)).split("\n")
    yield Text()
    for row, text in zip(report.source, texts, strict=True):
        is_origin = row["line"] == report.origin.line
        margin = f"{'>' if is_origin else ''} {row['line']} | ".rjust(_LABEL_WIDTH)
        yield Text(margin + text, "bold" if is_origin else "dim")


def _input(place: Place, count: int) -> tuple[str, ...]:
    name = _name(place) or "a value from Python, or a variable"
    health = ", ".join(filter(None, (place.health, place.note)))
    return f"{place.position}: {name}" if count > 1 else name, _at(place), health


def _growth(report: Explanation) -> list[Text]:
    rows = []
    for row in report.growth:
        name = _shortened(row["op_name"] or "")
        leap = f"{row['leap']:.0e} times its own in the step before" if row["leap"] else ""
        rows.append((f"step {row['step']}", f"{name} is up to {row['magnitude']:.3g}", leap))
    first_leap = next((at for at, row in enumerate(rows) if row[2]), len(rows))
    return _table(rows[max(min(first_leap - 2, len(rows) - 5), 0) :])


def _path(path: Sequence[Place]) -> list[Text]:
    if len(path) < 2:
        return []
    # Of the ops of one line, the first says enough.
    by_line = groupby(path[1:-1], lambda place: (place.line, place.file_path, place.is_gradient))
    middle = [next(places) for _, places in by_line] if len(path) > 7 else list(path[1:-1])
    shown = [path[0], *middle, path[-1]]
    if len(shown) > _PATH_START + _PATH_END + 1:
        shown = shown[:_PATH_START] + shown[-_PATH_END:]
    rows: list[tuple[str, ...]] = []
    skipped = path[-1].position + 1 - len(shown)
    for before, place in zip([path[0], *shown], shown, strict=False):
        step = f"step {place.step}" if place.step != before.step else ""
        gradient = " (gradient)" if place.is_gradient else ""
        name = _name(place, as_type=True) + gradient
        rows.append((name, _at(place), ", ".join(filter(None, (step, place.health)))))
    lines = _table(rows)
    if skipped:
        lines.append(Text(f"({skipped:,} more ops on the way; --format json lists them)", "dim"))
    return lines


def _harmless(places: Sequence[Place]) -> list[Text]:
    lines = _table([(_name(p), _at(p), p.note or "") for p in places[:_HARMLESS_SHOWN]])
    if len(places) > _HARMLESS_SHOWN:
        lines.append(Text(f"(and {len(places) - _HARMLESS_SHOWN} more)", "dim"))
    return lines


def _table(rows: Sequence[tuple[str, ...]]) -> list[Text]:
    return [Text(line) for line in aligned(rows)]


def _is_call(place: Place) -> bool:
    return bool(place.function_name) and (place.op_type or "").startswith("__")


def _name(place: Place, as_type: bool = False) -> str:
    if _is_call(place):
        return _shortened(f"{place.function_name}()")
    is_named = not as_type or place.op_type in (None, "Placeholder")
    return _shortened((place.op_name if is_named else place.op_type) or "")


def _shortened(name: str) -> str:
    return name if len(name) <= _NAME_WIDTH else "..." + name[3 - _NAME_WIDTH :]


def _at(place: Place) -> str:
    return "" if place.line is None else f"{file_name(place.file_path)}:{place.line}"
