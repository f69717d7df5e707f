"""What the pages hold, against the `tensors` view and against what the programs did."""

import json
import re
from collections import Counter
from html import escape, unescape

import pytest

from tests import commands
from tests.web.serving import AWKWARD, serving
from tfdbg_sql import Warehouse

pytestmark = pytest.mark.slow


def tensors_of(site, run, where="true"):
    sql = f"FROM tensors WHERE run = $run AND {where} ORDER BY wall_time, tensor_id"
    return site.warehouse.sql(sql, {"run": run}).dicts()


@pytest.mark.parametrize("run", ["log_of_zero_no_tensor", "log_of_zero_curt"])
def test_every_page_shows_what_the_mode_recorded(site, run):
    last = tensors_of(site, run)[-1]
    pages = [site.page(path, run=run) for path in ("/run", "/tensors", "/executions", "/source")]
    pages.append(site.page("/tensor", run=run, id=last["tensor_id"]))
    for page in pages:
        shown = re.sub(r"<code>.*?</code>", "", page)
        assert not re.search(r"\bNone\b", shown)
        if run == "log_of_zero_no_tensor":
            assert not re.search(r'class="(health |node |bar )?finite', page)
    assert ("NaN or Inf" in pages[1] + pages[3]) or run != "log_of_zero_curt"


def test_a_run_without_tensors_is_not_called_clean(warehouse, dumps, tmp_path):
    [metadata] = (dumps / "log_of_zero").glob("*.metadata")
    (tmp_path / metadata.name).write_bytes(metadata.read_bytes())
    warehouse.ingest(tmp_path / metadata.name)
    with serving(warehouse) as site:
        assert "cannot tell" in site.page("/run")
        assert "No recorded tensor matches" in site.page("/tensors")
        assert "no file of your own code" in site.page("/source")


def test_list_runs_filters_by_words_and_verdict(site):
    def names(**params):
        return {row["run"] for row in site.json("/", **params)["runs"]["rows"]}

    assert names(search="note=<B>") == {AWKWARD}
    assert names(search="log_of  no_tensor") == {"log_of_zero_no_tensor"}
    assert names(search="log_of", verdict="unknown") == {"log_of_zero_no_tensor"}
    assert names(search="%'") == set()
    assert "<b>" not in site.page("/")
    assert {row["run"] for row in site.warehouse.query("list_runs", top=3)} < names()


def test_list_tensors_pages_reach_every_tensor_once(site):
    expected = [row["tensor_id"] for row in tensors_of(site, "log_of_zero")]
    pages = [site.json("/tensors", run="log_of_zero", page=n)["tensors"] for n in (1, 2, 3, 99)]
    assert [row["tensor_id"] for page in pages[:3] for row in page["rows"]] == expected
    assert pages[3] == pages[2]
    assert (pages[0]["count"], pages[0]["page_count"]) == (len(expected), 3)


def test_tensors_are_found_by_source_text_and_health(site):
    found = site.json("/tensors", run="log_of_zero", search="MATH.log .py:20", nonfinite=1, step=5)
    assert found["tensors"]["rows"][0]["tensor_id"] == site.origin("log_of_zero")["tensor_id"]
    assert {(r["line"], r["step"], r["has_nonfinite"]) for r in found["tensors"]["rows"]} == {
        (20, 5, True)
    }
    [statement] = found["sql"]["page"]
    assert statement.startswith("FROM main.list_tensors(")
    assert len(site.warehouse.sql(statement)) == found["tensors"]["count"]


def test_list_executions_counts_the_tensors_of_each_call(site):
    bad = Counter(t["execution_id"] for t in tensors_of(site, "log_of_zero", "has_nonfinite"))
    rows = site.json("/executions", run="log_of_zero", nonfinite=1)["executions"]["rows"]
    assert {row["execution_id"]: row["nonfinite_count"] for row in rows} == bad
    assert [row["step"] for row in rows] == [5, 6, 7]
    [call] = site.warehouse.query("list_executions", run="log_of_zero", search="train_", step=6)
    assert call["execution_id"] == rows[1]["execution_id"]


def test_the_heat_map_begins_at_the_origin(site):
    heat = site.json("/run", run="log_of_zero", panel="heat_map")["heat_map"]
    first = [row for row in heat["rows"] if row["position"] == 1]
    assert [(r["op_type"], r["nonfinite_count"]) for r in first] == [("Log", 0)] * 5 + [
        ("Log", 1)
    ] * 3
    assert first[5]["tensor_id"] == site.origin("log_of_zero")["tensor_id"]
    counters = site.warehouse.query("step_counters", run="log_of_zero")
    assert (counters.dicts()[0]["function_name"], counters.dicts()[0]["last_step"]) == (
        "train_step",
        7,
    )


def test_the_heat_map_of_eager_code_keeps_its_place_in_links(site):
    page = site.page("/run", run="log_of_zero", function="-", panel="heat_map")
    assert "VarHandleOp" in page
    assert "/run?run=log_of_zero&amp;function=-&amp;format=json" in page


def test_heat_map_spans_add_up(site):
    where = "function_name = 'train_step' AND has_nonfinite AND step BETWEEN 1 AND 6"
    bad = Counter(t["step"] for t in tensors_of(site, "log_of_zero", where))
    cells = site.warehouse.query(
        "heat_map", run="log_of_zero", function="train_step", first_step=1, last_step=6, span=4
    )
    totals = {row["step"]: row["nonfinite_count"] for row in cells if row["position"] == 0}
    assert totals == {1: 0, 5: bad[5] + bad[6]}


def test_source_ops_stand_at_their_lines(site):
    source = site.json("/source", run="log_of_zero")
    assert "tf.math.log" in source["lines"][19]
    [log] = [op for op in source["ops"] if op["op_type"] == "Log"]
    assert (log["line"], log["tensor_count"], log["nonfinite_count"]) == (20, 8, 3)
    assert log["first_nonfinite_step"] == 5
    assert any(op["is_gradient"] and op["line"] == 20 for op in source["ops"])
    assert len(site.warehouse.query("source_ops", run="log_of_zero", file="other.py")) == 0


def test_a_tensor_with_its_tensor_history_and_tensor_neighbours(site):
    run = "log_of_zero_full_tensor"
    tensor_id = site.origin(run)["tensor_id"]
    found = site.json("/tensor", run=run, id=tensor_id)
    assert [row["nonfinite_count"] for row in found["history"]["steps"]] == [0] * 5 + [1] * 3
    assert [row["step"] for row in found["history"]["steps"] if row["is_chosen"]] == [5]
    edges = {(row["depth"], row["op_type"]) for row in found["lineage"]}
    assert found["sql"]["lineage"] == [f"FROM main.tensor_neighbours('{run}', {tensor_id})"]
    assert edges >= {(-2, "AddV2"), (-1, "Softmax"), (1, "Mul"), (2, "Sum")}
    bad = site.warehouse.query("bad_elements", run=run, tensor_id=tensor_id)
    assert [(e["indices"], e["element"]) for e in found["values"]["bad_elements"]] == [
        (row["indices"], "-Infinity") for row in bad
    ]
    assert sum(found["values"]["histogram"]["counts"]) == 24 - len(bad)
    thinned = site.warehouse.query("tensor_history", run=run, tensor_id=tensor_id, points=2)
    assert [(r["step"], r["last_step"], r["nonfinite_count"]) for r in thinned] == [
        (0, 3, 0),
        (4, 7, 3),
    ]


def test_a_gradient_is_shown_at_the_line_of_its_forward_op(site):
    gradient = tensors_of(site, "log_of_zero", "forward_line <> line")[0]
    source = site.json("/tensor", run="log_of_zero", id=gradient["tensor_id"])["source"]
    shown = {row["line"]: row["text"].strip() for row in source["lines"]}
    assert source["file_path"] == gradient["forward_file_path"]
    assert shown[source["line"]] == gradient["forward_code"]


def test_a_tensor_in_a_loop_is_plotted_over_its_iterations(site):
    origin = site.origin("nan_in_while")
    asked = {"run": "nan_in_while", "id": origin["tensor_id"], "panel": "history"}
    rows = site.json("/tensor", **asked)["history"]["iterations"]
    assert [row["iteration"] for row in rows] == list(range(len(rows)))
    assert next(row["iteration"] for row in rows if row["nonfinite_count"]) == origin["iteration"]
    assert f"by iteration of step {origin['step']}" in site.page("/tensor", **asked)


def test_values_of_unusual_types_are_shown(site):
    stored = tensors_of(site, "dtypes_eager", "blob_id IS NOT NULL AND element_count > 1")
    one_each = {row["dtype"]: row for row in reversed(stored)}
    for dtype in "bfloat16", "complex64", "string", "bool", "uint64":
        row = one_each[dtype]
        page = site.page("/tensor", run="dtypes_eager", id=row["tensor_id"], panel="values")
        assert page.count("<td") == row["element_count"], dtype


def test_the_json_of_a_run_holds_the_commands_answers(site):
    found = site.json("/run", run=AWKWARD)
    panels = {"training", "explanation", "heat_map", "findings", "doctor"}
    assert found.keys() == {"run", "sql", *panels}
    assert found["explanation"] == commands.answer(site.warehouse, "explain", AWKWARD)


def test_a_comparison_stands_alone_and_keeps_its_exit_status(site):
    pair = "log_of_zero_no_tensor", "regression_base"
    done = commands.run(site.warehouse, "diff", *pair, "--format", "html")
    assert done.exit_code == 1
    assert "These runs cannot be compared" in done.stdout
    assert not re.search(r"<script|<link|href=|src=|url\(", done.stdout)


@pytest.mark.parametrize(
    ("path", "params", "status", "words"),
    [
        ("/run", {"run": "<i>gone"}, 404, "<i>gone"),
        ("/tensor", {"run": "log_of_zero", "id": 3}, 404, "no tensor 3"),
        ("/tensor", {"run": "log_of_zero"}, 400, "lacks the tensor's id"),
        ("/tensors", {"step": "9" * 30}, 400, "whole number"),
        ("/source", {"run": "log_of_zero", "file": __file__}, 404, "recorded no text"),
        ("/compare", {"rtol": "nan"}, 400, "from 0 up"),
        ("/run", {"panel": "../base"}, 404, "no panel"),
        ("/sql", {"query": "_op_places"}, 404, "saved query"),
        ("/nowhere", {}, 404, "no page"),
    ],
)
def test_a_wrong_address_gets_a_reason(site, path, params, status, words):
    response = site.get(path, **params)
    assert response.status == status
    assert words in unescape(response.text)
    assert escape(words, quote=False) in response.text or "'" in words
    assert words in json.loads(site.get(path, **params, format="json").text)["error"]


def test_a_lake_is_served_too(site, tmp_path):
    site.warehouse.export(tmp_path / "lake", "log_of_zero")
    with serving(Warehouse(tmp_path / "lake")) as lake:
        assert "tf.math.log" in lake.json("/source")["lines"][19]
        counted = lake.json("/sql", sql="SELECT count(*) AS n FROM tensors")["result"]["rows"]
        assert counted == [{"n": len(tensors_of(site, "log_of_zero"))}]
        assert lake.get("/sql", sql=f"COPY runs TO '{tmp_path}/lake/out.csv'").status == 400
    assert not (tmp_path / "lake/out.csv").exists()
