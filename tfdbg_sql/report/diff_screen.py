"""The report of `diff`, on one screen for a person."""

from __future__ import annotations

import re
import shutil
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import typer

from tfdbg_sql.report.terminal import safe

if TYPE_CHECKING:
    from tfdbg_sql.analysis.compare.report import DiffReport

Row = dict[str, Any]

_COLOURS = {"identical": "green", "different": "red", "incomparable": "yellow"}
_STEPS = 7
_OP_LINES = 6
_SOURCE_LINES = 8
_COUNTS = {
    "nan_count": "NaN",
    "pos_inf_count": "+Inf",
    "neg_inf_count": "-Inf",
    "neg_count": "negative",
    "zero_count": "zero",
    "pos_count": "positive",
}


def print_diff(report: DiffReport) -> None:
    verdict = typer.style(report.verdict.capitalize(), _COLOURS[report.verdict], bold=True)
    typer.echo(f"{verdict}: {safe(report.candidate)} against {safe(report.baseline)}")
    _print_lines(_wrapped(_basis(report)))
    if origin := report.origin:
        turn = f", iteration {origin['iteration']}" if origin["iteration"] else ""
        _print_section(f"First difference, at step {origin['step']}{turn}", _origin(origin))
        _print_section("Later in that step", _downstream(report.downstream))
        _print_section("Over the steps", _steps(report.steps, origin))
    if report.compared_count:
        _print_section("Ops", _ops(report))
    _print_section("Source", _source(report.changed_source))
    _print_section("Caveats", (line for text in report.caveats for line in _wrapped(text, "- ")))


def _print_section(title: str, lines: Iterator[str]) -> None:
    if shown := list(lines):
        typer.secho(f"\n{title}", bold=True)
        _print_lines(shown)


def _print_lines(lines: Sequence[str]) -> None:
    for line in lines:
        typer.echo(f"  {safe(line)}".rstrip())


def _basis(report: DiffReport) -> str:
    def both(values: dict[str, str | None]) -> str:
        old, new = (values[side] or "unknown" for side in ("baseline", "candidate"))
        return new if old == new else f"{new} against {old}"

    compared = f"{report.compared_count:,} tensors compared by their {report.compared_by}"
    return (
        f"{compared if report.compared_count else 'No tensors compared'} "
        f"({both(report.modes)}; TensorFlow {both(report.tensorflow_versions)})"
    )


def _origin(origin: Row) -> Iterator[str]:
    function = f" in {origin['function_name']}" if origin["function_name"] else ""
    yield f"{_op(origin)}{function}"
    if origin["file_path"]:
        yield f"{origin['file_path']}:{origin['line']}"
        if origin["code"]:
            yield f"    {origin['code']}"
    yield from _wrapped(origin["reason"])
    if origin["difference"] == "op":
        yield "The counts show the effect only in a later step."
    yield ""
    with_counts = origin["difference"] in ("counts", "nonfinite")
    rows = [[side, _health(origin[side], with_counts)] for side in ("baseline", "candidate")]
    error = _error(origin, is_exact=origin["candidate"]["element_count"] == 1)
    yield from _aligned([*rows, ["error", error]] if error else rows)


def _health(tensor: Row, with_counts: bool) -> str:
    size = f"({tensor['element_count']:,} elements)" if tensor["element_count"] is not None else ""
    shape = size if tensor["shape"] is None else str(tensor["shape"]).replace("None", "?")
    parts = []
    if tensor["value"] is not None:
        parts.append(f"{tensor['value']:.7g}")
    else:
        if tensor["mean"] is not None:
            parts.append("{min_value:.5g} to {max_value:.5g}, mean {mean:.5g}".format_map(tensor))
        if with_counts or not parts:
            parts += [f"{tensor[key]:,} {word}" for key, word in _COUNTS.items() if tensor[key]]
    if not parts and tensor["has_nonfinite"] is not None:
        parts.append("not finite" if tensor["has_nonfinite"] else "finite")
    return f"{tensor['dtype'] or ''} {shape}  {', '.join(parts)}".strip()


def _error(row: Row, *, is_exact: bool = False) -> str:
    if not row["max_abs_error"] or row["difference"] in ("dtype", "shape"):
        return ""
    bound = "at least " if row["differing_elements"] is None and not is_exact else ""
    parts = [f"{bound}{row['max_abs_error']:.3g}"]
    if row["max_rel_error"] is not None:
        parts.append(f"relative {row['max_rel_error']:.3g}")
    if row["cosine"] is not None and abs(row["cosine"]) < 1 - 5e-7:
        parts.append(f"cosine {row['cosine']:.6f}")
    return ", ".join(parts)


def _downstream(rows: list[Row]) -> Iterator[str]:
    yield from _aligned(
        [[_place(row), _op(row), _error(row) or f"differs: {row['difference']}"] for row in rows]
    )


def _steps(steps: list[Row], origin: Row) -> Iterator[str]:
    own = [row for row in steps if row["function_name"] == origin["function_name"]]
    since = [row for row in own if row["step"] >= origin["step"]]
    if len(since) < 2:
        return
    picks = sorted({round(n * (len(since) - 1) / (_STEPS - 1)) for n in range(_STEPS)})
    shown = [since[index] for index in picks]
    table = [
        ["step", *(str(row["step"]) for row in shown)],
        [
            "tensors that differ",
            *("{differing_count}/{compared_count}".format_map(r) for r in shown),
        ],
    ]
    errors = [row["relative_error"] for row in shown]
    if any(errors):
        table.append(["typical relative error", *("" if e is None else f"{e:.2g}" for e in errors)])
    yield from _aligned(table)


def _ops(report: DiffReport) -> Iterator[str]:
    """One row for each kind of change at each line. Gradients follow from the other ops."""
    changes = report.added_ops + report.removed_ops + report.changed_ops
    forward = [row for row in changes if not row["is_gradient"]]
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in forward or changes:
        groups[row["change"], _place(row)].append(row)
    rows = [[change, place, _summary(ops)] for (change, place), ops in groups.items()]
    yield from _aligned(rows[:_OP_LINES])
    if rest := len(changes) - sum(map(len, list(groups.values())[:_OP_LINES])):
        kind = "more" if len(rows) > _OP_LINES else "in the gradients"
        yield f"and {rest:,} {kind}, which the saved query op_changes lists"


def _summary(ops: list[Row]) -> str:
    counts = Counter(op["op_type"] for op in ops)
    names = [name if count == 1 else f"{count} {name}" for name, count in counts.most_common()]
    listed = ", ".join(names[:4]) + (", ..." if len(names) > 4 else "")
    first = ops[0]
    return listed if first["before"] is None else f"{first['before']} -> {first['after']}: {listed}"


def _source(files: list[Row]) -> Iterator[str]:
    rows = []
    for file in files:
        names = {"-": _file_name(file["baseline_file_path"]), "+": _file_name(file["file_path"])}
        numbers = {"-": 0, "+": 0}
        for line in file["diff"].split("\n")[2:]:
            if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
                numbers = {"-": int(hunk[1]), "+": int(hunk[2])}
                continue
            sign, code = line[:1], line[1:].strip()
            if sign in names and code:
                rows.append([f"{names[sign]}:{numbers[sign]}", f"{sign} {code}"])
            for side in numbers:
                numbers[side] += sign in (side, " ")
    yield from _aligned(rows[:_SOURCE_LINES])
    if len(rows) > _SOURCE_LINES:
        yield f"and {len(rows) - _SOURCE_LINES:,} more lines, which --format json has"


def _op(row: Row) -> str:
    if row["op_type"].startswith("__"):
        return "the call's result"
    name = "" if row["op_name"] == row["op_type"] else f" `{row['op_name']}`"
    return f"{row['op_type']}{name}"


def _place(row: Row) -> str:
    return f"{_file_name(row['file_path'])}:{row['line']}" if row["file_path"] else "library code"


def _file_name(path: str | None) -> str:
    return re.split(r"[/\\]", path or "")[-1]


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))


def _wrapped(text: str, bullet: str = "") -> list[str]:
    width = min(shutil.get_terminal_size((100, 24)).columns, 100) - 2
    return textwrap.wrap(
        text,
        max(width, 20),
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_long_words=False,
        break_on_hyphens=False,
    )
