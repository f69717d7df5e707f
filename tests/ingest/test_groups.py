"""A tree that worker processes share out gives the warehouse that one process gives."""

import shutil

import pytest

from tfdbg_sql import Warehouse
from tfdbg_sql.ingest import groups, job

pytestmark = pytest.mark.slow

NAMES = ["log_of_zero", "two_processes", "multi_host", "eager_reciprocal", "regression_base"]


def contents(warehouse):
    tables = warehouse.sql("SELECT table_name FROM duckdb_tables() WHERE schema_name = 'internal'")
    return {
        table: repr(warehouse.sql(f"FROM internal.{table} ORDER BY ALL").tuples())
        for (table,) in tables.tuples()
    }


@pytest.fixture
def tree(dumps, tmp_path):
    for name in NAMES:
        shutil.copytree(dumps / name, tmp_path / "tree" / name)
    return tmp_path / "tree"


def ingest(path, dumps, tree):
    warehouse = Warehouse(path)
    warehouse.ingest(dumps / "log_of_zero_fixed", name="multi_host")
    return warehouse.ingest(tree, tags={"sweep": "1"}), contents(warehouse)


@pytest.fixture
def in_groups(monkeypatch):
    def switch_on():
        for name, value in {"MIN_RUNS": 2, "MAX_GROUP": 2, "cores": lambda: 2}.items():
            monkeypatch.setattr(groups, name, value)

    return switch_on


def test_groups_give_the_same_rows_names_and_report(dumps, tree, tmp_path, in_groups, monkeypatch):
    alone = ingest(tmp_path / "alone.duckdb", dumps, tree)
    in_groups()
    here = []
    original = job.ingest_run
    monkeypatch.setattr(job, "ingest_run", lambda *args: here.append(1) or original(*args))
    assert ingest(tmp_path / "shared.duckdb", dumps, tree) == alone
    assert len(here) == 1  # Only the run that came before the tree.


def test_the_runs_of_a_worker_that_fails_are_read_all_the_same(
    dumps, tree, tmp_path, in_groups, monkeypatch
):
    alone = ingest(tmp_path / "alone.duckdb", dumps, tree)
    in_groups()
    monkeypatch.setattr(groups.sys, "executable", shutil.which("false"))
    assert ingest(tmp_path / "shared.duckdb", dumps, tree) == alone
