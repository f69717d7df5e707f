"""Kills a command that changes a store at a random moment, and then repeats it."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.lake.contents import contents, one_revision_each
from tests.release import formats
from tests.reliability.rows import digest
from tfdbg_sql import TfdbgSqlError, Warehouse

_SMALL = ("log_of_zero", "log_of_zero_full_tensor", "eager_reciprocal", "nan_in_while")
_TREE_RUNS = 18  # Enough for worker processes.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, "tfdbg_sql.ingest.job"])


class Job(NamedTuple):
    """Each function takes a folder."""

    prepare: Callable  # And the folder of all dumps.
    work: Callable
    kept: Callable  # What must be as it was, right after a kill.
    outcome: Callable  # What must be as after undisturbed work, once the work is repeated.


def _warehouse(folder):
    return Warehouse(folder / "warehouse.duckdb", wait=20)


def _with_tree(folder, dumps):
    _warehouse(folder).ingest(dumps / "threads")
    flat = (dump for dump in sorted(dumps.iterdir()) if all(map(Path.is_file, dump.iterdir())))
    by_size = sorted(flat, key=lambda dump: sum(file.stat().st_size for file in dump.iterdir()))
    for dump in [each for each in by_size if each.name != "threads"][:_TREE_RUNS]:
        shutil.copytree(dump, folder / "tree" / dump.name)


def _with_a_removed_run(folder, dumps):
    _warehouse(folder).ingest(*(dumps / name for name in _SMALL))
    _warehouse(folder).rm(_SMALL[0])


def _of_format_1(folder, _):
    formats.unpack(formats.FOLDER / "0001.tar.xz", folder)


def _with_part_of_a_lake(folder, dumps):
    _warehouse(folder).ingest(*(dumps / name for name in _SMALL[:3]))
    _warehouse(folder).export(folder / "lake", *_SMALL[:2])
    _warehouse(folder).tag(_SMALL[1], {"is": "to be replaced"})


def _ingest(folder):
    _warehouse(folder).ingest(folder / "tree")


def _compact(folder):
    _warehouse(folder).compact()


def _open(folder):
    _warehouse(folder).runs()


def _export(folder):
    _warehouse(folder).export(folder / "lake")


def _all_rows(folder):
    return digest(_warehouse(folder))


def _recorded_rows(folder):
    return formats.digests(_warehouse(folder), formats.RECORDED)


def _kept_of_lake(folder):
    rows = contents(Warehouse(folder / "lake"))
    return {key: found for key, found in rows.items() if key[0] in _SMALL[:2] and key[1] != "runs"}


def _whole_lake(folder):
    lake = Warehouse(folder / "lake")
    return contents(lake), one_revision_each(lake), lake.lake_verify()


JOBS = {
    "tree": Job(_with_tree, _ingest, lambda at: digest(_warehouse(at), "threads"), _all_rows),
    "compact": Job(_with_a_removed_run, _compact, _all_rows, _all_rows),
    "migration": Job(_of_format_1, _open, _recorded_rows, _all_rows),
    "lake": Job(_with_part_of_a_lake, _export, _kept_of_lake, _whole_lake),
}


class Bench:
    """Trials of one job. Each begins from the same files, at the same path."""

    def __init__(self, job, dumps, scratch):
        self._job, self._folder, self._start = job, scratch / "trial", scratch / "start"
        self._folder.mkdir(parents=True)
        job.prepare(self._folder, dumps)
        self._folder.rename(self._start)
        process, began = self._begin(), time.monotonic()
        process.join()
        self._seconds = time.monotonic() - began
        self._kept, self._outcome = job.kept(self._folder), job.outcome(self._folder)

    def trial(self, chance):
        """Says who was killed."""
        process = self._begin()
        process.join(chance.uniform(0, self._seconds))
        family = _family(process)
        whom = chance.choice(["the command", "a worker", "all"]) if family[1:] else "the command"
        for victim in {"the command": family[:1], "a worker": family[-1:], "all": family}[whom]:
            with contextlib.suppress(psutil.NoSuchProcess):
                victim.kill()
        process.join(120)
        assert process.exitcode in (0, 2, -signal.SIGKILL), process.exitcode
        assert not _still_at_work(family), "workers outlive their command"
        assert self._job.kept(self._folder) == self._kept
        self._job.work(self._folder)
        assert self._job.outcome(self._folder) == self._outcome
        return "no one" if process.exitcode == 0 and not family[1:] else whom

    def _begin(self):
        shutil.rmtree(self._folder, ignore_errors=True)
        shutil.copytree(self._start, self._folder)
        process = _PROCESSES.Process(target=_as_a_command, args=(self._job.work, self._folder))
        process.start()
        return process


def _as_a_command(work, folder):
    os.environ["TMPDIR"] = str(folder)  # For what a killed one leaves there.
    try:
        work(folder)
    except TfdbgSqlError:
        raise SystemExit(2) from None


def _family(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        command = psutil.Process(process.pid)
        return [command, *command.children(recursive=True)]
    return []


def _still_at_work(family, patience=30):
    """A container's first process may leave orphans unreaped."""
    for _ in range(patience * 10):
        if not any(map(_is_alive, family)):
            return False
        time.sleep(0.1)
    return True


def _is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
