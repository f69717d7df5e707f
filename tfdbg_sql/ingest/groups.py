"""Spreads a tree of many small runs over the cores.

A small run costs Python work and a hundred short statements, which threads cannot share out. So
other processes each ingest a group of runs into a scratch warehouse, and the caller copies those
in, in order. That also keeps a run's cost the same however large the warehouse has grown.
"""

import itertools
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tfdbg_sql.ingest import registry
from tfdbg_sql.ingest.planning import RunPlan
from tfdbg_sql.ingest.report import IngestOptions, Outcome
from tfdbg_sql.store.connection import Connection, transaction
from tfdbg_sql.store.cores import cores
from tfdbg_sql.store.runs import copy_runs, name_runs, table_columns
from tfdbg_sql.store.sql_text import quote

MIN_RUNS = 16  # Fewer are read sooner than two processes start.
MAX_GROUP = 100
_SMALL_RUN_BYTES = 32 << 20
_MOST_WORKERS = 8


class Group(NamedTuple):
    plans: list[RunPlan]
    warehouse: Path
    worker: subprocess.Popen[bytes]
    cleanup: ExitStack


def ingest_small_runs(
    connection: Connection, plans: list[RunPlan], options: IngestOptions
) -> Iterator[tuple[RunPlan, Outcome | None]]:
    """Each plan in turn, with its outcome; or with None, if the caller is to carry it out.

    So whatever goes wrong in a worker goes wrong again in the caller, where it can be reported.
    """
    for suits, neighbours in itertools.groupby(plans, _is_small_and_local):
        stretch = list(neighbours)
        if suits and len(stretch) >= MIN_RUNS:
            yield from _ingest_in_groups(connection, stretch, options)
        else:
            yield from ((plan, None) for plan in stretch)


def _is_small_and_local(plan: RunPlan) -> bool:
    is_new = plan.run_id is None and not plan.absorbed
    if cores() == 1 or not is_new or plan.bytes_to_read() > _SMALL_RUN_BYTES:
        return False
    return all(Path(found.folder).is_dir() for found in plan.reads.values())  # No archive or URL.


def _ingest_in_groups(
    connection: Connection, plans: list[RunPlan], options: IngestOptions
) -> Iterator[tuple[RunPlan, Outcome | None]]:
    workers = min(cores(), _MOST_WORKERS)
    size = min(-(-len(plans) // workers), MAX_GROUP)
    waiting = (plans[start : start + size] for start in range(0, len(plans), size))
    with ExitStack() as everything:
        started = (_start(group, options, everything) for group in waiting)
        running = deque(itertools.islice(started, workers))
        while running:
            group = running.popleft()
            succeeded = group.worker.wait() == 0
            running.extend(itertools.islice(started, 1))
            outcomes = _copy_in(connection, group, options) if succeeded else []
            group.cleanup.close()
            yield from itertools.zip_longest(group.plans, outcomes)


def _start(plans: list[RunPlan], options: IngestOptions, everything: ExitStack) -> Group:
    cleanup = everything.enter_context(ExitStack())
    warehouse = cleanup.enter_context(options.release.scratch_warehouse())
    task = warehouse.with_name("task.pickle")
    task.write_bytes(pickle.dumps((warehouse, plans, options)))
    # Not multiprocessing, which would run the script of a Python caller again in each worker.
    command = [sys.executable, "-P", "-m", "tfdbg_sql.ingest.worker", str(task)]
    quiet = subprocess.DEVNULL
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    cleanup.enter_context(worker)
    cleanup.callback(worker.kill)
    return Group(plans, warehouse, worker, cleanup)


def _copy_in(connection: Connection, group: Group, options: IngestOptions) -> list[Outcome]:
    connection.execute(f"ATTACH {quote(str(group.warehouse))} AS scratch (READ_ONLY)")
    with transaction(connection):
        first = registry.next_run_id(connection)
        rows = {table: f"FROM scratch.internal.{table}" for table in table_columns(connection)}
        texts = "FROM scratch.internal.source_texts WHERE text_id IN {}".format
        copy_runs(connection, rows, f"run_id + {first - 1}", texts)
        names = (options.name or plan.default_name for plan in group.plans)
        name_runs(connection, dict(enumerate(names, first)))
        counts = connection.execute(
            "SELECT run_id, sum(records_consumed) FROM internal.ledger "
            f"WHERE run_id >= {first} GROUP BY run_id ORDER BY run_id"
        ).fetchall()
    connection.execute("DETACH scratch")
    return [(run_id, "new", records) for run_id, records in counts]
