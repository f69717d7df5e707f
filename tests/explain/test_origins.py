"""Each case's answer was planted by its program."""

import dataclasses
import shutil

import pytest

from tests import scenarios
from tfdbg_sql import Warehouse
from tfdbg_sql.analysis.explain import verdict
from tfdbg_sql.analysis.explain.search import Search
from tfdbg_sql.api import upkeep, verdicts
from tfdbg_sql.model import linker
from tfdbg_sql.report import explanation_words
from tfdbg_sql.report.json import plain

CASES = scenarios.cases("explain")
FOUND = [case for case in CASES if case["expect"]["verdict"] == "found"]


def run_of(case):
    return case["dump"] + (f"-{case['nth_run'] + 1}" if case.get("nth_run") else "")


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=scenarios.label)
def test_planted_origin(warehouse_of, case):
    [row] = warehouse_of(case["dump"]).sql("FROM origins WHERE run = $run", {"run": run_of(case)})
    assert scenarios.is_right(case, {"verdict": row["verdict"], "origin": row}), row
    assert row["reason"]
    assert row["advice"] or row["verdict"] in ("found", "clean")


@pytest.fixture
def explain(warehouse_of):
    return lambda run: warehouse_of(run).explain(run)


def test_path_leads_from_the_origin_to_the_loss(explain):
    report = explain("log_of_zero")
    assert [place.op_type for place in report.path[:-1]] == ["Log", "Mul", "Sum", "Mean", "Neg"]
    assert report.path[0].tensor_id == report.origin.tensor_id
    assert report.path[-1].function_name == "train_step"
    assert "returned by train_step in step 5" in report.harm
    assert "variable made at log_of_zero.py:13" in report.harm


def test_reason_quotes_the_inputs(explain):
    report = explain("log_of_zero")
    [given] = report.inputs
    assert (report.cause, given.op_type) == ("domain", "Softmax")
    assert "the log of zero is -Inf" in report.reason
    assert [row["line"] for row in report.source] == [18, 19, 20, 21, 22]
    assert "65,504" in explain("float16_overflow").reason


@pytest.mark.slow
def test_masks_are_set_aside(explain):
    for run in ("attention_healthy", "attention_zero_weights"):
        assert {place.line for place in explain(run).harmless} == {19, 20}
    assert {place.op_type for place in explain("absorbed_later").harmless} >= {"Exp", "Log"}


def test_unseen_input_is_a_caveat(explain):
    assert any("`x`" in caveat for caveat in explain("unbuffered_noflush").caveats)
    assert explain("log_of_zero").caveats == []


def test_unfinished_dump_is_a_caveat(explain):
    assert explain("unbuffered_sigkill").caveats


def test_growth_before_an_overflow(warehouse_of):
    warehouse = warehouse_of("ratings_half_values")
    rows = warehouse.query("growth_before_nan", run="ratings_half_values").dicts()
    assert [(row["step"], row["op_type"]) for row in rows if row["leap"]] == [(3, "Square")]
    assert rows[-1]["magnitude"] == pytest.approx(1000**2, rel=0.01)
    assert warehouse.explain("ratings_half_values").growth == rows


def test_saved_queries_agree_with_the_report(warehouse_of):
    warehouse = warehouse_of("log_of_zero", "log_of_zero_fixed")
    report = plain(warehouse.explain("log_of_zero"))
    rows = warehouse.query("explain_nan", run="log_of_zero").dicts()
    assert rows == warehouse.sql("""FROM "explain"('log_of_zero')""").dicts()
    path = [row["tensor_id"] for row in rows if row["role"] == "path"]
    assert path == [place["tensor_id"] for place in report["path"]]
    [row] = warehouse.query("explain_nan", run="log_of_zero_fixed")
    assert (row["verdict"], row["role"], row["op_type"]) == ("clean", "origin", None)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["backward_sqrt_eager", "pipeline_blank_image"])
def test_answer_does_not_depend_on_how_the_dump_arrived(dumps, explain, tmp_path, name):
    warehouse, folder = Warehouse(tmp_path / "pieces.duckdb"), tmp_path / name
    folder.mkdir()
    for share in (0.4, 0.8, 1):
        for file in (dumps / name).iterdir():
            data = file.read_bytes()
            whole = file.suffix == ".metadata"
            (folder / file.name).write_bytes(data if whole else data[: int(len(data) * share)])
        warehouse.ingest(folder)
    assert warehouse.explain(name) == explain(name)


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["graph_execution_traces", "execution", "graphs", "stack_frames"])
def test_a_lost_file_never_makes_a_broken_run_clean(dumps, warehouse, tmp_path, lost):
    copy = tmp_path / "copy"
    shutil.copytree(dumps / "log_of_zero", copy, ignore=shutil.ignore_patterns(f"*.{lost}"))
    warehouse.ingest(copy)
    report = warehouse.explain()
    assert report.verdict in ("found", "suspected")
    assert report.origin.step == 5
    assert report.caveats


def test_an_op_without_a_record_is_only_suspected(dumps, warehouse, tmp_path):
    copy = shutil.copytree(dumps / "log_of_zero", tmp_path / "copy")
    [graphs] = copy.glob("*.graphs")
    graphs.write_bytes(graphs.read_bytes()[: graphs.read_bytes().index(b"\x03Log")])
    warehouse.ingest(copy)
    report = warehouse.explain()
    assert (report.verdict, report.origin.op_name, report.origin.step) == ("suspected", "Log", 5)
    assert "record is not in the dump" in report.reason


def test_the_data_of_a_bad_batch_is_not_called_harmless(explain):
    assert explain("fit_nan_feature_keras2").harmless == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [lambda self: [][0], lambda self: self._program.sql("SELECT no_such_column")],
    ids=["python", "sql"],
)
def test_a_fault_in_the_rules_costs_only_the_verdict(
    dumps, warehouse, warehouse_of, monkeypatch, fault
):
    count = "SELECT count(*) FROM tensors WHERE run = 'log_of_zero'"
    expected = warehouse_of("log_of_zero").sql(count).tuples()
    monkeypatch.setattr(Search, "first_harms", fault)
    warehouse.ingest(dumps / "log_of_zero")
    report = warehouse.explain()
    assert warehouse.sql(count).tuples() == expected
    assert (report.verdict, report.origin) == ("unknown", None)
    assert "bug in tfdbg-sql" in report.caveats[0]
    [finding] = warehouse.query("check_nonfinite", run="log_of_zero")
    assert finding["severity"] == "warning"


def test_a_clean_run_that_is_being_extended_is_unknown(dumps, warehouse):
    warehouse.ingest(dumps / "log_of_zero_fixed")
    warehouse.sql("UPDATE internal.runs SET status = 'partial'", write=True)
    assert warehouse.explain().verdict == "unknown"
    with pytest.warns(UserWarning, match="partly ingested"):
        [finding] = warehouse.query("check_nonfinite", run="log_of_zero_fixed")
    assert finding["message"].startswith("Not judged")


@pytest.mark.slow
@pytest.mark.parametrize("case", FOUND, ids=scenarios.label)
def test_each_tensor_of_the_path_is_upstream_of_its_end(warehouse_of, case):
    warehouse = warehouse_of(case["dump"])
    rows = warehouse.sql(
        """
        WITH path AS (FROM explain_nan($run) WHERE role = 'path' AND tensor_id IS NOT NULL)
        SELECT op_name, tensor_id IN (SELECT tensor_id FROM upstream(
            $run, (SELECT arg_max(tensor_id, position) FROM path), p_depth := 200))
        FROM path
        """,
        {"run": run_of(case)},
    )
    assert [name for name, is_upstream in rows.tuples() if not is_upstream] == []


@pytest.mark.parametrize("place", ["file", "lake"])
def test_new_sentences_need_no_new_search(dumps, warehouse, tmp_path, monkeypatch, place):
    warehouse.ingest(dumps / "log_of_zero")
    if place == "lake":
        warehouse.export(tmp_path / "lake")
        warehouse = Warehouse(tmp_path / "lake")
    before = warehouse.explain()
    monkeypatch.setitem(explanation_words.HAZARDS, "log_zero", "zero has no logarithm")
    for module in (verdicts, upkeep):
        monkeypatch.setattr(module, "wording", lambda: "newer")
    monkeypatch.delattr(verdict, "find_verdict")
    monkeypatch.delattr(linker, "RunLinker")
    reason = "The input holds 2 zeros: zero has no logarithm."
    origin = dataclasses.replace(before.origin, note=reason)
    assert warehouse.explain() == dataclasses.replace(before, reason=reason, origin=origin)
