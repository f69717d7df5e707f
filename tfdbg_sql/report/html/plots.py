"""Plots, in per cent of their area, so that they take any width and keep their type size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.words import group_health, number

_SHARES = {
    "neg_count": "negative",
    "zero_count": "zero",
    "pos_count": "positive",
    "neg_inf_count": "inf",
    "pos_inf_count": "inf",
    "nan_count": "nan",
}
_SHARE_TICKS = ((0.0, "100%"), (50.0, "50%"), (100.0, "0%"))
_WIDE_RANGE = 1e4  # Beyond this ratio, a linear axis shows only the largest values.
_MOST_COLUMNS = 120
_X_CHARACTERS = 42  # What fits under a plot on a phone.

Tick = tuple[float, str]


@dataclass
class Column:
    label: str
    title: str
    state: str | None = None  # For the strip of health under the plot.
    tensor_id: int | None = None
    is_chosen: bool = False
    bars: list[tuple[str, float, float]] = field(default_factory=list)  # Class, top and height.
    dot: float | None = None


@dataclass
class Plot:
    caption: str
    columns: list[Column]
    y_ticks: Sequence[Tick] = ()
    legend: Sequence[tuple[str, str]] = ()

    @property
    def width(self) -> float:
        """The width of one column."""
        return 100 / len(self.columns)

    @property
    def x_ticks(self) -> list[Tick]:
        room = 100 * (max(len(column.label) for column in self.columns) + 2) / _X_CHARACTERS
        ticks: list[Tick] = []
        for at, column in enumerate(self.columns):
            x, is_new = (at + 0.5) * self.width, column.label != self.columns[at - 1].label
            if not ticks or (is_new and x - ticks[-1][0] >= room):
                ticks.append((x, column.label))
        return ticks

    @property
    def lines(self) -> list[str]:
        """The lines through the dots. A column without a dot breaks the line."""
        stretches = groupby(enumerate(self.columns), lambda pair: pair[1].dot is not None)
        return [
            " ".join(f"{(at + 0.5) * self.width:.2f},{column.dot:.2f}" for at, column in stretch)
            for has_dots, stretch in stretches
            if has_dots
        ]


def history(rows: Sequence[Row], along: str) -> Plot:
    """Plot rows of `tensor_history`: their values if the mode has any, or else their signs."""
    plot = Plot("Health", [_history_column(row, along) for row in rows])
    if any(row["max_value"] is not None for row in rows):
        _add_ranges(plot, rows)
    elif any(row["pos_count"] is not None for row in rows):
        _add_shares(plot, rows)
    return plot


def _history_column(row: Row, along: str) -> Column:
    when = f"{along} {row[along]}"
    if along == "step" and row["last_step"] != row["step"]:
        when = f"steps {row['step']} to {row['last_step']}"
    elif along == "step" and row["iteration"]:
        when += f", iteration {row['iteration']}"
    health = group_health(row)
    ends = dict.fromkeys(number(row[key]) for key in ("min_value", "max_value"))
    title = ", ".join(filter(None, [f"{when}: {health.words}", " to ".join(ends)]))
    return Column(str(row[along]), title, health.state, row["tensor_id"], row["is_chosen"])


def _add_ranges(plot: Plot, rows: Sequence[Row]) -> None:
    ranges = [(r["min_value"], r["max_value"]) for r in rows if r["max_value"] is not None]
    y, plot.y_ticks, remark = _axis(ranges)
    is_scalar = all(low == high for low, high in ranges)
    plot.caption = ("Value" if is_scalar else "Mean and range of the finite elements") + remark
    for column, row in zip(plot.columns, rows, strict=True):
        if row["max_value"] is not None:
            top, bottom = y(row["max_value"]), y(row["min_value"])
            column.bars = [("range", top, bottom - top)]
            if row["mean"] is not None and math.isfinite(row["mean"]):
                column.dot = min(max(y(row["mean"]), top), bottom)


def _add_shares(plot: Plot, rows: Sequence[Row]) -> None:
    plot.caption, plot.y_ticks = "Share of the elements", _SHARE_TICKS
    plot.legend = [(s, s) for s in ("negative", "zero", "positive")] + [
        ("inf", "Inf"),
        ("nan", "NaN"),
    ]
    for column, row in zip(plot.columns, rows, strict=True):
        top = 100.0
        for key, state in _SHARES.items():
            if row[key] and row["element_count"]:
                height = 100 * row[key] / row["element_count"]
                top -= height
                column.bars.append((state, top, height))
                column.title += f", {row[key]:,} {key.removesuffix('_count').replace('_', ' ')}"


def histogram(edges: Sequence[float], counts: Sequence[int]) -> Plot:
    tallest = max(counts)
    columns = []
    for (low, high), count in zip(pairwise(edges), counts, strict=True):
        height = max(100 * count / tallest, 1.5) if count else 0  # A lone outlier must show.
        title = f"{number(low)} to {number(high)}: {count:,}"
        bars = [("positive", 100 - height, height)]
        columns.append(Column(number(low / 2 + high / 2, 3), title, bars=bars))
    return Plot("Finite elements", columns, [(0, f"{tallest:,}"), (100, "0")])


def errors(steps: Sequence[Row]) -> list[Plot]:
    """Plot a course of `error_by_step`, or a model's. A column of several shows the worst."""
    size = math.ceil(len(steps) / _MOST_COLUMNS)
    spans = [steps[at : at + size] for at in range(0, len(steps), size)]
    shares = Plot("Tensors that differ", [], _SHARE_TICKS)
    for span in spans:
        row = max(span, key=lambda row: row["differing_count"] / max(row["compared_count"], 1))
        height = 100 * row["differing_count"] / max(row["compared_count"], 1)
        height = max(height, 1.5) if height else 0
        title = "step {step}: {differing_count:,} of {compared_count:,} differ".format_map(row)
        bars = [("differs", 100 - height, height)]
        shares.columns.append(Column(str(span[0]["step"]), title, bars=bars))
    worst = [max((row["relative_error"] or 0.0) for row in span) for span in spans]
    ranges = [(error, error) for error in worst if 0 < error < math.inf]
    if not ranges:
        return [shares]
    y, ticks, remark = _axis([(0.0, error) for _, error in ranges])
    which = "largest" if "split" in steps[0] else "median"
    sizes = Plot(f"A lower bound on their {which} relative error{remark}", [], ticks)
    for column, error in zip(shares.columns, worst, strict=True):
        dot = y(error) if 0 < error < math.inf else None
        sizes.columns.append(Column(column.label, f"step {column.label}: {number(error)}", dot=dot))
    return [shares, sizes]


def _axis(
    ranges: Sequence[tuple[float, float]],
) -> tuple[Callable[[float], float], list[Tick], str]:
    """A function from a value to its height, the ticks, and a remark for the caption."""
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    sizes = [size for ends in ranges if (size := max(map(abs, ends)))] or [1.0]
    is_wide = max(sizes) / _WIDE_RANGE > min(sizes)
    # In units of the smallest size or the largest, so that nothing overflows.
    unit = 10 ** max(math.floor(math.log10(min(sizes))), -300) if is_wide else max(sizes)

    def stretch(value: float) -> float:
        if not is_wide:
            return value / unit
        return math.copysign(math.log10(abs(value) / 2 + unit / 2) - math.log10(unit / 2), value)

    def y(value: float) -> float:
        if stretch(high) == stretch(low):
            return 50.0
        return 96 - 92 * (stretch(value) - stretch(low)) / (stretch(high) - stretch(low))

    if is_wide:
        powers = range(math.floor(math.log10(max(sizes))), round(math.log10(unit)) - 1, -1)
        marks = [0.0, *(sign * 10.0**power for power in powers for sign in (1, -1))]
    else:
        marks = _round_numbers(low, high)
    ticks: list[Tick] = []
    for mark in marks:
        if low <= mark <= high and all(abs(y(mark) - at) > 15 for at, _ in ticks):
            ticks.append((y(mark), number(mark, 6)))
    return y, ticks or [(y(high), number(high))], " (logarithmic)" if is_wide else ""


def _round_numbers(low: float, high: float) -> list[float]:
    rough = high / 5 - low / 5
    if rough < 1e-300:
        return []
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
