"""Runs tasks on Dask Distributed, which schedules them and repeats those of a lost worker."""

import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import Notify, ignore
from tfdbg_sql.store.cores import cores

Task = TypeVar("Task")
Answer = TypeVar("Answer")

_CONNECT_SECONDS = 10
# A daemon may not start processes, as an ingest of a large file does.
_LOCAL_SETTINGS = {"distributed.worker.daemon": False}


@dataclass(frozen=True)
class Cluster:
    """A running scheduler's address; without one, so many processes on this machine."""

    scheduler: str | None = None
    workers: int | None = None
    notify: Notify = ignore

    def __post_init__(self) -> None:
        if self.scheduler and self.workers:
            raise TfdbgSqlError("--workers sizes a local cluster; leave it out with --scheduler")
        try:
            import distributed  # noqa: F401
        except ImportError as error:
            raise TfdbgSqlError(
                f"this needs Dask Distributed ({error}); install tfdbg-sql with its extra [lake]"
            ) from error

    def run(
        self, work: Callable[[Task], Answer], tasks: Sequence[Task]
    ) -> Iterator[tuple[Task, Answer | TfdbgSqlError]]:
        """Each task as it ends, with its answer or its error. A task may be done more than once."""
        if not tasks:
            return
        from distributed import as_completed

        with self._client(len(tasks)) as client:
            futures = client.map(_on_worker, tasks, work=work, release=RELEASE.key(), pure=False)
            waiting = dict(zip(futures, tasks, strict=True))
            del futures  # Dask computes a result anew if it is lost while we refer to it.
            for future in as_completed(waiting, loop=client.loop):
                yield waiting.pop(future), _answer(future)

    @contextmanager
    def _client(self, task_count: int) -> Iterator[Any]:
        from distributed import Client

        with ExitStack() as stack:
            address = self.scheduler or stack.enter_context(self._local(task_count))
            try:
                client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError) as error:
                raise TfdbgSqlError(
                    f"no Dask scheduler answers at {self.scheduler}; start one with "
                    f"`dask scheduler`, or leave out --scheduler ({error})"
                ) from error
            stack.callback(client.close)
            if not client.nthreads():
                self.notify(f"Waiting for a worker to join the scheduler at {self.scheduler}")
            yield client

    @contextmanager
    def _local(self, task_count: int) -> Iterator[Any]:
        import dask.config
        from distributed import LocalCluster

        RELEASE.blank_file()  # Once, and not by each worker.
        with (
            tempfile.TemporaryDirectory(prefix="tfdbg-sql-") as scratch,
            dask.config.set(_LOCAL_SETTINGS),
            LocalCluster(
                host="127.0.0.1",
                dashboard_address=None,
                # Even without a dashboard the scheduler serves its health, by default everywhere.
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                n_workers=min(self.workers or cores(), task_count),
                threads_per_worker=1,
                memory_limit=0,  # DuckDB bounds its own.
                local_directory=scratch,
                silence_logs=logging.CRITICAL,
            ) as cluster,
        ):
            yield cluster


def scratch_folder() -> Path:
    """The worker's own folder, which Dask clears away even after the worker was killed."""
    from distributed import get_worker

    return Path(get_worker().local_directory)


def _on_worker(task: Task, work: Callable[[Task], Answer], release: str) -> Answer | TfdbgSqlError:
    if release != RELEASE.key():
        return TfdbgSqlError("a worker has another release of tfdbg-sql; install this one there")
    try:
        return work(task)
    except TfdbgSqlError as error:
        return TfdbgSqlError(str(error))


def _answer(future: Any) -> Any:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        return future.result()
    except KilledWorker:
        return TfdbgSqlError("every worker that tried it died; give the workers more memory")
    except CancelledError as error:
        raise TfdbgSqlError(
            "the scheduler was lost, or cancelled the job; run the command again to finish it"
        ) from error
    except Exception as error:
        return TfdbgSqlError(f"{type(error).__name__}: {error}".partition("\n")[0])
