"""`lake ingest`: dumps into a lake. Each run is a task, which does an ordinary ingest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from tfdbg_sql.access.blank import scratch_warehouse
from tfdbg_sql.access.opening import open_warehouse
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest import ledger
from tfdbg_sql.ingest.failures import noting_failure
from tfdbg_sql.ingest.job import conclude, describe_runs, discover, ingest
from tfdbg_sql.ingest.planning import Planner, RunPlan
from tfdbg_sql.ingest.report import IngestOptions, IngestReport, Outcome
from tfdbg_sql.lake.catalog import survey
from tfdbg_sql.lake.cluster import Cluster, scratch_folder
from tfdbg_sql.lake.layout import Lake
from tfdbg_sql.lake.loading import load_into
from tfdbg_sql.lake.matching import key_of, record_count
from tfdbg_sql.lake.reading import StoredRun
from tfdbg_sql.lake.tables import code_patterns, run_folders
from tfdbg_sql.lake.writing import Label, Writer
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.runs import tags_of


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
    progress: Callable[[int, int], None] | None = None,
) -> IngestReport:
    """Only this process looks at all dumps, to tell which file sets make a run."""
    failures: list[str] = []
    sets = discover(paths, failures)
    if not sets:
        raise TfdbgSqlError("; ".join(failures) or "no path was given")
    lake = Lake(location, create=True)
    outcomes: list[Outcome] = []
    tasks = []
    with survey(lake) as (connection, stored):
        before = {run_id: record_count(sets) for run_id, sets in ledger.load(connection).items()}
        planner = Planner(connection)
        files = {}
        for found, identity in sets:
            with noting_failure(found.folder, failures):
                planner.add(found, identity)
                files[identity or (found.folder, found.prefix)] = next(iter(found.files.values()))
        taken = set(stored)
        for plan in planner.plans:
            if plan.run_id and not plan.reads and _is_as_asked(connection, stored, plan, options):
                outcomes.append((plan.run_id, "unchanged", 0))
                continue
            run_id = plan.run_id or lake.claim_id(key_of(plan.sets), taken)
            taken.add(run_id)
            wanted = options.name or plan.default_name
            name = stored[run_id].name if plan.run_id else lake.claim_name(wanted, run_id)
            keys = [known.identity or (known.folder, known.prefix) for known in plan.sets]
            own = [next(iter(found.files.values())) for _, found in plan.reads]
            own = own or [files[key] for key in keys if key in files]
            own_paths = tuple(file.path for file in own)
            tasks.append(RunTask(lake.root, run_id, name, own_paths, tuple(plan.absorbed), options))
    for done, (task, records) in enumerate(cluster.run(_ingest_run, tasks), 1):
        if isinstance(records, TfdbgSqlError):
            failures.append(f"run {task.name}: {records}")
        else:
            for stray in task.absorbed:
                lake.remove_run(run_folders(), stray, stored[stray].name)
            gained = records - before.get(task.run_id, 0)
            outcomes.append((task.run_id, "updated" if task.run_id in before else "new", gained))
        if progress:
            progress(done, len(tasks))
    lake.sweep(run_folders())
    with survey(lake) as (connection, stored):
        runs = describe_runs(connection, [outcome for outcome in outcomes if outcome[0] in stored])
    return conclude(IngestReport(sorted(runs, key=lambda run: run.name), failures), options.strict)


def _is_as_asked(
    connection: Connection, stored: dict[int, StoredRun], plan: RunPlan, options: IngestOptions
) -> bool:
    run = stored[plan.run_id or 0]
    patterns = options.user_code, options.library_code
    return (
        not run.is_stale
        and options.tags.items() <= tags_of(connection, run.run_id).items()
        and (not any(patterns) or patterns == code_patterns(connection, run.run_id))
    )


def _ingest_run(task: RunTask) -> int:
    """Bring one run of the lake up to date, and return its number of records."""
    lake = Lake(task.lake)
    with scratch_warehouse(scratch_folder()) as path:
        # Going on from the lake's copy keeps its tags, and the sets whose files have gone.
        load_into(path, lake, lake.committed(task.run_id, *task.absorbed))
        report = ingest(
            lambda size: open_warehouse(path, write=True, row_group_size=size),
            task.paths,
            replace(task.options, name=None, strict=False),
        )
        if len(report.runs) != 1:
            raise TfdbgSqlError("its dump changed while it was read; run the command again")
        run_id = report.runs[0].run_id
        with open_warehouse(path) as connection:
            label = Label(task.run_id, task.name, tags_of(connection, run_id))
            Writer(lake, path.parent).write(connection, run_id, label)
            return record_count(ledger.load(connection)[run_id])
