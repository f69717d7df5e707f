"""`ingest LAKE`: the runs of lakes into a warehouse."""

from collections.abc import Sequence
from dataclasses import replace

from tfdbg_sql.api.upkeep import relink
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest import ledger, registry
from tfdbg_sql.ingest.failures import noting_failure
from tfdbg_sql.ingest.job import Opener, conclude, describe_runs, ingest
from tfdbg_sql.ingest.ledger import SetLedger
from tfdbg_sql.ingest.report import (
    Change,
    IngestError,
    IngestOptions,
    IngestReport,
    Outcome,
    Progress,
)
from tfdbg_sql.lake.catalog import bad_files_in_words, survey
from tfdbg_sql.lake.layout import Lake
from tfdbg_sql.lake.loading import load_run, row_group_size
from tfdbg_sql.lake.matching import Holdings, Match, record_count
from tfdbg_sql.lake.reading import StoredRun
from tfdbg_sql.lake.tables import code_patterns
from tfdbg_sql.store.connection import Connection, transaction
from tfdbg_sql.store.memory import limit_memory
from tfdbg_sql.store.runs import change_tags, remove_run, tags_of


def ingest_with_lakes(
    open_warehouse: Opener,
    lakes: Sequence[str],
    dumps: Sequence[str],
    options: IngestOptions,
    progress: Progress | None = None,
) -> IngestReport:
    """Take in the lakes' runs, and then whatever the dumps add to them."""
    failures: list[str] = []
    runs = []
    for lake in [Lake(location) for location in lakes]:
        with survey(lake) as (source, stored):
            offered = ledger.load(source)
        size = row_group_size(lake, stored.values())
        with open_warehouse(size) as connection:
            limit_memory(connection)
            outcomes = _import(connection, lake, stored, offered, options, failures)
            runs += describe_runs(connection, outcomes)
    if dumps:
        try:
            runs += ingest(open_warehouse, dumps, replace(options, strict=False), progress).runs
        except IngestError as error:
            runs += error.report.runs
            failures += error.report.failures
        except TfdbgSqlError as error:
            failures.append(str(error))
    return conclude(IngestReport(runs, failures), options.strict)


def _import(
    connection: Connection,
    lake: Lake,
    stored: dict[int, StoredRun],
    offered: dict[int, list[SetLedger]],
    options: IngestOptions,
    failures: list[str],
) -> list[Outcome]:
    """One run that cannot be read does not stop the others."""
    held = ledger.load(connection)
    holdings = Holdings(held)
    outcomes: list[Outcome] = []
    for run in stored.values():
        standing, run_id = match = holdings.match(offered[run.run_id])
        if standing == "diverged":
            failures.append(
                f"the lake's run {run.name} and the warehouse's copy each hold records that the "
                "other lacks; `rm` that copy, or ingest the lake into another warehouse"
            )
            continue
        gained = record_count(offered[run.run_id]) - record_count(held.get(run_id or 0, []))
        with noting_failure(lake.root, failures), bad_files_in_words(lake):
            with transaction(connection):
                taken, change = _take(connection, lake, run, match, options)
                if run_id and options.name and len(stored) == 1:
                    registry.rename_run(connection, run_id, options.name)
            outcomes.append((taken, change, max(gained, 0)))
    return outcomes


def _take(
    connection: Connection, lake: Lake, run: StoredRun, match: Match, options: IngestOptions
) -> tuple[int, Change]:
    standing, run_id = match
    change: Change = "unchanged"
    if run_id is None:
        run_id, change = _add(connection, lake, run, options.name), "new"
    elif standing == "ahead" or (standing == "same" and _is_partial(connection, run_id)):
        _renew(connection, lake, run, run_id)
        change = "updated"
    change_tags(connection, run_id, options.tags)
    if registry.set_code_patterns(connection, run_id, options.user_code, options.library_code):
        relink(connection, run_id)
        change = "new" if change == "new" else "updated"
    return run_id, change


def _add(connection: Connection, lake: Lake, run: StoredRun, name: str | None) -> int:
    run_id = registry.add_run(connection, name or run.name)
    [(unique,)] = connection.execute(
        f"DELETE FROM internal.runs WHERE run_id = {run_id} RETURNING name"
    ).fetchall()
    load_run(connection, lake, run, run_id, unique)
    return run_id


def _renew(connection: Connection, lake: Lake, run: StoredRun, run_id: int) -> None:
    """The run keeps the id, name, tags and code patterns that it has here."""
    [(name,)] = connection.execute(
        f"SELECT name FROM internal.runs WHERE run_id = {run_id}"
    ).fetchall()
    tags, (user, library) = tags_of(connection, run_id), code_patterns(connection, run_id)
    remove_run(connection, run_id)
    load_run(connection, lake, run, run_id, name)
    change_tags(connection, run_id, tags)
    if registry.set_code_patterns(connection, run_id, user, library):
        relink(connection, run_id)


def _is_partial(connection: Connection, run_id: int) -> bool:
    status = connection.execute(f"SELECT status FROM internal.runs WHERE run_id = {run_id}")
    return status.fetchall() != [("complete",)]
