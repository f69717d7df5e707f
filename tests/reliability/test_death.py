"""Whenever an ingest dies, the next one ends with the rows of an undisturbed one."""

import shutil
import signal
import subprocess
import sys

import duckdb
import pytest

from tests.reliability import deaths
from tests.reliability.rows import differences, digest, scalar
from tfdbg_sql import TfdbgSqlError, Warehouse
from tfdbg_sql.bundled import bundled
from tfdbg_sql.store import schema

pytestmark = pytest.mark.slow

BROKEN_REVISION = """
from alembic import op
revision, down_revision = "9999", "{}"
def upgrade():
    op.execute("DROP TABLE internal.traces")
    op.execute("SELECT error('it broke')")
"""


@pytest.fixture(scope="module")
def large(dumps):
    return dumps / "live_midrun"


@pytest.fixture(scope="module")
def expected(warehouses, dumps, large):
    return warehouses.digest_of(dumps / "threads", large)


@pytest.fixture
def earlier(empty, dumps):
    empty.ingest(dumps / "threads")
    return {"threads": digest(empty, "threads")}


@pytest.mark.parametrize(
    ("how", "status", "chunks"),
    [(signal.SIGKILL, -9, 2), (signal.SIGKILL, -9, 14), (signal.SIGINT, 130, 13)],
)
def test_a_signal(empty, large, earlier, expected, how, status, chunks):
    assert deaths.interrupt(empty, large, how, chunks) == (status, "")
    if chunks > 10:
        with pytest.warns(UserWarning, match="only partly ingested"):
            empty.query("nan_by_op_type", run=large.name)
    state, records = deaths.recover(empty, large, earlier, expected)
    if chunks > 10:
        assert state == "partial"
        read = scalar(empty, "SELECT sum(records_consumed) FROM dump_files WHERE run_id = 2")
        assert records < read  # It did not start over.


def test_a_full_disk(empty, large, earlier, expected):
    status, said = deaths.fill_disk(empty, large, room=1 << 20)
    assert (status, said.count("\n")) == (2, 1)
    assert "no room is left" in said
    assert deaths.recover(empty, large, earlier, expected)[0] != "complete"


def test_a_kill_while_the_warehouse_is_made(warehouse, dump, whole):
    program = (
        "import os, sys, tfdbg_sql; from tfdbg_sql.store import schema;"
        "schema.publish = lambda *_: os.kill(os.getpid(), 9);"
        "tfdbg_sql.Warehouse(sys.argv[1]).ingest(sys.argv[2])"
    )
    folder = warehouse.path.parent
    assert subprocess.run([sys.executable, "-c", program, warehouse.path, dump]).returncode == -9
    assert any(folder.glob(".*draft*")) and not warehouse.path.exists()
    warehouse.ingest(dump)
    assert differences(digest(warehouse), whole) == {}
    assert sorted(folder.iterdir()) == [dump, warehouse.path]


def test_what_a_killed_process_left_is_not_taken_into_a_new_warehouse(empty, dump, whole):
    program = (
        "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]);"
        "c.execute('INSERT INTO internal.runs (run_id) VALUES (7)'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, empty.path], check=True)
    assert empty.path.with_name(f"{empty.path.name}.wal").exists()
    spill = empty.path.with_name(f"{empty.path.name}.spill-0123abcd")
    spill.mkdir()
    empty.path.unlink()
    empty.ingest(dump)
    assert differences(digest(empty), whole) == {}
    assert not spill.exists()


def test_a_failed_migration_leaves_the_warehouse_usable(empty, earlier, tmp_path, monkeypatch):
    migrations = shutil.copytree(bundled("migrations"), tmp_path / "migrations")
    broken = BROKEN_REVISION.format(schema.revisions()[-1])
    (migrations / "versions" / "9999_broken.py").write_text(broken)
    with monkeypatch.context() as patch:
        patch.setattr(schema, "bundled", lambda _: migrations)
        with pytest.raises(TfdbgSqlError, match=r"it broke.*unchanged"):
            empty.runs()
    assert digest(empty, "threads") == earlier["threads"]


def test_a_held_warehouse_is_not_touched(empty, dump):
    with duckdb.connect(empty.path), pytest.raises(TfdbgSqlError, match="still held"):
        Warehouse(empty.path, wait=0.1).ingest(dump)
    assert scalar(empty, "SELECT count(*) FROM runs") == 0
