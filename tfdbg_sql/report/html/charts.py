"""Charts as SVG. Matplotlib scales and draws them, and the style sheet gives them their colours."""

import io
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal
from xml.etree import ElementTree

from markupsafe import Markup

from tfdbg_sql.report.html.labels import digits
from tfdbg_sql.report.words import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

WIDTH, HEIGHT = 440, 196
LEFT, RIGHT, TOP, BOTTOM = 54, 428, 18, 162
_LARGEST = 1e300  # Matplotlib's own arithmetic must not overflow.
_SETTINGS = {"svg.fonttype": "none", "path.simplify": False, "text.parse_math": False}
_drawing = threading.Lock()  # Matplotlib's settings are global.

Values = Sequence[float | None]


@dataclass(frozen=True)
class Series:
    """A band, a stick and a bar reach from `lows` to `ys`. Bars stand side by side from 0."""

    kind: Literal["line", "dots", "band", "sticks", "bars"]
    style: str  # Classes of the style sheet.
    xs: Sequence[float]
    ys: Values
    lows: Values = ()


@dataclass(frozen=True)
class Column:
    """A stretch of the x axis, which says what it holds when it is pointed at."""

    first: float
    last: float
    title: str
    state: str | None = None  # For the strip of health under the chart.
    link: str | None = None
    is_chosen: bool = False


@dataclass(frozen=True)
class Mark:
    x: float
    label: str
    style: str
    title: str


@dataclass
class Chart:
    caption: str
    along: str | None = "step"
    series: list[Series] = field(default_factory=list)
    columns: list[Column] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    legend: Sequence[tuple[str, str]] = ()
    labels: Sequence[str] = ()  # Of x = 0, 1 and so on, if those are not the numbers to show.
    reach: Sequence[float] = ()  # Further places that the x axis must have.
    is_percent: bool = False
    wide_range: float = 1e3  # Beyond this ratio of its sizes, the scale is logarithmic.
    is_logarithmic: bool = False  # Whatever that ratio.


@dataclass(frozen=True)
class Drawing:
    svg: Markup
    span: tuple[float, float]
    is_logarithmic: bool

    def across(self, x: float) -> float:
        low, high = self.span
        return round(LEFT + (RIGHT - LEFT) * (x - low) / (high - low), 2)


def draw(chart: Chart) -> Drawing:
    import matplotlib
    import numpy as np
    from matplotlib.figure import Figure

    xs = [x for series in chart.series for x in series.xs] + [mark.x for mark in chart.marks]
    xs += chart.reach
    xs += [x for column in chart.columns for x in (column.first, column.last)]
    span = min(xs, default=0) - 0.5, max(xs, default=0) + 0.5
    # A notebook's own style is not ours.
    plain: Any = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
    text = io.StringIO()
    with _drawing, matplotlib.rc_context(plain | _SETTINGS), np.errstate(all="ignore"):
        figure = Figure((WIDTH / 72, HEIGHT / 72), frameon=False)
        size = (RIGHT - LEFT) / WIDTH, (BOTTOM - TOP) / HEIGHT
        axes = figure.add_axes((LEFT / WIDTH, 1 - BOTTOM / HEIGHT, *size), frame_on=False)
        _lay_across(axes, chart, span)
        _lay_up(axes, chart)
        for series in chart.series:
            _add(axes, series)
        figure.savefig(text, format="svg")
    return Drawing(_bare(text.getvalue()), span, axes.get_yscale() != "linear")


def _lay_across(axes: "Axes", chart: Chart, span: tuple[float, float]) -> None:
    from matplotlib.ticker import MaxNLocator

    longest = max(map(len, chart.labels or [f"{span[1]:,.0f}"]))
    locator = MaxNLocator(min(42 // (longest + 2), 7), steps=[1, 2, 5, 10], integer=True)
    xs = [int(x) for x in locator.tick_values(*span) if span[0] < x < span[1] and x.is_integer()]
    axes.set_xlim(span)
    axes.set_xticks(xs, [chart.labels[x] if chart.labels else f"{x:,}" for x in xs])
    axes.tick_params("x", bottom=False, pad=17)
    axes.xaxis.set_gid(".across")


def _lay_up(axes: "Axes", chart: Chart) -> None:
    from matplotlib.ticker import LogLocator, MaxNLocator

    values = [y for s in chart.series for y in _finite([*s.ys, *s.lows]) if not math.isnan(y)]
    low, high = (0.0, 100.0) if chart.is_percent else (min(values or [0]), max(values or [0]))
    sizes = _sizes(chart)
    # A curve that passes through zero is not wide for that.
    if sizes and (chart.is_logarithmic or sizes[-1] / chart.wide_range > sizes[len(sizes) // 10]):
        largest = max(-low, high)
        least = max(
            low if low > 0 else sizes[0 if low == 0 else len(sizes) // 10], largest * 1e-200
        )
        powers = LogLocator(numticks=5 if low >= 0 else 3).tick_values(least, largest)
        ticks = [y for y in (*powers, *(-y for y in powers), 0.0) if y == 0 or abs(y) >= least]
        axes.set_yscale("symlog", linthresh=least, linscale=math.log10(largest / least) / 8)
    elif high - low > 1e-7 * max(-low, high, 1e-270):  # Less is below what float32 tells apart.
        ticks = list(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))
        low, high = min(ticks[0], low), max(ticks[-1], high)
    else:
        ticks, (low, high) = [high], (high - (abs(high) or 1), high + (abs(high) or 1))
    ticks = [float(y) for y in ticks if low <= y <= high] or [low, high]
    shown = digits(ticks)
    axes.set_ylim(low, high)
    axes.set_yticks(ticks, [number(y, shown) + "%" * chart.is_percent for y in ticks])
    axes.minorticks_off()
    axes.tick_params("y", left=False)
    axes.grid(axis="y", clip_on=False)
    axes.set_axisbelow(True)
    axes.yaxis.set_gid(".up")


def _sizes(chart: Chart) -> list[float]:
    """Those of its ranges, or else of its lines and bands, sorted and without zeros."""
    ranges = [series for series in chart.series if series.kind == "sticks"]
    curves = ranges or [series for series in chart.series if series.kind in ("line", "band")]
    ends = (zip(_finite(s.ys), _finite(s.lows or s.ys), strict=True) for s in curves)
    return sorted(size for each in ends for pair in each if (size := max(map(abs, pair))) > 0)


def _add(axes: "Axes", series: Series) -> None:
    xs, ys, lows = series.xs, _finite(series.ys), _finite(series.lows or series.ys)
    look: dict[str, Any] = {"gid": f".{series.kind} {series.style}", "clip_on": False}
    if series.kind == "line":
        axes.plot(xs, ys, **look)
    elif series.kind == "band":
        axes.fill_between(xs, lows, ys, **look)
    elif series.kind == "bars":
        axes.stairs(ys, [x - 0.5 for x in range(len(ys) + 1)], baseline=lows, fill=True, **look)
    else:  # A dot is a stick without length, which keeps its size at any width of the page.
        ends = [y for pair in zip(lows, ys, strict=True) for y in (*pair, math.nan)]
        axes.plot([x for x in xs for _ in range(3)], ends, **look)


def _finite(values: Values) -> list[float]:
    """With NaN, which leaves a gap, for what cannot be drawn."""
    return [
        math.nan if y is None or not math.isfinite(y) else min(max(y, -_LARGEST), _LARGEST)
        for y in values
    ]


def _bare(svg: str) -> Markup:
    """The axes without Matplotlib's styles and ids. One that begins with a dot becomes a class."""
    [axes] = ElementTree.fromstring(svg).iterfind(".//*[@id='axes_1']")
    for element in axes.iter():
        element.tag, element.tail = element.tag.rpartition("}")[2], None
        given = element.attrib
        element.attrib = {key: given[key] for key in ("d", "x", "y") if key in given}
        if given.get("id", "").startswith("."):
            element.set("class", given["id"][1:])
    return Markup(ElementTree.tostring(axes, "unicode"))
