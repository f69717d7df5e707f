import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pytest

from tests.commands import refusal
from tests.read_only import make_read_only
from tfdbg_sql import TfdbgSqlError, Warehouse, WarehouseLockedError


@pytest.fixture(scope="module")
def original(tmp_path_factory, dumps):
    warehouse = Warehouse(tmp_path_factory.mktemp("opening") / "original.duckdb")
    warehouse.ingest(dumps / "log_of_zero")
    return warehouse


@pytest.fixture
def copy(original, warehouse):
    shutil.copy(original.path, warehouse.path)
    return warehouse


def tamper(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


def assert_refused_untouched(warehouse, dumps, complaint):
    before = warehouse.path.read_bytes()
    for command in ["runs"], ["shell", "--write"], ["rm", "x"], ["ingest", dumps / "loop_v2"]:
        assert complaint in refusal(warehouse, *command)
    assert warehouse.path.read_bytes() == before
    assert list(warehouse.path.parent.iterdir()) == [warehouse.path]


def test_a_missing_file_is_not_made_by_a_question(warehouse):
    assert "tfdbg-sql ingest" in refusal(warehouse, "sql", "SELECT 1")
    assert not warehouse.path.exists()


def test_a_text_file_is_refused(warehouse, dumps):
    warehouse.path.write_text("step,loss\n" * 2000)
    assert_refused_untouched(warehouse, dumps, "not a tfdbg-sql warehouse")


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_what_is_no_plain_file_is_not_replaced(warehouse, dumps, make):
    make(warehouse.path)
    assert "not a tfdbg-sql warehouse" in refusal(warehouse, "ingest", dumps / "loop_v2")
    assert not warehouse.path.is_file()


def test_a_warehouse_is_made_where_its_symlink_points(warehouse, dumps, tmp_path):
    warehouse.path.symlink_to("large_disk/runs.duckdb")
    warehouse.ingest(dumps / "loop_v2")
    assert warehouse.path.is_symlink()
    assert len(Warehouse(tmp_path / "large_disk" / "runs.duckdb").runs()) == 1


def test_a_sqlite_file_is_refused(warehouse, dumps):
    with closing(sqlite3.connect(warehouse.path)) as connection:
        connection.execute("CREATE TABLE runs (name)")
    assert_refused_untouched(warehouse, dumps, "not a tfdbg-sql warehouse")


def test_another_duckdb_file_is_refused(warehouse, dumps):
    tamper(warehouse.path, "CREATE TABLE runs AS SELECT 1")
    assert_refused_untouched(warehouse, dumps, "not a tfdbg-sql warehouse")


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE internal.tfdbg_sql_version SET version_num = '9999'",
        "UPDATE internal.runs SET link_version = link_version + 1",
    ],
)
def test_a_newer_warehouse_is_refused(copy, dumps, change):
    tamper(copy.path, change)
    assert_refused_untouched(copy, dumps, "upgrade tfdbg-sql")


def test_a_question_leaves_the_file_as_it_was(copy):
    before = copy.path.read_bytes()
    assert len(copy.query("run_summary")) == 1
    assert copy.path.read_bytes() == before


def test_another_releases_library_is_refreshed(original, copy):
    tamper(
        copy.path,
        """
        CREATE OR REPLACE MACRO op_counts(p_run) AS TABLE SELECT 'old';
        UPDATE internal.settings SET value = 'old' WHERE key = 'library'
        """,
    )
    assert copy.query("op_counts").tuples() == original.query("op_counts").tuples()


def test_the_shell_gets_the_updated_copy_of_a_read_only_file(copy, monkeypatch, capfd):
    tamper(
        copy.path,
        "DROP MACRO TABLE op_counts; UPDATE internal.settings SET value = '' WHERE key = 'library'",
    )
    make_read_only(monkeypatch, copy.path)
    sql = "SELECT count(*) > 0 FROM op_counts('log_of_zero')"
    assert copy.shell("-csv", "-noheader", "-c", sql) == 0
    assert capfd.readouterr().out.strip() == "true"


def test_older_links_are_rebuilt(original, copy):
    tamper(
        copy.path,
        """
        DELETE FROM internal.site_links; UPDATE internal.traces SET step = 99;
        UPDATE internal.runs SET link_version = 0
        """,
    )
    everything = "FROM tensors ORDER BY tensor_id"
    assert copy.sql(everything).tuples() == original.sql(everything).tuples()


def test_a_lock_is_waited_for_and_its_holder_named(copy):
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hold, copy.path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        with pytest.raises(WarehouseLockedError, match=f"PID {holder.pid}"):
            Warehouse(copy.path, wait=0).runs()
        patient = Warehouse(copy.path, notify=lambda _: holder.communicate(b"\n"))
        assert len(patient.runs()) == 1


def test_lack_of_memory_is_one_line(copy):
    with pytest.raises(TfdbgSqlError, match=r"^ran out of memory[^\n]*$"):
        copy.sql("SET memory_limit = '20MB'; SELECT list(range) FROM range(100_000_000)")


def test_a_question_imports_nothing_heavy(original):
    code = """
import sys
from tfdbg_sql.cli.app import app
for words in ["sql", "SELECT $a", "-p", "a=1"], ["query", "nan_by_op_type", "-p", "top=1"]:
    assert not app([*words, "--db", sys.argv[1]], standalone_mode=False)
heavy = {"numpy", "pandas", "pyarrow", "sqlalchemy", "alembic", "tensorflow", "google.protobuf"}
print(sorted(heavy & sys.modules.keys()))
"""
    output = subprocess.check_output([sys.executable, "-c", code, original.path], text=True)
    assert output.splitlines()[-1] == "[]"


def test_a_held_warehouse_answers_questions_within_one_another(original, copy):
    sql = "SELECT tensor_id FROM tensors, range(100) ORDER BY ALL"
    with copy.open() as held:
        with held.stream_sql(sql) as rows:
            stream = iter(rows)
            first = next(stream)
            assert held.explain() == original.explain()
            assert [first, *stream] == original.sql(sql).tuples()
        with pytest.raises(TfdbgSqlError, match="nonsense"):
            held.sql("FROM nonsense")
        assert (
            held.sql(held.query_sql("op_counts")).tuples() == original.query("op_counts").tuples()
        )
        assert held.run_info()["name"] == "log_of_zero"


def test_a_held_warehouse_changes_nothing_until_the_block_ends(copy, dumps):
    with copy.open() as held:
        for change in lambda: held.rm("log_of_zero"), lambda: held.ingest(dumps / "loop_v2"):
            with pytest.raises(TfdbgSqlError, match="only reads"):
                change()
        with pytest.raises(WarehouseLockedError):
            Warehouse(copy.path, wait=0).rm("log_of_zero")
    assert held.tag("log_of_zero", {"a": "b"}) == {"a": "b"}


def test_a_quiet_warehouse_tells_caveats_only_when_asked(copy):
    remarks = []
    warehouse = Warehouse(copy.path, notify=remarks.append)
    misspelt = {"run": "log_of_zero", "op": "Lgo"}
    with warehouse.open(quiet=True) as held:
        assert not held.query("op_inputs", **misspelt)
        [caveat] = held.query_caveats("op_inputs", **misspelt)
    assert "no op named 'Lgo'" in caveat and remarks == []
    warehouse.query("op_inputs", **misspelt)
    assert remarks == [f"warning: {caveat}"]


def test_a_warehouse_in_a_read_only_folder_is_read_and_not_changed(copy, monkeypatch):
    make_read_only(monkeypatch, copy.path.parent)
    assert "its folder must be writable" in refusal(copy, "tag", "log_of_zero", "a=b")
    assert len(copy.runs()) == 1
