"""`lake ingest` and `lake query`, on a real Dask scheduler and real workers on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from tests.lake.contents import changes, contents, files, names, one_revision_each
from tfdbg_sql import IngestError, TfdbgSqlError, Warehouse
from tfdbg_sql.cli.app import app

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SWEEP = ["sweep_1", "sweep_2", "sweep_3"]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    card = folder / "scheduler.json"
    with ExitStack() as stack:

        def start(role, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *arguments]
            process = subprocess.Popen([*command, "--scheduler-file", card], cwd=folder)
            stack.callback(process.wait)
            stack.callback(process.kill)

        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--no-nanny", "--nthreads", "1", "--local-directory", folder)
        until(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, client=client)


def test_a_worker_killed_in_the_middle_of_a_run(cluster, lake, warehouse, dumps, tmp_path):
    sign = tmp_path / "half written"

    def stall_half_way():
        from tfdbg_sql.store.lake.storage import Disk

        put = Disk.put

        def stalling(self, source, name):
            put(self, source, name)
            if name.startswith("tensors/"):
                sign.touch()
                time.sleep(600)

        Disk.put = stalling
        return os.getpid()

    victim = min(cluster.client.nthreads())
    pid = cluster.client.run(stall_half_way, workers=[victim])[victim]
    paths = [dumps / name for name in SWEEP]
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(lake.lake_ingest, *paths, scheduler=cluster.address)
        try:
            until(lambda: sign.exists() or job.done())
            unfinished = not one_revision_each(lake)
            seen = lake.sql("SELECT count(*) FROM traces GROUP BY run_id").tuples()
        finally:
            os.kill(pid, signal.SIGKILL)
        report = job.result()
    assert unfinished
    assert set(seen) <= {(200,)}
    assert len(seen) < len(SWEEP)
    assert changes(report) == dict.fromkeys(SWEEP, "new")
    warehouse.ingest(*paths)
    assert contents(lake) == contents(warehouse)
    assert one_revision_each(lake)

    before = files(lake)
    again = lake.lake_ingest(*paths, scheduler=cluster.address)
    assert changes(again) == dict.fromkeys(SWEEP, "unchanged")
    assert files(lake) == before


def test_a_run_grows_by_a_host_after_the_first_has_gone(cluster, lake, warehouse, dumps, tmp_path):
    dump = tmp_path / "dump"
    dump.mkdir()
    earlier, later = sorted((dumps / "multi_host_ring").glob("*.metadata"))[:2]
    for host, tags in ((later, {"a": "1"}), (earlier, {"b": "2"})):
        for file in dump.iterdir():
            file.unlink()
        for file in host.parent.glob(f"{host.stem}.*"):
            shutil.copy(file, dump)
        report = lake.lake_ingest(dump, scheduler=cluster.address, tags=tags)
        expected = warehouse.ingest(dump, tags=tags)
        assert report.runs[0].new_records == expected.runs[0].new_records
    assert changes(report) == {"dump": "updated"}
    assert contents(lake) == contents(warehouse)
    assert one_revision_each(lake)


def test_one_bad_path_does_not_stop_an_archive(cluster, lake, dumps, tmp_path):
    archive = shutil.make_archive(tmp_path / "sweep", "gztar", dumps, "sweep_1")
    with pytest.raises(IngestError, match="absent does not exist"):
        lake.lake_ingest(tmp_path / "absent", archive, scheduler=cluster.address, name="packed")
    assert names(lake) == ["packed"]


def test_queries_fan_out(cluster, lake, warehouse, dumps, tmp_path):
    warehouse.ingest(*(dumps / name for name in SWEEP), tags={"sweep": "yes"})
    warehouse.ingest(dumps / "tf22_shape")
    warehouse.export(lake.path)
    order = [run["name"] for run in warehouse.runs()]
    expected = [
        {"run": run, **row} for run in order for row in warehouse.query("op_counts", run=run)
    ]
    assert lake.lake_query("op_counts", scheduler=cluster.address).dicts() == expected

    (tmp_path / "mine.sql").write_text(
        "-- needs: nan_count\n-- param: run RUN | A run.\n-- param: last INTEGER | A step.\n\n"
        "SELECT max(step) AS step FROM tensors WHERE run = $run AND step <= $last"
    )
    words = ["lake", "query", "mine", "-p", "last=0", "--db", lake.path, "--queries", tmp_path]
    words += ["--scheduler", cluster.address, "--format", "json"]
    done = CliRunner().invoke(app, [*map(str, words), "--tag", "sweep=yes"])
    assert json.loads(done.stdout) == [{"run": run, "step": 0} for run in order if run in SWEEP]
    done = CliRunner().invoke(app, [*map(str, words), "--run", "tf22_shape"])
    assert "tf22_shape (SHAPE) recorded no nan_count" in done.stderr

    with pytest.raises(TfdbgSqlError, match="no run parameter left"):
        lake.lake_query("op_counts", {"run": "sweep_1"})
    with pytest.raises(TfdbgSqlError, match="is no lake"):
        warehouse.lake_query("op_counts")


def test_the_local_cluster_listens_on_loopback_alone(lake, dumps):
    listening = set()

    def look(*_):
        for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):  # It may end while we look.
                sockets = process.net_connections()
                listening.update(s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN)

    Warehouse(lake.path).lake_ingest(dumps / "sweep_1", workers=1, progress=look)
    assert names(lake) == ["sweep_1"]
    assert listening == {"127.0.0.1"}


def test_without_dask_the_extra_is_named(lake, dumps, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    done = CliRunner().invoke(
        app, ["lake", "ingest", str(dumps / "sweep_1"), "--to", str(lake.path)]
    )
    assert done.exit_code == 2
    assert "[lake]" in done.stderr
    assert not lake.path.exists()
