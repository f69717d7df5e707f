"""What a release wrote opens, whole, in this one."""

import shutil

import duckdb
import pytest

from tests import scenarios
from tests.read_only import make_read_only
from tests.release import formats
from tfdbg_sql import Warehouse
from tfdbg_sql.api import upkeep
from tfdbg_sql.bundled import bundled
from tfdbg_sql.model import LINK_VERSION
from tfdbg_sql.model import linker as linking
from tfdbg_sql.report.json import plain
from tfdbg_sql.store import schema

pytestmark = pytest.mark.slow

ARCHIVES = sorted(formats.FOLDER.glob("*.tar.xz"))
TRIAL_REVISION = """
from alembic import op

revision = "9999"
down_revision = "{}"


def upgrade():
    op.execute("ALTER TABLE internal.traces ADD COLUMN trial INTEGER DEFAULT 7")
"""


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.name[:4])
def expected(request, tmp_path):
    return formats.unpack(request.param, tmp_path)


def assert_whole(warehouse, expected):
    assert formats.digests(warehouse, expected["columns"]) == expected["digests"]
    cases = [case for case in scenarios.cases("explain") if case["dump"] in formats.DUMPS]
    assert len(cases) == len(formats.DUMPS)
    for case in cases:
        assert scenarios.is_right(case, plain(warehouse.explain(case["dump"]))), case


def test_every_format_version_is_kept():
    assert [archive.name[:4] for archive in ARCHIVES] == schema.revisions()


@pytest.mark.parametrize("name", ["warehouse.duckdb", "lake"])
def test_it_opens_whole(expected, tmp_path, name):
    assert_whole(Warehouse(tmp_path / name), expected)


def test_its_lake_can_be_ingested(expected, tmp_path, warehouse):
    warehouse.ingest(tmp_path / "lake")
    assert_whole(warehouse, expected)


def test_its_ledger_still_knows_the_dumps(expected, tmp_path, dumps):
    report = Warehouse(tmp_path / "warehouse.duckdb").ingest(*(dumps / n for n in formats.DUMPS))
    assert [run.change for run in report.runs] == ["unchanged"] * len(formats.DUMPS)


@pytest.fixture
def outdated(expected, tmp_path, monkeypatch):
    """A released warehouse with wrong links, in a release with a further format and new rules."""
    warehouse = Warehouse(tmp_path / "warehouse.duckdb")
    warehouse.sql(
        "DELETE FROM internal.site_links; UPDATE internal.traces SET step = -1", write=True
    )
    migrations = shutil.copytree(bundled("migrations"), tmp_path / "migrations")
    trial = TRIAL_REVISION.format(schema.revisions()[-1])
    (migrations / "versions" / "9999_trial.py").write_text(trial)
    monkeypatch.setattr(schema, "bundled", lambda _: migrations)
    for module in (upkeep, linking):
        monkeypatch.setattr(module, "LINK_VERSION", LINK_VERSION + 1)
    return warehouse


def assert_brought_up_to_date(warehouse, expected):
    assert_whole(warehouse, expected)
    assert warehouse.sql(
        "SELECT min(trial), min(step), count(*) - count(op_type) FROM internal.traces "
        "LEFT JOIN internal.site_links USING (run_id, site_id)"
    ).tuples() == [(7, 0, 0)]


def test_a_later_release_migrates_it_and_rebuilds_its_links(outdated, expected):
    assert_brought_up_to_date(outdated, expected)


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_a_later_release_opens_it_whole_without_writing(outdated, expected, monkeypatch, locked):
    make_read_only(monkeypatch, outdated.path if locked == "file" else outdated.path.parent)
    before, remarks = outdated.path.read_bytes(), []
    assert_brought_up_to_date(Warehouse(outdated.path, notify=remarks.append), expected)
    [remark] = remarks
    assert "cannot be written, so a copy of it is brought up to date" in remark
    assert outdated.path.read_bytes() == before


def test_a_run_that_was_left_partial_keeps_its_lineage(tmp_path):
    formats.unpack(ARCHIVES[0], tmp_path)
    whole = shutil.copy(tmp_path / "warehouse.duckdb", tmp_path / "whole.duckdb")
    with duckdb.connect(tmp_path / "warehouse.duckdb") as connection:
        connection.execute("UPDATE internal.runs SET status = 'partial'")
    edges = "SELECT count(*) FROM internal.feed_links"
    partial = Warehouse(tmp_path / "warehouse.duckdb").sql(edges).tuples()
    assert partial == Warehouse(whole).sql(edges).tuples() != [(0,)]
