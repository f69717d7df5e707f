"""One ingest from start to end: find the dumps, plan, read each run, report."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

from tfdbg_sql.dump.discovery import NoDumpError, find_file_sets
from tfdbg_sql.dump.file_sets import FileSet, Identity
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest import groups, registry, tuning
from tfdbg_sql.ingest.failures import noting_failure
from tfdbg_sql.ingest.planning import Planner, RunPlan
from tfdbg_sql.ingest.report import (
    IngestedRun,
    IngestError,
    IngestOptions,
    IngestReport,
    Outcome,
    Progress,
)
from tfdbg_sql.ingest.run import RunIngest
from tfdbg_sql.store.connection import Connection, transaction
from tfdbg_sql.store.runs import change_tags

# Opens the warehouse for writing, with row groups of the given size or DuckDB's own.
Opener = Callable[[int | None], AbstractContextManager[Connection]]


def ingest(
    open_warehouse: Opener,
    paths: Sequence[str],
    options: IngestOptions,
    progress: Progress | None = None,
) -> IngestReport:
    """One unreadable dump does not stop the others. If none can be read, nothing is created."""
    failures: list[str] = []
    sets = discover(paths, failures)
    if not sets:
        raise NoDumpError("; ".join(failures) or "no path was given")
    with open_warehouse(tuning.row_group_size(found for found, _ in sets)) as connection:
        tuning.configure(connection)
        planner = Planner(connection)
        for found, identity in sets:
            with noting_failure(found.folder, failures):
                planner.add(found, identity)
        outcomes = list(_carry_out(connection, planner.plans, options, progress, failures))
        report = IngestReport(describe_runs(connection, outcomes), failures)
    return conclude(report, options.strict)


def conclude(report: IngestReport, strict: bool = False) -> IngestReport:
    """The report, or an error that holds it if something failed."""
    complaints = report.failures + [
        f"run {run.name} is not whole ({', '.join(run.losses)}), which --strict does not allow"
        for run in report.runs
        if strict and run.losses
    ]
    if complaints:
        more = f" (and {len(complaints) - 1} more)" if len(complaints) > 1 else ""
        raise IngestError(complaints[0] + more, report)
    return report


def discover(paths: Sequence[str], failures: list[str]) -> list[tuple[FileSet, Identity | None]]:
    """The sets under all paths, earliest first."""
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
    return sorted(sets, key=lambda pair: pair[1].started if pair[1] else math.inf)


def _carry_out(
    connection: Connection,
    plans: list[RunPlan],
    options: IngestOptions,
    progress: Progress | None,
    failures: list[str],
) -> Iterator[Outcome]:
    advance = _meter(sum(plan.bytes_to_read() for plan in plans), progress)
    for plan, outcome in groups.ingest_what_suits(connection, plans, options):
        if outcome:
            advance(plan.bytes_to_read())
        else:
            with noting_failure(plan.sets[0].folder, failures), transaction(connection):
                if plan.run_id and options.name and len(plans) == 1:
                    registry.rename_run(connection, plan.run_id, options.name)
                outcome = ingest_run(connection, plan, options, advance)
        if outcome:
            yield outcome


def _meter(total: int, progress: Progress | None) -> Callable[[int], None]:
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    return advance


def ingest_run(
    connection: Connection,
    plan: RunPlan,
    options: IngestOptions,
    advance: Callable[[int], None] = lambda _: None,
) -> Outcome:
    """Call it within a transaction."""
    run_id = plan.run_id or registry.add_run(connection, options.name or plan.default_name)
    registry.absorb_runs(connection, run_id, plan.absorbed)
    if options.tags:
        change_tags(connection, run_id, options.tags)
    relink = registry.set_code_patterns(connection, run_id, options.user_code, options.library_code)
    if not (plan.reads or relink):
        return run_id, "unchanged", 0
    reading = RunIngest(connection, run_id, plan, advance)
    reading.run()
    options.after_link(connection, run_id)
    if plan.run_id is None:
        return run_id, "new", reading.new_records
    return run_id, "updated" if reading.new_records or relink else "unchanged", reading.new_records


def describe_runs(connection: Connection, outcomes: list[Outcome]) -> list[IngestedRun]:
    facts = {
        run_id: rest
        for run_id, *rest in connection.execute(
            """
            WITH counts AS (
                SELECT run_id, kind, count(*) AS n FROM ingest_problems
                WHERE severity <> 'info' GROUP BY ALL
            ), losses AS (
                SELECT run_id, map(list(kind ORDER BY kind), list(n ORDER BY kind)) AS losses
                FROM counts GROUP BY run_id
            )
            SELECT run_id, name, path, mode, trace_count, execution_count, losses
            FROM runs LEFT JOIN losses USING (run_id)
            """
        ).fetchall()
    }
    described = []
    for run_id, change, new_records in outcomes:
        name, path, mode, traces, executions, losses = facts[run_id]
        described.append(
            IngestedRun(
                name, run_id, path, change, new_records, mode, traces, executions, losses or {}
            )
        )
    return described
