"""Any numbers can be drawn, and any text highlighted."""

import re
from html import unescape

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tfdbg_sql.report.html import plots
from tfdbg_sql.report.html.highlight import highlight
from tfdbg_sql.report.words import group_health
from tfdbg_sql.web.pages.values import describe_values

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
finite = st.floats(allow_nan=False, allow_infinity=False)


def counts(total, checked, bad, nans):
    keys = "tensor_count", "checked_count", "nonfinite_count", "nan_tensor_count"
    return dict(zip(keys, (total, checked, bad, nans), strict=True))


@quick
@given(st.lists(st.text("ab #'\"<&\\\n\r\t\x0c\ufeff\u2028"), max_size=6))
def test_highlighting_keeps_each_line_and_its_text(lines):
    shown = [re.sub(r'<span class="\w+">|</span>', "", str(line)) for line in highlight(lines)]
    assert "<" not in "".join(shown)
    assert list(map(unescape, shown)) == [re.sub("[\r\n]", " ", line) for line in lines]


@quick
@given(st.lists(finite, min_size=1, max_size=5))
def test_a_plot_keeps_any_values_inside_and_in_order(values):
    same = counts(1, 1, 0, 0) | {"step": 0, "last_step": 0, "iteration": 0, "tensor_id": 1}
    rows = [
        same | {"min_value": value, "max_value": value, "mean": value, "is_chosen": False}
        for value in sorted(values)
    ]
    plot = plots.history(rows, "step")
    heights = [column.dot for column in plot.columns]
    assert heights == sorted(heights, reverse=True)
    assert all(0 <= y <= 100 for y in heights + [y for y, _ in plot.y_ticks])


@quick
@given(st.lists(st.floats(), min_size=2, max_size=30))
def test_every_element_is_in_the_histogram_or_counted_as_bad(elements):
    values = describe_values(np.array([*elements, 1e308, -1e308][: len(elements) + 1]), None)
    if values["histogram"]:
        assert sum(values["histogram"]["counts"]) + values["bad_count"] == len(elements) + 1
    else:
        assert values["bad_count"] == len(elements)


def test_the_window_opens_on_the_first_bad_element():
    array = np.zeros((3, 20, 25), np.float16)
    array[2, 1, 23] = np.inf
    window = describe_values(array, None)["window"]
    [row] = [row for row in window["rows"] if np.inf in row["elements"]]
    assert (row["indices"], window["first_column"] + row["elements"].index(np.inf)) == ([2, 1], 23)


def test_what_was_not_checked_is_not_called_finite():
    assert group_health(counts(4, 0, 0, None)).words == "not recorded"
    assert group_health(counts(4, 3, 0, 0)).words == "3 finite, 1 unknown"
    assert group_health(counts(4, 4, 2, None)).words == "NaN or Inf in 2 of 4"
    assert group_health(counts(4, 4, 2, 0), counts(1, 0, 0, None)).words == "Inf in 2 of 5"
