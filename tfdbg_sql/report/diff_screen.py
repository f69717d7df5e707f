"""The report of `diff`, on one screen for a person."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import typer

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.diff import DiffReport
from tfdbg_sql.report.terminal import aligned, coloured, safe, show, wrapped
from tfdbg_sql.report.words import NONFINITE, file_name, layout, named_op

_STEPS = 7
_OP_LINES = 6
_SOURCE_LINES = 8
_COUNTS = NONFINITE | {"neg_count": "negative", "zero_count": "zero", "pos_count": "positive"}


def print_diff(report: DiffReport) -> None:
    runs = safe(f"{report.candidate} against {report.baseline}")
    show([f"{coloured(report.verdict.capitalize())}: {runs}", *wrapped(_basis(report), "  ")])
    if origin := report.origin:
        turn = f", iteration {origin['iteration']}" if origin["iteration"] else ""
        _print_section(f"First difference, at step {origin['step']}{turn}", _origin(origin))
        _print_section("Later in that step", _downstream(report.downstream))
        _print_section("Over the steps", _steps(report.steps, origin))
    if report.compared_count:
        _print_section("Ops", _ops(report))
    _print_section("Source", _source(report.changed_source))
    _print_section("Caveats", (line for text in report.caveats for line in _paragraph(text, "- ")))


def _print_section(title: str, lines: Iterable[str]) -> None:
    if shown := list(lines):
        show(["", typer.style(title, bold=True), *(f"  {safe(line)}" for line in shown)])


def _paragraph(text: str, bullet: str = "") -> list[str]:
    """Lines that still fit once a section has indented them."""
    return [line[2:] for line in wrapped(text, f"  {bullet}")]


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
    yield from _paragraph(origin["reason"])
    if origin["difference"] == "op":
        yield "The counts show the effect only in a later step."
    yield ""
    with_counts = origin["difference"] in ("counts", "nonfinite")
    rows = [[side, _health(origin[side], with_counts)] for side in ("baseline", "candidate")]
    error = _error(origin, is_exact=origin["candidate"]["element_count"] == 1)
    yield from aligned([*rows, ["error", error]] if error else rows)


def _health(tensor: Row, with_counts: bool) -> str:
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
    return f"{layout(tensor)}  {', '.join(parts)}".strip()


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


def _downstream(rows: list[Row]) -> list[str]:
    return aligned((_place(r), _op(r), _error(r) or f"differs: {r['difference']}") for r in rows)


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
    yield from aligned(table)


def _ops(report: DiffReport) -> Iterator[str]:
    """One row for each kind of change at each line. Gradients follow from the other ops."""
    changes = report.added_ops + report.removed_ops + report.changed_ops
    forward = [row for row in changes if not row["is_gradient"]]
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in forward or changes:
        groups[row["change"], _place(row)].append(row)
    rows = [[change, place, _summary(ops)] for (change, place), ops in groups.items()]
    yield from aligned(rows[:_OP_LINES])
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
        names = {"-": file_name(file["baseline_file_path"]), "+": file_name(file["file_path"])}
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
    yield from aligned(rows[:_SOURCE_LINES])
    if len(rows) > _SOURCE_LINES:
        yield f"and {len(rows) - _SOURCE_LINES:,} more lines, which --format json has"


def _op(row: Row) -> str:
    return "the call's result" if row["op_type"].startswith("__") else named_op(row)


def _place(row: Row) -> str:
    return f"{file_name(row['file_path'])}:{row['line']}" if row["file_path"] else "library code"
