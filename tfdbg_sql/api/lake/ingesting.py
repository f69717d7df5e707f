"""`lake ingest`: dumps into a lake. Each run is a task, which does an ordinary ingest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tfdbg_sql.api.lake.cluster import Cluster, scratch_folder
from tfdbg_sql.api.lake.exporting import report_on
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest.job import discover, ingest
from tfdbg_sql.ingest.planning import plan_runs
from tfdbg_sql.ingest.report import IngestOptions, IngestReport, Outcome, Progress, require_success
from tfdbg_sql.store import ledger
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.file import FileStore
from tfdbg_sql.store.identity import key_of
from tfdbg_sql.store.lake.catalog import open_ledger
from tfdbg_sql.store.lake.descriptions import StoredRun
from tfdbg_sql.store.lake.layout import Lake
from tfdbg_sql.store.lake.loading import load_into
from tfdbg_sql.store.lake.writing import Label, Writer
from tfdbg_sql.store.runs import run_row


@dataclass(frozen=True)
class RunTask:
    lake: str
    run_id: int
    name: str
    paths: tuple[str, ...]  # One file of each of the run's sets.
    absorbed: tuple[int, ...]  # Runs of the lake that turn out to be parts of this one.
    options: IngestOptions


def ingest_on_cluster(
    location: str,
    paths: Sequence[str],
    options: IngestOptions,
    cluster: Cluster,
    progress: Progress | None,
) -> IngestReport:
    """Tell here which file sets make a run, and give each run with news to a worker."""
    failures: list[str] = []
    sets = discover(paths, failures)
    lake = Lake(location, options.release, create=True)
    outcomes: list[Outcome] = []
    tasks = []
    with open_ledger(lake) as (connection, stored):
        before = {id_: ledger.record_count(sets) for id_, sets in ledger.load(connection).items()}
        taken = set(stored)
        for plan in plan_runs(connection, sets, failures):
            run = stored.get(plan.run_id or 0)
            if run and not plan.reads and _has_options(connection, run, options):
                outcomes.append((run.run_id, "unchanged", 0))
                continue
            run_id = plan.run_id or lake.claim_id(key_of(plan.sets), taken)
            taken.add(run_id)
            name = run.name if run else lake.claim_name(options.name or plan.default_name, run_id)
            own = plan.reads.values() or plan.seen
            own_paths = tuple(next(iter(found.files.values())).path for found in own)
            tasks.append(RunTask(lake.root, run_id, name, own_paths, tuple(plan.absorbed), options))
    for done, (task, records) in enumerate(cluster.run(_ingest_run, tasks), 1):
        if isinstance(records, TfdbgSqlError):
            failures.append(f"run {task.name}: {records}")
        else:
            for stray in task.absorbed:
                lake.remove_run(stray, stored[stray].name)
            gained = records - before.get(task.run_id, 0)
            outcomes.append((task.run_id, "updated" if task.run_id in before else "new", gained))
        if progress:
            progress(done, len(tasks))
    report = report_on(lake, outcomes, failures, cluster.notify)
    report.runs.sort(key=lambda run: run.name)
    return report


def _has_options(connection: Connection, run: StoredRun, options: IngestOptions) -> bool:
    row, patterns = run_row(connection, run.run_id), options.code_patterns
    return (
        not run.is_stale
        and options.tags.items() <= row.tags.items()
        and (not any(patterns) or patterns == row.code_patterns)
    )


def _ingest_run(task: RunTask) -> int:
    """Bring one run of the lake up to date, and return its number of records."""
    lake = Lake(task.lake, task.options.release)
    with lake.release.scratch_warehouse(scratch_folder()) as path:
        # Going on from the lake's copy keeps its tags, and the sets whose files have gone.
        load_into(path, lake, lake.committed(task.run_id, *task.absorbed))
        store = FileStore(path, lake.release)
        report = require_success(ingest(store, task.paths, replace(task.options, name=None)))
        if len(report.runs) != 1:
            raise TfdbgSqlError("its dump changed while it was read; run the command again")
        run_id = report.runs[0].run_id
        with store.open() as connection:
            label = Label(task.run_id, task.name, run_row(connection, run_id).tags)
            Writer(lake, path.parent).write(connection, run_id, label)
            return ledger.record_count(ledger.load(connection)[run_id])
