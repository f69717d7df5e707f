"""Lays an explanation out on one screen."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from typer import style

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.explanation import Explanation, Place
from tfdbg_sql.report.terminal import aligned, coloured, safe, show, wrapped
from tfdbg_sql.report.words import file_name

_MARGIN = " " * 11
_PATH_START, _PATH_END = 3, 3
_HARMLESS_SHOWN = 4
_EXAMPLES_SHOWN = 3
_NAME_WIDTH = 36


def print_explanation(report: Explanation) -> None:
    sections = {
        "Why": _paragraphs(report.reason),
        "Batch": _examples(report.examples),
        "Inputs": aligned(_input(place, len(report.inputs)) for place in report.inputs),
        "Growth": _growth(report),
        "Path": _path(report.path),
        "Harm": _paragraphs(report.harm),
        "Set aside": _harmless(report.harmless),
        "Caveats": _paragraphs(*report.caveats),
        "To be sure" if report.verdict != "found" else "Next": _paragraphs(report.advice),
    }
    lines = list(_heading(report))
    for label, body in sections.items():
        lines += [""] * (bool(body) and label not in ("Batch", "Inputs", "Harm"))
        lines += _labelled(label, body)
    show(lines)


def section(label: str, *paragraphs: str) -> list[str]:
    return _labelled(label, _paragraphs(*paragraphs))


def _labelled(label: str, lines: list[str]) -> list[str]:
    margin = style(label.ljust(len(_MARGIN)), bold=True)
    return [(_MARGIN if at else margin) + line for at, line in enumerate(lines)]


def _examples(examples: list[str]) -> list[str]:
    more = len(examples) - _EXAMPLES_SHOWN
    rest = [style(f"(and {more} more)", dim=True)] if more > 0 else []
    return _paragraphs(*examples[:_EXAMPLES_SHOWN]) + rest


def _paragraphs(*texts: str | None) -> list[str]:
    return [line[len(_MARGIN) :] for text in texts if text for line in wrapped(text, _MARGIN)]


def _heading(report: Explanation) -> Iterator[str]:
    origin, verdict = report.origin, coloured(report.verdict.upper().ljust(len(_MARGIN)))
    if origin is None:
        what = (
            "No NaN or infinity did harm in"
            if report.verdict == "clean"
            else "The dump cannot tell of"
        )
        seen = f", seen {report.seen}" if report.seen else ""
        first, *more = _paragraphs(f"{what} run {report.run}{seen}")
        yield verdict + style(first, bold=True)
        yield from (_MARGIN + style(line, bold=True) for line in more)
        return
    when = [f"step {origin.step}"] if origin.step is not None else []
    when += [f"iteration {origin.iteration}"] if origin.iteration else []
    subject = _subject(origin)
    if report.error and report.verdict == "raised":
        subject = report.error["type"] + (f" from {subject}" if origin.op_type else "")
    subject += f" in layer {origin.layer}" if origin.layer else ""
    subject += f" at {_at(origin)}" if origin.line is not None else ""
    yield verdict + style(safe(", ".join([subject, *when])), bold=True)
    details = [f"run {report.run}"]
    if origin.epoch is not None:
        details.append(f"epoch {origin.epoch}")
    if origin.phase and not origin.layer and not origin.is_gradient:
        details.append(f"phase {origin.phase}")
    if origin.function_name and not _is_call(origin):
        details.append(f"function {origin.function_name}")
    if origin.op_name != origin.op_type:
        details.append(f"op {origin.op_name}")
    if origin.device_name:
        details.append(origin.device_name.removeprefix("/job:localhost/replica:0/task:0/device:"))
    yield _MARGIN + style(safe(", ".join(details)), dim=True)
    yield from _source(report.source, origin.line)


def op_in_words(place: Place) -> str:
    if _is_call(place):
        return f"A call of {place.function_name}"
    if place.op_type == "Placeholder":
        return f"The argument {place.op_name}"
    if (place.op_type or "") in traits.ITERATOR_READ and not place.is_gradient:
        return f"The batch ({place.op_type})"
    return place.op_type or place.op_name or "An op"


def _subject(place: Place) -> str:
    is_op = not (_is_call(place) or place.op_type == "Placeholder")
    return op_in_words(place) + ", in the gradient of the code" * bool(is_op and place.is_gradient)


def _source(rows: list[Row], line: int | None) -> Iterator[str]:
    texts = textwrap.dedent("\n".join(safe(row["text"].expandtabs(4)) for row in rows))
    yield from [""] if rows else []
    for row, text in zip(rows, texts.split("\n"), strict=False):
        is_origin = row["line"] == line
        margin = f"{'>' if is_origin else ''} {row['line']} | ".rjust(len(_MARGIN))
        yield style((margin + text).rstrip(), bold=is_origin or None, dim=not is_origin or None)


def _input(place: Place, count: int) -> tuple[str, ...]:
    name = _name(place) or "a value from Python, or a variable"
    health = ", ".join(filter(None, (place.health, place.note)))
    return f"{place.position}: {name}" if count > 1 else name, _at(place), health


def _growth(report: Explanation) -> list[str]:
    rows = []
    for row in report.growth:
        name = _shortened(row["op_name"] or "")
        leap = f"{row['leap']:.0e} times its own in the step before" if row["leap"] else ""
        rows.append((f"step {row['step']}", f"{name} is up to {row['magnitude']:.3g}", leap))
    first_leap = next((at for at, row in enumerate(rows) if row[2]), len(rows))
    return aligned(rows[max(min(first_leap - 2, len(rows) - 5), 0) :])


def _path(path: Sequence[Place]) -> list[str]:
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
    lines = aligned(rows)
    if skipped:
        lines.append(
            style(f"({skipped:,} more ops on the way; --format json lists them)", dim=True)
        )
    return lines


def _harmless(places: Sequence[Place]) -> list[str]:
    lines = aligned([(_name(p), _at(p), p.note or "") for p in places[:_HARMLESS_SHOWN]])
    if len(places) > _HARMLESS_SHOWN:
        lines.append(style(f"(and {len(places) - _HARMLESS_SHOWN} more)", dim=True))
    return lines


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
