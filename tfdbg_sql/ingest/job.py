"""One ingest from start to end: find the dumps, plan, read each run, report."""

import math
from collections.abc import Callable, Iterator, Sequence

from tfdbg_sql.dump.discovery import NoDumpError, find_file_sets
from tfdbg_sql.dump.file_sets import FileSet, Identity
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest import groups, registry, tuning
from tfdbg_sql.ingest.failures import noting_failure
from tfdbg_sql.ingest.planning import RunPlan, plan_runs
from tfdbg_sql.ingest.report import IngestedRun, IngestOptions, IngestReport, Outcome, Progress
from tfdbg_sql.ingest.run import RunIngest
from tfdbg_sql.store import positions
from tfdbg_sql.store.base import Store
from tfdbg_sql.store.connection import Connection, Notify, dicts, transaction
from tfdbg_sql.store.rows import RunTables
from tfdbg_sql.store.runs import change_tags, name_runs


def ingest(
    store: Store, paths: Sequence[str], options: IngestOptions, progress: Progress | None = None
) -> IngestReport:
    """Read what is new. A dump that cannot be read is in `failures`, and stops no other."""
    failures: list[str] = []
    sets = discover(paths, failures)
    size = tuning.row_group_size(found for found, _ in sets)
    with store.open(write=True, create=True, row_group_size=size) as connection:
        tuning.configure(connection)
        plans = plan_runs(connection, sets, failures)
        _tell_of_huge_files(plans, store.wait.notify)
        outcomes = list(_carry_out(connection, plans, options, progress, failures))
        return IngestReport(describe_runs(connection, outcomes), failures)


def discover(paths: Sequence[str], failures: list[str]) -> list[tuple[FileSet, Identity | None]]:
    """The sets under all paths, earliest first. Raises if there is none, so nothing is created."""
    sets = []
    for path in paths:
        try:
            found = find_file_sets(path, failures)
        except TfdbgSqlError as error:
            failures.append(str(error))
            continue
        for file_set in found:
            with noting_failure(file_set.folder, failures):
                sets.append((file_set, file_set.identity()))
    if not sets:
        raise NoDumpError("; ".join(failures) or "no path was given")
    return sorted(sets, key=lambda pair: pair[1].started if pair[1] else math.inf)


def _tell_of_huge_files(plans: list[RunPlan], notify: Notify) -> None:
    """At once: to read up to the limit takes hours."""
    files = (f for plan in plans for found in plan.reads.values() for f in found.files.values())
    for file in files:
        if file.size > (most := positions.MAX_FILE_BYTES):
            notify(
                f"{file.path} has {file.size:,} bytes, of which only the first {most:,} are read"
            )


def _carry_out(
    connection: Connection,
    plans: list[RunPlan],
    options: IngestOptions,
    progress: Progress | None,
    failures: list[str],
) -> Iterator[Outcome]:
    done, total = 0, sum(plan.bytes_to_read() for plan in plans)

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    for plan, outcome in groups.ingest_small_runs(connection, plans, options):
        if outcome:
            advance(plan.bytes_to_read())
        else:
            with noting_failure(plan.sets[0].folder, failures), transaction(connection):
                if plan.run_id and options.name and len(plans) == 1:
                    name_runs(connection, {plan.run_id: options.name})
                outcome = ingest_run(connection, plan, options, advance)
                if plan is plans[-1]:
                    tuning.skip_the_log(connection)
        if outcome:
            yield outcome


def ingest_run(
    connection: Connection,
    plan: RunPlan,
    options: IngestOptions,
    advance: Callable[[int], None] = lambda _: None,
) -> Outcome:
    """Carry out the plan of one run. Call it within a transaction."""
    run_id = plan.run_id or registry.add_run(connection, options.name or plan.default_name)
    run = RunTables(connection, run_id)
    registry.absorb_runs(run, plan.absorbed)
    if options.tags:
        change_tags(connection, run_id, options.tags)
    relink = registry.set_code_patterns(run, options.code_patterns)
    if not (plan.reads or relink):
        return run_id, "unchanged", 0
    reading = RunIngest(run, plan, advance)
    reading.run()
    options.release.after_link(connection, run_id)
    if plan.run_id is None:
        return run_id, "new", reading.new_records
    return run_id, "updated" if reading.new_records or relink else "unchanged", reading.new_records


def describe_runs(connection: Connection, outcomes: list[Outcome]) -> list[IngestedRun]:
    """What a report says of each run that was met."""
    rows = connection.execute(
        """
        SELECT run_id, name, path, mode, trace_count, execution_count, coalesce((
            SELECT histogram(p.kind) FROM ingest_problems AS p
            WHERE p.run_id = r.run_id AND p.severity <> 'info'), MAP {}) AS losses
        FROM runs AS r
        """
    )
    runs = {run["run_id"]: run for run in dicts(rows)}
    return [IngestedRun(**runs[id_], change=change, new_records=n) for id_, change, n in outcomes]
