"""`compact` gives space back, and loses nothing."""

import resource
import subprocess
import sys

import duckdb
import pytest

from tests import commands
from tests.lake.contents import contents
from tfdbg_sql import Warehouse
from tfdbg_sql.store import connection as connecting

pytestmark = pytest.mark.slow

CATALOGUE = """
    SELECT schema_name, table_name, sql, comment FROM duckdb_tables()
    UNION ALL SELECT schema_name, view_name, sql, comment FROM duckdb_views() WHERE NOT internal
    UNION ALL SELECT table_name, column_name, data_type, comment
              FROM duckdb_columns() WHERE NOT internal
    UNION ALL SELECT schema_name, function_name, parameters::VARCHAR, comment
              FROM duckdb_functions() WHERE NOT internal
    UNION ALL SELECT schema_name, index_name, sql, comment FROM duckdb_indexes()
    ORDER BY ALL
"""


@pytest.fixture
def holed(warehouse, dumps):
    """A warehouse whose free space lies before what it still holds."""
    warehouse.ingest(dumps / "sweep_1")
    warehouse.sql(
        """INSERT INTO internal.blobs
           SELECT 1, i, encode(repeat(md5(i::VARCHAR), 64)) FROM range(5000) AS t(i)""",
        write=True,
    )
    warehouse.ingest(dumps / "sweep_2")
    assert "compact" in commands.run(warehouse, "rm", "sweep_1").stderr
    return warehouse


def format_of(path):
    return path.read_bytes()[8:20]


def test_space_comes_back_and_all_else_stays(holed, tmp_path):
    holed.sql(
        """
        CREATE SCHEMA mine; CREATE SEQUENCE mine.ids; CREATE TYPE mood AS ENUM ('ok', 'bad');
        CREATE TABLE mine.notes (id INTEGER PRIMARY KEY DEFAULT nextval('mine.ids'), how mood);
        CREATE TABLE mine.replies (note INTEGER REFERENCES mine.notes (id));
        INSERT INTO mine.notes (how) VALUES ('bad'); INSERT INTO mine.replies VALUES (1);
        CREATE INDEX by_note ON mine.replies (note); COMMENT ON COLUMN mine.notes.how IS 'Mine';
        CREATE VIEW late AS FROM tensors WHERE step > 2; CREATE MACRO twice(x) AS 2 * x;
        CREATE TABLE gone (x INTEGER); CREATE VIEW broken AS FROM gone; DROP TABLE gone
        """,
        write=True,
    )
    holed.path.chmod(0o640)
    link = tmp_path / "link.duckdb"
    link.symlink_to(holed.path)
    before = contents(holed), holed.sql(CATALOGUE).tuples(), format_of(holed.path)

    sizes = commands.answer(Warehouse(link), "compact")

    assert sizes["bytes_after"] == holed.path.stat().st_size < sizes["bytes_before"] - 9_000_000
    assert (contents(holed), holed.sql(CATALOGUE).tuples(), format_of(holed.path)) == before
    added = holed.sql("INSERT INTO mine.notes (how) VALUES ('ok'); FROM mine.notes", write=True)
    assert added.tuples() == [(1, "bad"), (2, "ok")]
    assert holed.path.stat().st_mode & 0o777 == 0o640
    assert link.is_symlink()
    assert sorted(tmp_path.iterdir()) == [link, holed.path]


def test_a_full_disk_changes_nothing(holed, tmp_path):
    before = contents(holed)
    done = subprocess.run(
        [sys.executable, "-m", "tfdbg_sql", "compact", "--db", holed.path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "no room is left" in done.stderr
    assert contents(holed) == before
    assert list(tmp_path.iterdir()) == [holed.path]


def test_it_waits_for_another_process(holed):
    hold = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True); print(); input()"
    size = holed.path.stat().st_size
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", hold, holed.path], **pipes) as reader:
        reader.stdout.readline()
        refusal = commands.refusal(holed, "compact", "--wait", "0")
        reader.communicate(b"\n")
    assert "still held" in refusal
    assert holed.path.stat().st_size == size


def test_a_writer_that_opened_the_replaced_file_moves_to_the_new_one(tmp_path):
    old, new = tmp_path / "old.duckdb", tmp_path / "new.duckdb"
    for path in (old, new):
        with connecting.connect(path, write=True):
            pass

    class Overtaken:
        def execute(self, sql):
            real.execute(sql)
            if new.exists():
                new.replace(old)

    with duckdb.connect() as real:
        statement = connecting.attach_statement(old, write=True)
        connecting.attach(Overtaken(), statement, old, connecting.LockWait())
        real.execute("CREATE TABLE kept AS SELECT 1")
    with duckdb.connect(old) as later:
        assert later.execute("FROM kept").fetchall() == [(1,)]
