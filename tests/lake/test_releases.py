"""A lake from an earlier release opens, and one from a later release is refused."""

import shutil

import duckdb
import pytest

from tests import commands
from tests.lake.contents import changes, contents, files
from tfdbg_sql import TfdbgSqlError, Warehouse
from tfdbg_sql.store.lake.checksums import put_with_checksums
from tfdbg_sql.store.lake.storage import Disk

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def original(tmp_path_factory, dumps):
    folder = tmp_path_factory.mktemp("releases")
    warehouse = Warehouse(folder / "original.duckdb")
    warehouse.ingest(dumps / "eager_reciprocal", dumps / "sweep_1")
    warehouse.export(folder / "lake")
    return warehouse


@pytest.fixture
def lake(original, tmp_path):
    return Warehouse(shutil.copytree(original.path.with_name("lake"), tmp_path / "lake"))


def rewrite(lake, table, columns):
    """Change the file of `sweep_1`, into what another release would have written."""
    [(run_id,)] = duckdb.sql(
        f"SELECT run_id FROM '{lake.path}/runs/*/*.parquet' WHERE name = 'sweep_1'"
    ).fetchall()
    [file] = (lake.path / "internal" / table / f"run_id={run_id}").iterdir()
    new = lake.path.with_name("new.parquet")
    duckdb.sql(f"COPY (SELECT {columns} FROM '{file}') TO '{new}'")
    put_with_checksums(Disk(str(lake.path)), new, file.relative_to(lake.path).as_posix())


def test_what_an_earlier_release_lacked_is_null_or_empty(original, lake, tmp_path):
    tables = "list_filter(lake_tables, lambda t: t <> 'devices')"
    rewrite(lake, "runs", f"* REPLACE ('old' AS lake_layout, {tables} AS lake_tables)")
    rewrite(lake, "outputs", "* EXCLUDE (element_count), 1 AS since_dropped")
    copy = Warehouse(tmp_path / "copy.duckdb")
    copy.ingest(lake.path)
    sql = """SELECT run, count(element_count) > 0, count(device_name) > 0, count(*) FROM tensors
             WHERE kind = 'eager' GROUP BY run ORDER BY run"""
    untouched, (name, *recorded, count) = original.sql(sql).tuples()
    assert recorded == [True, True]
    assert (
        lake.sql(sql).tuples() == copy.sql(sql).tuples() == [untouched, (name, False, False, count)]
    )


def test_stale_links_are_made_anew(original, lake, tmp_path):
    rewrite(lake, "runs", "* REPLACE (0 AS link_version)")
    rewrite(lake, "site_links", "* REPLACE (-1 AS line)")
    rewrite(lake, "traces", "* REPLACE (99 AS step)")
    before, remarks = files(lake), []
    assert contents(Warehouse(lake.path, notify=remarks.append)) == contents(original)
    assert "linked 1 of" in remarks[0]
    assert files(lake) == before

    copy = Warehouse(tmp_path / "copy.duckdb")
    copy.ingest(lake.path)
    assert contents(copy) == contents(original)

    assert changes(lake.export(lake.path)) == {
        "eager_reciprocal": "unchanged",
        "sweep_1": "updated",
    }
    assert contents(Warehouse(lake.path, notify=pytest.fail)) == contents(original)


@pytest.mark.parametrize("newer", ["format", "link_version", "lake_schema"])
def test_a_later_release_is_refused(original, lake, warehouse, newer):
    if newer == "format":
        (lake.path / "tfdbg-lake.json").write_text('{"format": 2}')
    else:
        value = "9999" if newer == "link_version" else "'9999'"
        rewrite(lake, "runs", f"* REPLACE ({value} AS {newer})")
    before = files(lake)
    assert "upgrade tfdbg-sql" in commands.refusal(lake, "runs")
    assert "upgrade tfdbg-sql" in commands.refusal(original, "export", lake.path)
    with pytest.raises(TfdbgSqlError, match="upgrade tfdbg-sql"):
        warehouse.ingest(lake.path)
    assert files(lake) == before
    assert not warehouse.path.exists()
