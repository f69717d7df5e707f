"""The charts of tensors: their history, their elements, and their error against another run."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.html.charts import Chart, Column, Series
from tfdbg_sql.report.html.labels import capped_error, digits
from tfdbg_sql.report.words import group_health, number, steps_in_words

_SHARES = {
    "neg_count": "negative",
    "zero_count": "zero",
    "pos_count": "positive",
    "neg_inf_count": "inf",
    "pos_inf_count": "inf",
    "nan_count": "nan",
}
_MOST_COLUMNS = 120
_LEAST_HEIGHT = 0.015  # A lone outlier must show.


def history(rows: Sequence[Row], along: str, link: Callable[[Row], str], within: str = "") -> Chart:
    """Of rows of `tensor_history`: their values if the mode has any, or else their signs."""
    chart = Chart("Health", along + within, labels=[str(row[along]) for row in rows])
    shown = max(digits(row[end] for row in rows) for end in ("min_value", "max_value"))
    for at, row in enumerate(rows):
        when = f"{along} {row[along]}" if along != "step" else steps_in_words(row)
        if along == "step" and row["iteration"] and row["step"] == row["last_step"]:
            when += f", iteration {row['iteration']}"
        health = group_health(row)
        ends = dict.fromkeys(number(row[key], shown) for key in ("min_value", "max_value"))
        counts = [f"{row[k]:,} {k[:-6].replace('_', ' ')}" for k in _SHARES if row[k]]
        details = counts if row["max_value"] is None else [" to ".join(ends)]
        title = ", ".join([f"{when}: {health.words}", *details])
        chart.columns.append(Column(at, at, title, health.state, link(row), row["is_chosen"]))
    if any(row["max_value"] is not None for row in rows):
        _add_ranges(chart, rows)
    elif any(row["pos_count"] is not None for row in rows):
        _add_shares(chart, rows)
    return chart


def _add_ranges(chart: Chart, rows: Sequence[Row]) -> None:
    xs = range(len(rows))
    lows, means, highs = ([row[key] for row in rows] for key in ("min_value", "mean", "max_value"))
    if lows == highs:
        chart.caption, means = "Value", highs
    else:
        chart.caption = "Mean and range of the finite elements"
        chart.series.append(Series("sticks", "train", xs, highs, lows))
    chart.series += [Series("line", "train", xs, means), Series("dots", "train", xs, means)]


def _add_shares(chart: Chart, rows: Sequence[Row]) -> None:
    chart.caption, chart.is_percent = "Share of the elements", True
    chart.legend = [(state, state) for state in ("negative", "zero", "positive")]
    chart.legend += [("inf", "Inf"), ("nan", "NaN")]
    lows = [0.0] * len(rows)
    for key, state in _SHARES.items():
        shares = (100 * (row[key] or 0) / (row["element_count"] or 1) for row in rows)
        highs = [low + share for low, share in zip(lows, shares, strict=True)]
        chart.series.append(Series("bars", state, range(len(rows)), highs, lows))
        lows = highs


def histogram(edges: Sequence[float], counts: Sequence[int]) -> Chart:
    middles = [low / 2 + high / 2 for low, high in pairwise(edges)]
    shown = digits(edges, 3)
    chart = Chart("Finite elements", None, labels=[number(x, shown) for x in middles])
    chart.series.append(_bars(counts, max(counts), "positive"))
    for at, (low, high) in enumerate(pairwise(edges)):
        title = f"{number(low, shown)} to {number(high, shown)}: {counts[at]:,}"
        chart.columns.append(Column(at, at, title))
    return chart


def errors(steps: Sequence[Row]) -> Iterator[Chart]:
    """Of a course of `error_by_step`, or a model's. A column of several shows the worst."""

    def share(row: Row) -> float:
        return float(100 * row["differing_count"] / max(row["compared_count"], 1))

    size = math.ceil(len(steps) / _MOST_COLUMNS)
    spans = [steps[at : at + size] for at in range(0, len(steps), size)]
    labels, xs = [str(span[0]["step"]) for span in spans], range(len(spans))
    most = [max(span, key=share) for span in spans]
    words = "step {step}: {differing_count:,} of {compared_count:,} differ"
    columns = [Column(at, at, words.format_map(row)) for at, row in enumerate(most)]
    bars = [_bars(list(map(share, most)), 100, "differs")]
    yield Chart("Tensors that differ", "step", bars, columns, labels=labels, is_percent=True)
    worst = [max((row["relative_error"] or 0.0) for row in span) for span in spans]
    if any(0 < error < math.inf for error in worst):
        is_capped = "split" in steps[0]
        which = "largest relative error, capped at 1," if is_capped else "median relative error"
        chart = Chart(f"A lower bound on their {which}", labels=labels)
        texts = list(map(capped_error if is_capped else number, worst))
        chart.series = [Series("line", "train", xs, worst), Series("dots", "train", xs, worst)]
        chart.columns = [Column(at, at, f"step {labels[at]}: {texts[at]}") for at in xs]
        yield chart


def _bars(heights: Sequence[float], full: float, style: str) -> Series:
    highs = [height and max(height, _LEAST_HEIGHT * full) for height in heights]
    return Series("bars", style, range(len(highs)), highs, [0.0] * len(highs))
