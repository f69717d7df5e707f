"""`ingest LAKE`: the runs of lakes into a warehouse."""

from collections.abc import Sequence

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest import registry
from tfdbg_sql.ingest.failures import noting_failure
from tfdbg_sql.ingest.job import describe_runs, ingest
from tfdbg_sql.ingest.report import Change, IngestOptions, IngestReport, Outcome, Progress
from tfdbg_sql.store import ledger
from tfdbg_sql.store.base import Store
from tfdbg_sql.store.connection import Connection, transaction
from tfdbg_sql.store.identity import RunIndex, Standing
from tfdbg_sql.store.lake.catalog import open_ledger
from tfdbg_sql.store.lake.descriptions import StoredRun
from tfdbg_sql.store.lake.layout import Lake
from tfdbg_sql.store.lake.loading import load_run, row_group_size
from tfdbg_sql.store.memory import limit_memory
from tfdbg_sql.store.rows import RunTables
from tfdbg_sql.store.runs import change_tags, name_runs, remove_run, run_row


def ingest_with_lakes(
    store: Store,
    lakes: Sequence[str],
    dumps: Sequence[str],
    options: IngestOptions,
    progress: Progress | None,
) -> IngestReport:
    """Take in the lakes' runs, and then whatever the dumps add to them."""
    reports = [_import(store, lake, options) for lake in [Lake(at, store.release) for at in lakes]]
    if dumps:
        try:
            reports.append(ingest(store, dumps, options, progress))
        except TfdbgSqlError as error:
            reports.append(IngestReport([], [str(error)]))
    runs = [run for report in reports for run in report.runs]
    return IngestReport(runs, [failure for report in reports for failure in report.failures])


def _import(store: Store, lake: Lake, options: IngestOptions) -> IngestReport:
    """Take in the runs of one lake. One that cannot be read does not stop the others."""
    with open_ledger(lake) as (source, stored):
        offered = ledger.load(source)
    outcomes: list[Outcome] = []
    failures: list[str] = []
    size = row_group_size(lake, stored.values())
    with store.open(write=True, create=True, row_group_size=size) as connection:
        limit_memory(connection)
        held = ledger.load(connection)
        index = RunIndex(held)
        for run in stored.values():
            sets = offered[run.run_id]
            standing, run_id = index.compare(sets)
            if standing == "diverged":
                failures.append(
                    f"the lake's run {run.name} and the warehouse's copy each hold records that "
                    "the other lacks; `rm` that copy, or ingest the lake into another warehouse"
                )
                continue
            gained = ledger.record_count(sets) - ledger.record_count(held.get(run_id or 0, []))
            with noting_failure(lake.root, failures):
                with transaction(connection):
                    taken, change = _import_run(connection, lake, run, standing, run_id, options)
                    if run_id and options.name and len(stored) == 1:
                        name_runs(connection, {run_id: options.name})
                outcomes.append((taken, change, max(gained, 0)))
        return IngestReport(describe_runs(connection, outcomes), failures)


def _import_run(
    connection: Connection,
    lake: Lake,
    run: StoredRun,
    standing: Standing,
    run_id: int | None,
    options: IngestOptions,
) -> tuple[int, Change]:
    """Add or renew a run. A renewed one keeps its id, name, tags and code patterns here."""
    change: Change = "unchanged"
    tags, patterns = dict(options.tags), options.code_patterns
    if run_id is None:
        run_id, change = registry.next_run_id(connection), "new"
        load_run(connection, lake, run, run_id, options.name or run.name)
    else:
        own = run_row(connection, run_id)
        if standing == "ahead" or (standing == "same" and own.status != "complete"):
            remove_run(connection, run_id)
            load_run(connection, lake, run, run_id, own.name)
            change, tags = "updated", own.tags | tags
            patterns = patterns if any(patterns) else own.code_patterns
    change_tags(connection, run_id, tags)
    if registry.set_code_patterns(RunTables(connection, run_id), patterns):
        lake.release.relink(connection, run_id)
        change = "new" if change == "new" else "updated"
    return run_id, change
