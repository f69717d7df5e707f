"""The charts of training: of one run, of several, of a layer, and against repeats."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

from tfdbg_sql.analysis.compare.repeats import is_outside
from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.diff import DiffReport, subject
from tfdbg_sql.report.html.charts import Chart, Column, Mark, Series
from tfdbg_sql.report.html.labels import digits
from tfdbg_sql.report.html.layer_map import MEASURES, layer_state
from tfdbg_sql.report.words import number, number_state, steps_in_words

MOST_CHARTS = 6
MOST_RUNS = 8  # The style sheet has so many colours for them.
_FEW_POINTS = 40
_RATES_APART = 5  # Beyond this ratio, a linear axis flattens the smaller schedule.
_SPLITS = {"train": "training", "validation": "validation"}


def names(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(row["name"] for row in rows))


def training(rows: Sequence[Row], marks: Sequence[Row]) -> Iterator[Chart]:
    """From the rows of `scalar_curves` and `training_marks`. Marks are numbered from 1."""
    at_step: dict[int, list[tuple[int, Row]]] = {}
    for count, mark in enumerate(marks, 1):
        if mark["is_training_step"]:
            at_step.setdefault(mark["step"], []).append((count, mark))
    for name in names(rows)[:MOST_CHARTS]:
        own = [row for row in rows if row["name"] == name]
        chart = _of_scalar(name)
        chart.columns = _columns(own)
        chart.reach = min(row["step"] for row in rows), max(row["last_step"] for row in rows)
        for split, curve in _by_split(own):
            if any(row["low"] != row["high"] for row in curve):
                highs, lows = ([row[end] for row in curve] for end in ("high", "low"))
                chart.series.append(Series("band", split, _middles(curve), highs, lows))
            chart.series += _line(curve, split)
        if any(row["split"] == "validation" for row in own):
            chart.legend = [(split, _SPLITS[split]) for split, _ in _by_split(own)]
        for step, here in at_step.items():
            label, title = ",".join(str(n) for n, _ in here), ", ".join(m["rule"] for _, m in here)
            chart.marks.append(Mark(step, label, here[0][1]["severity"], f"step {step}: {title}"))
        yield chart


def scalars_of(runs: Mapping[str, Sequence[Row]]) -> dict[str, tuple[str, str]]:
    """The name and split of each curve that any of them has, by its caption."""
    rows = [row for of_run in runs.values() for row in of_run]
    present = {(row["name"], row["split"]) for row in rows}
    keys = ((name, split) for name in names(rows) for split in _SPLITS if (name, split) in present)
    return {name + " in validation" * (split != "train"): (name, split) for name, split in keys}


def overlaid(runs: Mapping[str, Sequence[Row]]) -> Iterator[Chart]:
    """A chart for each scalar and split, with a colour for each run."""
    for caption, (name, split) in list(scalars_of(runs).items())[:MOST_CHARTS]:
        chart, peaks = _of_scalar(caption), []
        for count, (run, of_run) in enumerate(runs.items()):
            curve = [row for row in of_run if (row["name"], row["split"]) == (name, split)]
            if peak := max((row["value"] or 0 for row in curve), default=0):
                peaks.append(peak)
            chart.series += _line(curve, style := f"run{count}")
            for row in [row for row in curve if row["nonfinite_value"] is not None][:1]:
                step, word = row["first_nonfinite_step"], number(row["nonfinite_value"])
                chart.marks.append(Mark(step, word, style, f"{run}: {word} in step {step}"))
        if name.startswith("learning_rate") and peaks:
            chart.is_logarithmic = max(peaks) > _RATES_APART * min(peaks)
        yield chart


def of_layer(rows: Sequence[Row], step: int | None, link: Callable[[Row], str]) -> Iterator[Chart]:
    """From the rows of `layer_health`. Steps that were not traced take no room."""
    for key, caption in MEASURES.items():
        if any(row[key] is not None for row in rows):
            values = [row[key] for row in rows]
            chart = Chart(caption, labels=[f"{row['step']:,}" for row in rows])
            chart.series = _dotted(range(len(rows)), values, "train")
            for at, row in enumerate(rows):
                title = f"{steps_in_words(row)}: {number(row[key]) or 'not recorded'}"
                state = layer_state(row).state if key == "output_size" else number_state(row[key])
                is_chosen = step is not None and row["step"] <= step <= row["last_step"]
                chart.columns.append(Column(at, at, title, state or None, link(row), is_chosen))
            yield chart


def of_comparison(report: DiffReport) -> Iterator[Chart]:
    """The loss of both runs; or it, and what leaves its band, against the repeats."""
    losses = [r for r in report.model_steps if r["split"] == "train" and r["loss"] is not None]
    if len(losses) > 1 and not report.bands:
        chart = Chart("loss", legend=[("run0", "baseline"), ("run1", "candidate")])
        for key, style in ("baseline_loss", "run0"), ("loss", "run1"):
            chart.series += _dotted([r["step"] for r in losses], [r[key] for r in losses], style)
        for side, row, word in failed_losses(losses):
            title = f"{side}: {word} in step {row['step']}"
            chart.marks.append(Mark(row["step"], word, f"run{int(side == 'candidate')}", title))
        yield chart
    outside = [band for band in report.bands if is_outside(band)][:1]
    shown = [*outside, *(band for band in report.bands if band["signal_name"] == "loss")]
    for signal in dict.fromkeys(map(_signal, shown)):
        yield _against_repeats([band for band in report.bands if _signal(band) == signal])


def failed_losses(model_steps: Sequence[Row]) -> Iterator[tuple[str, Row, str]]:
    """Each side whose loss is ever NaN or infinite, with the first such row and that value."""
    for side, key in ("baseline", "baseline_loss"), ("candidate", "loss"):
        if failed := [row for row in model_steps if number_state(row[key])]:
            first = min(failed, key=lambda row: (row["step"], row["split"] != "train"))
            yield side, first, number(first[key])


def _of_scalar(name: str) -> Chart:
    """A schedule is known by its shape, even if it decays to nothing."""
    return Chart(name, wide_range=math.inf) if name.startswith("learning_rate") else Chart(name)


def _signal(band: Row) -> tuple[object, ...]:
    return band["signal"], band["signal_name"], band["split"], band["layer_path"]


def _against_repeats(bands: list[Row]) -> Chart:
    legend = [("allowed", "what the repeats allow"), ("run0", "their mean"), ("run1", "candidate")]
    legend += [("outside", "outside")] * any(map(is_outside, bands))
    chart = Chart(subject(bands[0]).removeprefix("the "), legend=legend, wide_range=10)
    xs = [x for band in bands for x in (band["first_step"] - 0.5, band["last_step"] + 0.5)]

    def level(key: str) -> list[float | None]:
        return [band[key] for band in bands for _ in range(2)]

    chart.series = [Series("band", "run0", xs, level("high"), level("low"))]
    chart.series += [Series("line", "run0", xs, level("usual"))]
    chart.series += [Series("line", "run1", xs, level("value"))]
    for band in bands:
        when = steps_in_words(band | {"step": band["first_step"]})
        allowed = f", of {number(band['low'])} to {number(band['high'])}" * bool(band["high"])
        title = f"{when}: {number(band['value'])}{allowed}"
        state = "outside" if is_outside(band) else None
        chart.columns.append(Column(band["first_step"], band["last_step"], title, state))
        if number_state(band["value"]) and not chart.marks:
            chart.marks.append(Mark(band["first_step"], number(band["value"]), "run1", title))
    return chart


def _by_split(rows: Sequence[Row]) -> list[tuple[str, list[Row]]]:
    return [(split, list(group)) for split, group in groupby(rows, lambda row: row["split"])]


def _middles(rows: Sequence[Row]) -> list[float]:
    return [(row["step"] + row["last_step"]) / 2 for row in rows]


def _line(rows: Sequence[Row], style: str) -> list[Series]:
    return _dotted(_middles(rows), [row["value"] for row in rows], style)


def _dotted(xs: Sequence[float], ys: Sequence[float | None], style: str) -> list[Series]:
    """A line, with dots where it has few points: a single one would not show."""
    is_sparse = len(ys) <= _FEW_POINTS or sum(not number_state(y) for y in ys if y is not None) < 3
    dots = [Series("dots", style, xs, ys)] if is_sparse else []
    return [Series("line", style, xs, ys), *dots]


def _columns(rows: Sequence[Row]) -> list[Column]:
    shown = min(digits(row["value"] for row in rows), 7)
    columns = []
    for row in rows:
        bad, where = row["nonfinite_value"], " in validation" * (row["split"] == "validation")
        title = f"{steps_in_words(row)}: {number(row['value'] if bad is None else bad, shown)}"
        first = row["step"] if bad is None else row["first_nonfinite_step"]
        columns.append(Column(first, row["last_step"], title + where, number_state(bad) or None))
    return columns
