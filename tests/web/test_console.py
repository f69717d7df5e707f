"""The console only reads, only the warehouse, and names each limit that it meets."""

import json

import pytest

from tests.web.serving import serving
from tfdbg_sql import Warehouse
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.confined import Limits, read_confined
from tfdbg_sql.store.file import FileStore

pytestmark = pytest.mark.slow


def confined(site, sql):
    """What the console's process does."""
    with FileStore(site.warehouse.path, RELEASE).open() as connection:
        return read_confined(connection, sql, Limits())


def refusal(site, sql, **params):
    response = site.get("/sql", sql=sql, format="json", **params)
    assert response.status == 400, response.text
    return json.loads(response.text)["error"]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM internal.runs",
        "CREATE TEMP TABLE t AS SELECT 1",
        "COPY runs TO '{0}/out.csv'",
        "EXPORT DATABASE '{0}/out'",
        "ATTACH '{0}/out.duckdb'",
        "INSTALL '{0}/mine.duckdb_extension'",
        "SET enable_external_access = true",
        "SELECT 1; COPY runs TO '{0}/out.csv'",
        "/* explain */ EXPLAIN ANALYZE COPY runs TO '{0}/out.csv'",
        "EXPLAIN (ANALYZE) COPY runs TO '{0}/out.csv'",
        "FROM enable_logging(storage = 'file', storage_path = '{0}/out')",
        "FROM query('FROM enable_logging()')",
        "FROM query /* a /* b */ c */ -- d\n ('FROM enable_logging()')",
        "COPY (PIVOT runs ON mode) TO '{0}/out.csv'",
        "FROM read_text('{0}/secret.csv')",
        "FROM '{0}/secret.csv'",
        "FROM glob('{0}/*')",
    ],
)
def test_it_touches_no_other_file(site, tmp_path, sql):
    (tmp_path / "secret.csv").write_text("word\nswordfish\n")
    with pytest.raises(TfdbgSqlError, match=r"^the console "):
        confined(site, sql.format(tmp_path))
    assert [path.name for path in tmp_path.iterdir()] == ["secret.csv"]


@pytest.mark.parametrize(
    "sql",
    [
        "DESCRIBE runs",
        "SUMMARIZE SELECT 1",
        "PIVOT (SELECT mode, name FROM runs) ON mode USING count(name)",
        "WITH query(a) AS (SELECT 1) FROM query -- last",
        "EXPLAIN ANALYZE SELECT 1",
        "-- first\nSELECT 'a; query(b)' AS query; -- last",
    ],
)
def test_it_takes_every_way_of_reading(site, sql):
    assert confined(site, sql).rows


def test_the_row_limit_is_named_and_a_download_is_whole_or_refused(site):
    assert "stopped at the limit of 1,000 rows" in site.page("/sql", sql="FROM range(1001)")
    assert "stopped at" not in site.page("/sql", sql="FROM range(1000)")
    assert len(site.page("/sql", sql="FROM range(5000)", format="csv").splitlines()) == 5001
    response = site.get("/sql", sql="FROM range(100001)", format="csv")
    assert (response.status, "limit of 100,000 rows" in response.text) == (400, True)


def test_the_time_limit_is_named(site):
    with serving(site.warehouse, Limits(seconds=0.1)) as strict:
        endless = "SELECT sum(hash(range)) FROM range(1e15::BIGINT)"
        assert "time limit of 0.1 s" in refusal(strict, endless)


def test_the_memory_limits_are_named(site):
    with serving(site.warehouse, Limits(seconds=100, megabytes=50, answer_megabytes=1)) as strict:
        greedy = "SELECT len(list(range)) FROM range(50000000)"
        assert "memory limit of 50 MB" in refusal(strict, greedy)
        uncounted = "SELECT len(range(30000000))"  # By DuckDB, that is.
        assert "memory limit of 50 MB" in refusal(strict, uncounted)
        result = strict.json("/sql", sql="SELECT repeat('x', 300000) FROM range(9)")["result"]
        assert (len(result["rows"]), result["cut"]) == (3, "the limit of 1 MB for an answer")


def test_values_stay_what_they_are(site):
    sql = "SELECT 'nan'::DOUBLE AS a, NULL AS a, '<b>' AS \"<i>\", '@x' AS d, -1 AS e"
    assert site.json("/sql", sql=sql)["result"]["rows"] == [
        {"a": "NaN", "a_1": None, "<i>": "<b>", "d": "@x", "e": -1}
    ]
    assert site.page("/sql", sql=sql, format="csv") == "a,a_1,<i>,d,e\nNaN,,<b>,'@x,-1\n"
    page = site.page("/sql", sql=sql)
    assert "<b>" not in page
    assert "<i>" not in page


def test_a_saved_query_says_when_no_rows_is_no_good_news(site):
    found = site.json("/sql", query="nan_by_op_type", p_run="log_of_zero_no_tensor")
    assert found["result"]["rows"] == []
    assert "not good news" in found["caveats"][0]


def test_your_own_queries_are_forms_under_the_same_rules(site, tmp_path):
    (tmp_path / "mine.sql").write_text("SELECT mode FROM runs WHERE name = $run")
    (tmp_path / "leak.sql").write_text(f"COPY runs TO '{tmp_path}/out.csv'")
    with serving(Warehouse(site.warehouse.path, queries=tmp_path)) as own:
        assert 'name="p_run"' in own.page("/sql", query="mine")
        rows = own.json("/sql", query="mine", p_run="log_of_zero")["result"]["rows"]
        assert rows == [{"mode": "FULL_HEALTH"}]
        assert "only reads" in refusal(own, None, query="leak")
