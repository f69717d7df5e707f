"""`ingest --follow`, on dumps that grow as those of running programs do."""

import json
import shutil
import signal
import subprocess
import sys
import threading

import duckdb
import pytest

from tests import commands
from tests.reliability.rows import differences, digest, scalar
from tests.reliability.trials import contents, file_of, follow_trial, write
from tfdbg_sql import IngestError, Warehouse
from tfdbg_sql.api import follow as following

pytestmark = pytest.mark.slow


@pytest.fixture
def no_patience(monkeypatch):
    """Every look that finds nothing new counts as a long pause."""
    monkeypatch.setattr(following, "QUIET_SECONDS", 0.001)


def test_it_waits_for_dumps_and_takes_each_as_it_comes(empty, dump, dumps, whole, tmp_path):
    said, tree, files = [], tmp_path / "logs", contents(dump)
    updates = Warehouse(empty.path, notify=said.append).follow(tree, interval=0)
    assert next(updates).runs == next(updates).runs == []
    tree.mkdir()
    assert next(updates).runs == []
    assert said == [
        f"Waiting for a dump: {tree} does not exist",
        f"Waiting for a dump: no Debugger V2 dump in {tree}",
    ]
    write(tree / "a", {name: data[:4096] for name, data in files.items()})
    assert [(run.name, run.change) for run in next(updates).runs] == [("a", "new")]
    write(tree / "a", files)
    assert [(run.name, run.change) for run in next(updates).runs] == [("a", "updated")]
    assert differences(digest(empty), whole) == {}
    shutil.copytree(dumps / "threads", tree / "b")
    assert [(run.name, run.change) for run in next(updates).runs] == [("b", "new")]


def test_it_needs_no_lock_while_nothing_changes_and_outwaits_one_otherwise(empty, dumps, tmp_path):
    shutil.copytree(dumps / "threads", tmp_path / "logs" / "a")
    waiting = threading.Event()
    warehouse = Warehouse(empty.path, wait=0, notify=lambda _: waiting.set())
    updates = warehouse.follow(tmp_path / "logs", interval=0)
    next(updates)
    with duckdb.connect(empty.path) as shell:
        assert next(updates).runs == [] and not waiting.is_set()
        shutil.copytree(dumps / "names_v1", tmp_path / "logs" / "b")
        threading.Thread(target=lambda: (waiting.wait(60), shell.close()), daemon=True).start()
        assert [run.name for run in next(updates).runs] == ["b"]
    assert waiting.is_set()


def test_harm_is_explained_once(empty, dumps, tmp_path, no_patience):
    told = follow_trial(empty, dumps / "attention_masked_row", tmp_path / "run", 4)
    assert [report.origin for report in told] == [empty.explain("run").origin]


def test_a_half_written_step_is_not_taken_for_harm(empty, dumps, tmp_path, no_patience):
    assert follow_trial(empty, dumps / "attention_healthy", tmp_path / "run", 6) == []


def test_strict_allows_an_unfinished_dump_but_no_damage(empty, dump):
    traces = file_of(dump, "graph_execution_traces")
    data = traces.read_bytes()
    traces.write_bytes(data[:4096])
    updates = empty.follow(dump, strict=True, interval=0)
    assert "torn_tail" in next(updates).runs[0].losses
    traces.write_bytes(data[:5000] + b"?" + data[5000:])
    with pytest.raises(IngestError, match=r"is not whole \(bad_payload"):
        next(updates)


def test_an_archive_cannot_be_followed(empty, dump):
    done = commands.run(empty, "ingest", shutil.make_archive(dump, "tar", dump), "--follow")
    assert done.exit_code == 2 and "does not grow" in done.stderr


def test_the_command_explains_lets_others_read_and_ends_on_ctrl_c(warehouse, dump):
    words = ["ingest", dump, "--follow", "--format", "json", "--db", warehouse.path]
    with subprocess.Popen(
        [sys.executable, "-m", "tfdbg_sql", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            first, second = (json.loads(process.stdout.readline()) for _ in range(2))
            assert scalar(warehouse, "SELECT trace_count FROM runs") == 264
        finally:
            process.send_signal(signal.SIGINT)
            rest = process.communicate()
            watchdog.cancel()
    assert first["runs"][0]["change"] == "new"
    assert second["explanations"][0]["origin"]["op_type"] == "Log"
    assert (process.returncode, rest) == (0, ("", "Following; Ctrl-C stops\n"))
