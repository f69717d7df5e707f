import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from tests.commands import answer, refusal, run
from tfdbg_sql.cli.app import app


@pytest.fixture
def two_runs(warehouse, dumps):
    warehouse.ingest(dumps / "log_of_zero_full_tensor", name="a")
    warehouse.ingest(dumps / "loop_v2", name="b")
    return warehouse


def names(warehouse, *arguments):
    return sorted(row["name"] for row in answer(warehouse, "runs", *arguments))


def test_tags_are_set_removed_and_filtered_by(two_runs):
    assert answer(two_runs, "tag", "a", "lr=0.1", "it's=x=y") == {"it's": "x=y", "lr": "0.1"}
    assert answer(two_runs, "tag", "a", "seed=1", "--remove", "lr") == {"it's": "x=y", "seed": "1"}
    assert run(two_runs, "tag", "a").stdout == "it's=x=y\nseed=1\n"
    assert names(two_runs, "--tag", "it's=x=y") == ["a"]
    assert names(two_runs, "--tag", "seed=2") == []
    assert "it's=x=y, seed=1" in run(two_runs, "runs").stdout
    assert "KEY=VALUE" in refusal(two_runs, "tag", "a", "bare")


@pytest.mark.slow
def test_rm_removes_all_of_a_run_and_nothing_else(two_runs):
    kept = "FROM tensor_values WHERE run = 'b' ORDER BY tensor_id"
    before = two_runs.sql(kept).tuples()
    assert "no run is named 'c'" in refusal(two_runs, "rm", "a", "c")
    assert names(two_runs) == ["a", "b"]
    run(two_runs, "rm", "a")
    assert (names(two_runs), two_runs.sql(kept).tuples()) == (["b"], before)
    run(two_runs, "rm", "b")
    tables = two_runs.sql("SELECT table_name FROM duckdb_tables()").tuples()
    filled = " UNION ".join(f"SELECT '{table}' FROM internal.{table}" for (table,) in tables)
    assert sorted(two_runs.sql(filled).tuples()) == [("settings",), ("tfdbg_sql_version",)]
    assert "holds no runs" in refusal(two_runs, "query", "run_summary")


def test_runs_keep_their_types_in_parquet(warehouse_of, tmp_path):
    shared = warehouse_of("log_of_zero")
    run(shared, "runs", "--out", tmp_path / "runs.parquet")
    saved = shared.sql("FROM read_parquet($file)", {"file": str(tmp_path / "runs.parquet")})
    assert saved.dicts() == shared.runs().dicts()


def test_version():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"tfdbg-sql {version('tfdbg-sql')}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("query nan_by_o", "nan_by_op_type"),
        ("tensor log_of_z", "log_of_zero"),
        ("rm l", "log_of_zero"),
    ],
)
def test_completion(warehouse_of, typed, offered):
    environment = os.environ | {
        "TFDBG_SQL_DB": str(warehouse_of("log_of_zero").path),
        "_TFDBG_SQL_COMPLETE": "complete_bash",
        "COMP_WORDS": f"tfdbg-sql {typed}",
        "COMP_CWORD": "2",
    }
    output = subprocess.check_output(
        [sys.executable, "-m", "tfdbg_sql"], env=environment, text=True
    )
    assert offered in output.split()


def test_a_name_that_is_taken_is_not_passed_over_in_silence(warehouse, dumps):
    first = run(warehouse, "ingest", dumps / "log_of_zero", "--name", "today")
    second = run(warehouse, "ingest", dumps / "log_of_zero_fixed", "--name", "today")
    assert "warning" not in first.stderr
    assert "today is still the earlier run of that name, and this one is today-2" in second.stderr


def test_a_folder_in_place_of_a_run_points_to_ingest(two_runs, dumps):
    assert "tfdbg-sql ingest" in refusal(two_runs, "explain", dumps / "log_of_zero")
