"""What Windows, S3 and a container would give us, as inputs."""

import errno
import os
import subprocess
import sys
from pathlib import PureWindowsPath
from types import SimpleNamespace

import duckdb
import pytest

from tfdbg_sql import TfdbgSqlError, WarehouseLockedError
from tfdbg_sql.dump.folders import list_folder
from tfdbg_sql.dump.locations import normal
from tfdbg_sql.store import connection
from tfdbg_sql.store.lake import storage


def test_a_lakes_files_have_slashes_on_windows(monkeypatch):
    found = [(r"C:\lake\runs\run_id=7", [], ["a.parquet"])]
    monkeypatch.setattr(storage, "os", SimpleNamespace(sep="\\", walk=lambda *_, **__: found))
    assert list(storage.Disk(r"C:\lake").files("runs")) == ["runs/run_id=7/a.parquet"]


def test_a_url_outlasts_a_windows_path():
    assert normal(PureWindowsPath("s3://bucket/my/lake")) == "s3://bucket/my/lake"


def test_a_growing_file_has_its_size_though_its_entry_lags(monkeypatch, tmp_path):
    class LaggingEntry(type(tmp_path)):
        def stat(self, **options):
            mode, *rest = super().stat(**options)
            return os.stat_result((mode, *[0] * len(rest)))

    file = tmp_path / "tfdbg_events.1.host.execution"
    file.write_bytes(b"12345")
    monkeypatch.setattr(os, "scandir", lambda _: [LaggingEntry(file)])
    assert list_folder(tmp_path).dump_files[()][file.name].size == 5


def test_a_lock_is_known_in_any_language(tmp_path):
    def refuse(_):
        raise duckdb.IOException(
            'IO Error: Cannot open file "w.duckdb": Der Prozess kann nicht auf die Datei zugreifen.'
            "\r\n\nFile is already open in \npython.exe (PID 12)"
        )

    with pytest.raises(WarehouseLockedError, match=r"python\.exe \(PID 12\)"):
        connection.attach(SimpleNamespace(execute=refuse), "", tmp_path, connection.LockWait(0))


@pytest.mark.parametrize(
    ("answers", "rival", "holder"),
    [
        ([errno.EINVAL], b"theirs", b"theirs"),
        ([errno.EBUSY], None, b"ours"),
        ([errno.EIO] * 9, None, None),
    ],
    ids=["412", "409 of a rival that fails", "a store that is down"],
)
def test_a_claim_that_meets_a_rival(monkeypatch, tmp_path, answers, rival, holder):
    store = storage.ObjectStore(f"memory://{tmp_path.name}")
    write, answers = store._store.pipe_file, list(answers)

    def contested(key, content, mode):
        if rival:
            write(key, rival)
        if answers:
            raise OSError(answers.pop(), "refused")
        write(key, content, mode=mode)

    monkeypatch.setattr(store._store, "pipe_file", contested)
    monkeypatch.setattr(storage, "_PAUSES", (0, 0))
    if holder:
        store.create("claim", b"ours")
    else:
        with pytest.raises(TfdbgSqlError, match="refused"):
            store.create("claim", b"ours")
    assert store.read("claim") == holder


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="only Linux pins a process")
def test_workers_are_as_many_as_the_cores_that_may_be_used():
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    ask = "from tfdbg_sql.store.cores import cores; print(cores())"
    assert subprocess.check_output([sys.executable, "-c", f"{pin}; {ask}"], text=True) == "1\n"
