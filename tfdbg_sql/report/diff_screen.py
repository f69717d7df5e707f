"""The report of `diff`, on one screen for a person."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import typer

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.diff import (
    DiffReport,
    basis,
    headline,
    layer_status,
    op_or_result,
    steps_to_show,
    subject,
)
from tfdbg_sql.report.diff_sentences import setting_change
from tfdbg_sql.report.terminal import aligned, coloured, safe, show, wrapped
from tfdbg_sql.report.words import NONFINITE, file_name, layout, number

_STEPS = 7
_OP_LINES = 6
_LAYER_LINES = 8
_SETTING_LINES = 6
_ERRORS = ("output", "gradient", "update")
_SOURCE_LINES = 8
_COUNTS = NONFINITE | {"neg_count": "negative", "zero_count": "zero", "pos_count": "positive"}


def print_diff(report: DiffReport) -> None:
    show(_lines(report))


def diff_text(report: DiffReport) -> str:
    """The same, without colours."""
    from rich.text import Text

    return Text.from_ansi("\n".join(map(str.rstrip, _lines(report)))).plain


def _lines(report: DiffReport) -> list[str]:
    runs = safe(f"{report.candidate} against {report.baseline}")
    lines = [f"{coloured(headline(report))}: {runs}"]
    lines += wrapped(" ".join([basis(report), *report.unseen]), "  ")
    if origin := report.origin:
        turn = f", iteration {origin['iteration']}" if origin["iteration"] else ""
        lines += _section(f"First difference, at step {origin['step']}{turn}", _origin(origin))
    lines += _section("Settings", _settings(report))
    lines += _section("Layers", _layers(report))
    if origin:
        if not report.layers:
            lines += _section("Later in that step", _downstream(report.downstream))
        lines += _section("Over the steps", _steps(steps_to_show(report)))
    if (report.compared_count or report.origin) and report.is_built_alike:
        lines += _section("Ops", _ops(report))
    lines += _section("Source", _source(report.changed_source))
    caveats = [text for text in report.caveats if text not in report.unseen]
    for title, texts in ("Notes", report.notes), ("Caveats", caveats):
        lines += _section(title, (line for text in texts for line in _paragraph(text, "- ")))
    return lines


def _section(title: str, lines: Iterable[str]) -> list[str]:
    shown = [f"  {safe(line)}" for line in lines]
    return ["", typer.style(title, bold=True), *shown] if shown else []


def _paragraph(text: str, bullet: str = "") -> list[str]:
    """Lines that still fit once a section has indented them."""
    return [line[2:] for line in wrapped(text, f"  {bullet}")]


def _origin(origin: Row) -> Iterator[str]:
    function = f" in {origin['function_name']}" if origin["function_name"] else ""
    what = subject(origin)
    yield what[:1].upper() + what[1:] + ("" if origin["signal"] or origin["layer"] else function)
    if origin["file_path"]:
        yield f"{origin['file_path']}:{origin['line']}"
        if origin["code"]:
            yield f"    {origin['code']}"
    yield from _paragraph(origin["reason"])
    if origin["difference"] == "op":
        yield "The counts show the effect only in a later step."
    # A layer's setting says more than the constant that Keras makes of it.
    if origin["cause"] in ("band", "added_layer", "setting") or origin["signal"] == "trained":
        return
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
    return (
        f"{layout(tensor) if tensor['tensor_id'] is not None else ''}  {', '.join(parts)}".strip()
    )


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
    return aligned(
        (_place(r), op_or_result(r), _error(r) or f"differs: {r['difference']}") for r in rows
    )


def _settings(report: DiffReport) -> Iterator[str]:
    rows = [
        [f"layer {row['layer']}" if row["layer"] else "run", setting_change(row)]
        for row in report.changed_settings
    ]
    yield from aligned(rows[:_SETTING_LINES])
    if len(rows) > _SETTING_LINES:
        yield f"and {len(rows) - _SETTING_LINES:,} more, which the query setting_changes lists"


def _layers(report: DiffReport) -> Iterator[str]:
    """From shortly before the origin on. A model's row would only repeat its last layer's."""
    outer = {row["layer_path"].rpartition("/")[0] for row in report.layers}
    rows = [r for r in report.layers if r["layer_path"] not in outer or "/" in r["layer_path"]]
    if not report.origin:
        rows = [row for row in rows if row["status"] in ("added", "removed", "harmless")] or rows
    paths = [row["layer_path"] for row in rows]
    at = report.origin and report.origin["layer_path"]
    first = max(min(paths.index(at) - 2, len(rows) - _LAYER_LINES), 0) if at in paths else 0
    table = [
        [row["layer"], row["layer_class"], layer_status(row)]
        + [number(row[f"{kind}_error"], 2) for kind in _ERRORS]
        for row in rows[first : first + _LAYER_LINES]
    ]
    heads = [f"{k} error" * any(row[3 + n] for row in table) for n, k in enumerate(_ERRORS)]
    yield from aligned([["", "", "", *heads], *table] if any(heads) else table)
    if any(heads) and report.origin:
        yield "The errors are those of the step where the runs first differ."
    if len(rows) > len(table):
        yield f"and {len(rows) - len(table):,} more, which the saved query layer_differences lists"


def _steps(steps: list[Row]) -> Iterator[str]:
    if len(steps) < 2:
        return
    picks = sorted({round(n * (len(steps) - 1) / (_STEPS - 1)) for n in range(_STEPS)})
    shown = [steps[index] for index in picks]
    table = [["step", *(str(row["step"]) for row in shown)]]
    if any(row.get("loss") is not None for row in shown):
        table.append(["baseline's loss", *(number(row["baseline_loss"], 5) for row in shown)])
        table.append(["candidate's loss", *(number(row["loss"], 5) for row in shown)])
    else:
        counts = ("{differing_count}/{compared_count}".format_map(row) for row in shown)
        table.append(["tensors that differ", *counts])
    if any(errors := [row["relative_error"] for row in shown]):
        table.append(["largest relative error", *(number(error, 2) for error in errors)])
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


def _place(row: Row) -> str:
    return f"{file_name(row['file_path'])}:{row['line']}" if row["file_path"] else "library code"
