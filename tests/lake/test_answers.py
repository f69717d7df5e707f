"""A lake answers as the warehouse does, to us and to programs that lack our code."""

import json
import shutil

import duckdb
import numpy as np
import pytest

from tests import commands, scenarios
from tests.lake.contents import contents, names
from tests.web.serving import serving
from tfdbg_sql import Warehouse
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.store.lake.layout import written_relations

pytestmark = pytest.mark.slow

SAMPLE = (
    "eager_reciprocal",
    "dtypes_eager",
    "multi_host_ring",
    "towers",
    "towers_late_decay",
    "weights_column",
)


@pytest.fixture(scope="module")
def both(tmp_path_factory, dumps):
    folder = tmp_path_factory.mktemp("answers")
    warehouse = Warehouse(folder / "sample.duckdb")
    warehouse.ingest(*(dumps / name for name in SAMPLE))
    warehouse.tag("towers", {"it's": "a = b"})
    warehouse.export(folder / "lake")
    return warehouse, Warehouse(folder / "lake")


def comparable(answer):
    """A run has another id in the lake, and a sum may be taken in another order."""
    if isinstance(answer, float):
        return f"{answer:.9g}"
    if isinstance(answer, list):
        return list(map(comparable, answer))
    if isinstance(answer, dict):
        return {key: comparable(value) for key, value in answer.items() if key != "run_id"}
    return answer


def test_every_table_has_the_same_rows(both):
    warehouse, lake = both
    assert contents(lake) == contents(warehouse)
    assert {name for name, _ in contents(lake)} == set(SAMPLE)


@pytest.mark.parametrize(
    "words",
    [
        "runs",
        "doctor multi_host_ring",
        "explain eager_reciprocal",
        "diff towers towers_late_decay",
        "check weights_column",
        "query nonfinite_by_line -p run=eager_reciprocal",
        "query run_summary -p run=towers",
        "query op_counts --describe",
    ],
)
def test_commands_answer_alike(both, words):
    expected, found = (commands.run(db, *words.split(), "--format", "json") for db in both)
    assert found.exit_code == expected.exit_code != 2, found.stderr
    assert comparable(json.loads(found.stdout)) == comparable(json.loads(expected.stdout))


def test_a_query_across_runs_sees_more_than_its_baseline(both):
    expected, found = (db.query("divergence_by_run", baseline="towers").dicts() for db in both)
    assert comparable(found) == comparable(expected)
    assert "different" in {row["verdict"] for row in found}


def test_a_users_query_about_one_run_sees_the_others(both, tmp_path):
    (tmp_path / "others.sql").write_text(
        "-- param: run RUN | A run.\n\nSELECT count(DISTINCT run) FROM tensors WHERE run <> $run"
    )
    expected, found = (
        Warehouse(db.path, queries=tmp_path).query("others", run="towers").tuples() for db in both
    )
    assert found == expected > [(1,)]


def test_the_viewer_serves_it(both):
    sql = "SELECT count(*) AS n FROM traces"
    with serving(both[1]) as site:
        assert "eager_reciprocal" in site.page("/")
        assert "towers" in site.page("/run", run="towers")
        rows = site.page("/sql", sql=sql, format="csv").split()
    assert rows == ["n", str(both[0].sql(sql).tuples()[0][0])]


def test_known_answers(both):
    cases = [case for case in scenarios.cases("sql") if case["dump"] in SAMPLE]
    assert cases
    for case in cases:
        runs = f"(SELECT run_id FROM runs WHERE name = '{case['dump']}')"
        sql = case["sql"].replace("{runs}", runs).replace("{run}", case["dump"])
        assert scenarios.is_right(case, commands.answer(both[1], "sql", sql)), sql


def test_filters_see_nan_whatever_the_statistics_of_a_file_say(both):
    sql = """SELECT count(*) FROM internal.outputs WHERE value = 'NaN'::DOUBLE
             UNION ALL SELECT count(*) FROM internal.outputs WHERE value > 1e300"""
    expected, found = (db.sql(sql).tuples() for db in both)
    assert found == expected
    assert min(expected) > (0,)


def test_values_come_back_exactly(both):
    warehouse = both[0]
    sql = "SELECT tensor_id FROM tensors WHERE run = 'towers' AND blob_id IS NOT NULL ORDER BY 1"
    for (tensor_id,) in warehouse.sql(sql).tuples()[::120]:
        expected, found = (db.tensor("towers", tensor_id=tensor_id) for db in both)
        np.testing.assert_array_equal(found, expected, strict=True)


def test_plain_duckdb_sees_the_public_relations(both):
    lake = both[1]
    for relation in [*written_relations(RELEASE), "tensor_blobs"]:
        sql = "SELECT count(*), sum(hash(COLUMNS(*)::VARCHAR))::VARCHAR FROM {}"
        with lake.stream_sql(f"FROM {relation} LIMIT 0") as rows:
            columns = ", ".join(f'"{column}"' for column in rows.columns)
        plain = duckdb.sql(
            sql.format(f"(SELECT {columns} FROM '{lake.path}/{relation}/*/*.parquet')")
        )
        with lake.stream_sql(sql.format(relation)) as rows:
            assert plain.fetchall() == list(rows), relation


def test_the_shell_opens_it(both, capfd):
    assert both[1].shell("-csv", "-c", "SELECT count(*) AS n FROM file_sets") == 0
    assert capfd.readouterr().out.split() == ["n", str(len(both[0].sql("FROM file_sets")))]


def test_it_answers_with_the_file_system_shut_off(both):
    sql = "SET enable_external_access = false; SELECT count(*) FROM tensors"
    assert both[1].sql(sql).tuples() == both[0].sql(sql).tuples()


@pytest.mark.parametrize("folder", ["step=3/run_id=7", "it's [a] *lake?"])
def test_a_moved_lake_answers_alike(both, tmp_path, folder):
    moved = Warehouse(shutil.copytree(both[1].path, tmp_path / folder))
    sql = "SELECT run, sum(step), count(*) FROM tensors GROUP BY run ORDER BY run"
    assert moved.sql(sql).tuples() == both[0].sql(sql).tuples()


@pytest.mark.parametrize(
    "words", ["rm towers", "tag towers a=b", "compact", "sql --write SELECT(1)", "shell --write"]
)
def test_commands_that_write_are_refused(both, words):
    assert "is a lake" in commands.refusal(both[1], *words.split())
    assert names(both[1]) == sorted(SAMPLE)
