"""Grouping, naming, and ingesting again."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from tests import scenarios
from tfdbg_sql import TfdbgSqlError
from tfdbg_sql.cli.app import app


def column(warehouse, sql):
    return [value for (value,) in warehouse.sql(sql).tuples()]


def runs_of(warehouse, folder):
    rows = warehouse.sql("SELECT run_id, name, path FROM runs ORDER BY started_at").tuples()
    return [(run_id, name) for run_id, name, path in rows if f"{path}/".startswith(f"{folder}/")]


@pytest.mark.slow
@pytest.mark.parametrize("case", scenarios.cases("counts"), ids=scenarios.label)
def test_counts_equal_tensorflows(warehouse_of, dumps, case):
    warehouse = warehouse_of(case["dump"])
    ids = ", ".join(str(run_id) for run_id, _ in runs_of(warehouse, dumps / case["dump"]))
    sources = {"nans_in_traces": "sum(nan_count)::BIGINT FROM traces"}
    counts = (
        f"(SELECT {sources.get(key, f'count(*) FROM {key}')} WHERE run_id IN ({ids})) AS {key}"
        for key in case["expect"]
    )
    assert warehouse.sql("SELECT " + ", ".join(counts)).dicts() == [case["expect"]]


@pytest.mark.slow
@pytest.mark.parametrize("case", scenarios.cases("sql"), ids=scenarios.label)
def test_sql_with_known_answers(warehouse_of, dumps, case):
    warehouse = warehouse_of(case["dump"])
    runs = runs_of(warehouse, dumps / case["dump"])
    sql = case["sql"].format(runs=", ".join(str(run_id) for run_id, _ in runs), run=runs[0][1])
    done = CliRunner().invoke(app, ["sql", sql, "--format", "json", "--db", str(warehouse.path)])
    assert scenarios.is_right(case, json.loads(done.stdout)), done.output


def test_runs_are_named_by_folder_and_names_are_unique(warehouse, dumps, tmp_path):
    shutil.copytree(dumps / "log_of_zero", tmp_path / "tree" / "a" / "b")
    shutil.copytree(dumps / "loop_v2", tmp_path / "tree" / "a" / "b", dirs_exist_ok=True)
    warehouse.ingest(tmp_path / "tree", next((dumps / "threads").glob("*.graphs")))
    warehouse.ingest(dumps / "names_v1", name="threads", tags={"k": "it's"})
    assert column(warehouse, "SELECT name FROM runs ORDER BY 1") == [
        "a/b",
        "a/b-2",
        "threads",
        "threads-2",
    ]
    assert column(warehouse, "SELECT name FROM runs WHERE tags['k'] = 'it''s'") == ["threads-2"]


def test_a_copy_adds_nothing_and_a_move_updates_the_path(warehouse, dumps, tmp_path):
    first = shutil.copytree(dumps / "log_of_zero", tmp_path / "first")
    second = shutil.copytree(first, tmp_path / "second")
    changes = [warehouse.ingest(path).runs[0].change for path in (first, first, second)]
    assert changes == ["new", "unchanged", "unchanged"]
    assert column(warehouse, "SELECT path FROM runs") == [str(first)]
    shutil.rmtree(first)
    warehouse.ingest(second)
    assert warehouse.sql("SELECT name, path FROM runs").tuples() == [("first", str(second))]
    assert column(warehouse, "SELECT count(*) FROM traces") == [264]


@pytest.mark.slow
def test_ids_do_not_depend_on_the_order_of_ingest(warehouse, warehouse_of, dumps):
    for part in ("second", "first"):
        warehouse.ingest(dumps / "re_enabled_switch" / part, name="re_enabled_switch")
    sql = "SELECT * EXCLUDE run_id FROM tensors WHERE run = 're_enabled_switch' ORDER BY tensor_id"
    rows = warehouse.sql(sql).tuples()
    assert rows == warehouse_of("re_enabled_switch").sql(sql).tuples()
    assert len({row[1] for row in rows}) == len(rows) > 0
    assert column(warehouse, "SELECT path FROM runs") == [str(dumps / "re_enabled_switch/first")]


def test_a_missing_file_is_a_problem_row_and_the_rest_is_kept(warehouse, dumps, tmp_path):
    dump = shutil.copytree(dumps / "log_of_zero", tmp_path / "dump")
    next(dump.glob("*.graphs")).unlink()
    [run] = warehouse.ingest(dump).runs
    assert (run.trace_count, run.losses) == (264, {"missing_file": 1, "missing_op": 33})


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("events.out.tfevents.1700000000.host", "TensorBoard summaries"),
        ("_tfdbg_core_metadata_sessionrun0", "tfdbg v1"),
        ("model.metadata", "only model.metadata"),
    ],
)
def test_a_folder_without_dumps_is_described(warehouse, tmp_path, file, said):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / file).write_text("something else entirely")
    with pytest.raises(TfdbgSqlError, match=f"{said}.*tfdbg-sql record"):
        warehouse.ingest(tmp_path / "logs")
    assert not warehouse.path.exists()


def test_patterns_overrule_whose_code_a_file_is(warehouse, dumps):
    sql = "SELECT DISTINCT file_path FROM tensors WHERE op_type = 'Log'"
    warehouse.ingest(dumps / "log_of_zero")
    assert column(warehouse, sql) == ["/project/log_of_zero.py"]
    [run] = warehouse.ingest(dumps / "log_of_zero", user_code="ops/gen_math_ops.py").runs
    assert run.change == "updated"
    assert [path.rpartition("/")[2] for path in column(warehouse, sql)] == ["gen_math_ops.py"]


def test_the_summary_says_what_was_found_and_what_to_run(dumps, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(app, ["ingest", str(dumps / "log_of_zero")])
    assert done.stdout.splitlines() == [
        "log_of_zero: new run; FULL_HEALTH, 264 traces, 12 executions",
        "",
        "Next: tfdbg-sql explain log_of_zero",
    ]
