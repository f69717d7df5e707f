"""Any numbers can be drawn, and any text highlighted."""

import re
from html import unescape
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tfdbg_sql.report.html import charts, labels, plots
from tfdbg_sql.report.html.highlight import highlight
from tfdbg_sql.report.html.model_graph import model_graph
from tfdbg_sql.report.words import group_health, number
from tfdbg_sql.web.pages.values import describe_values

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
finite = st.floats(allow_nan=False, allow_infinity=False)
SCOPES = "model", "block_1", "block_2", "attention", "MatMul", "gradient_tape"


def counts(total, checked, bad, nans):
    keys = "tensor_count", "checked_count", "nonfinite_count", "nan_tensor_count"
    return dict(zip(keys, (total, checked, bad, nans), strict=True))


@quick
@given(st.lists(st.text("ab #'\"<&\\\n\r\t\x0c\ufeff\u2028"), max_size=6))
def test_highlighting_keeps_each_line_and_its_text(lines):
    shown = [re.sub(r'<span class="\w+">|</span>', "", str(line)) for line in highlight(lines)]
    assert "<" not in "".join(shown)
    assert list(map(unescape, shown)) == [re.sub("[\r\n]", " ", line) for line in lines]


@settings(quick, max_examples=25)
@given(st.lists(finite, min_size=1, max_size=5))
@example([0.001000000047, 0.00100000005])
@example([1001.25, 1001.5, 1002.0])
@example([-1e308, 0.0, 5e-324, 1e308])
def test_a_chart_keeps_any_values_inside_and_in_order(values):
    same = counts(1, 1, 0, 0) | {"step": 0, "last_step": 0, "iteration": 0, "is_chosen": False}
    same |= dict.fromkeys(f"{k}_count" for k in ("neg", "zero", "pos", "neg_inf", "pos_inf", "nan"))
    rows = [same | {"min_value": v, "max_value": v, "mean": v} for v in sorted(values)]
    svg = ElementTree.fromstring(charts.draw(plots.history(rows, "step", str)).svg)
    dots = svg.find(".//*[@class='dots train']/path").get("d")
    heights = [float(y) for y in re.findall(r"M \S+ (\S+)", dots)]
    assert (len(heights), heights) == (len(values), sorted(heights, reverse=True))
    assert heights[-1] >= charts.TOP - 0.01 and heights[0] <= charts.BOTTOM + 0.01
    ticks = [text.text for text in svg.iterfind(".//*[@class='up']//text")]
    assert 0 < len(ticks) == len(set(ticks))


@quick
@given(st.lists(st.floats(), max_size=6))
def test_numbers_that_differ_read_differently(values):
    distinct = {value + 0.0 for value in values if value == value}
    assert len({number(value, labels.digits(distinct)) for value in distinct}) == len(distinct)


@quick
@given(st.sets(st.lists(st.sampled_from(SCOPES), min_size=1, max_size=6).map("/".join)))
def test_names_that_differ_read_differently(names):
    shown = labels.short_names(names, 20)
    assert len(set(shown.values())) == len(names)
    assert all(label.endswith(name.split("/")[-1]) for name, label in shown.items())
    assert len(set(labels.file_labels(names).values())) == len(names)


def test_a_name_keeps_its_block_and_a_file_the_folder_that_tells_it_apart():
    name = "functional/block_1/attention/query/einsum/Einsum"
    assert labels.short_names([name], 26)[name] == "…/block_1/…/einsum/Einsum"
    paths = "/a/encoder/model.py", "/a/decoder/model.py", "/a/train.py"
    assert [*labels.file_labels(paths).values()] == [*(p[3:] for p in paths)]


def test_a_flat_model_folds_by_the_names_of_its_blocks():
    names = ["stem", *(f"block_{n}_{part}" for n in range(1, 22) for part in ("conv", "bn"))]
    rows = [{"layer": "net", "layer_path": "net", "layer_class": "Functional"}]
    rows += [{"layer": n, "layer_path": f"net/{n}", "layer_class": "Conv2D"} for n in names]
    edges = [
        {"source_path": f"net/{a}", "layer_path": f"net/{b}", "source_join": 0, "taker_join": 0}
        for a, b in pairwise(names)
    ]
    graph = model_graph(
        rows, {"edges": edges, "health": [], "idle": []}, ["net/block_2_bn"], [], []
    )
    shown = [node.name for node in graph.nodes]
    assert shown[:5] == ["stem", "block_1", "block_2_conv", "block_2_bn", "block_3"]
    assert [(a.name, b.name) for a, b in graph.layout.arrows] == list(pairwise(shown))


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
