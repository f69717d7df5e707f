"""`export`: the runs of a warehouse, or of another lake, into a lake."""

from collections.abc import Sequence

from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.ingest.job import describe_runs
from tfdbg_sql.ingest.report import IngestReport, Outcome, Progress
from tfdbg_sql.query.runner import Runner
from tfdbg_sql.store import ledger
from tfdbg_sql.store.connection import Connection, Notify
from tfdbg_sql.store.identity import RunIndex, key_of
from tfdbg_sql.store.lake.catalog import open_ledger
from tfdbg_sql.store.lake.layout import Lake, has_checksums
from tfdbg_sql.store.lake.packing import renew_packs
from tfdbg_sql.store.lake.writing import Label, Writer
from tfdbg_sql.store.runs import RunRow, narrow_to_runs, run_row


def export(
    source: Connection, location: str, names: Sequence[str], progress: Progress | None, warn: Notify
) -> IngestReport:
    """Write the runs that the lake lacks or has less of. One that fails stops no other."""
    chosen = [run["run_id"] for run in Runner(source).chosen_runs(names, {})]
    lake = Lake(location, RELEASE, create=True)
    offered = ledger.load(source)
    with open_ledger(lake) as (target, stored):
        index = RunIndex(held := ledger.load(target))
        standings = {run_id: index.compare(offered[run_id]) for run_id in chosen}
        rows = {id_: run_row(target, id_) for _, id_ in standings.values() if id_ is not None}
    writer, taken = Writer(lake), set(stored)
    outcomes: list[Outcome] = []
    failures = []
    for done, run_id in enumerate(chosen, 1):
        run, sets = run_row(source, run_id), offered[run_id]
        narrow_to_runs(source, [run.name])
        standing, lake_id = standings[run_id]
        if run.status != "complete":
            failures.append(f"run {run.name} is only partly ingested; ingest its dump again first")
        elif lake_id is None:
            lake_id = lake.claim_id(key_of(sets), taken)
            taken.add(lake_id)
            writer.write(
                source, run_id, Label(lake_id, lake.claim_name(run.name, lake_id), run.tags)
            )
            outcomes.append((lake_id, "new", ledger.record_count(sets)))
        elif standing == "diverged":
            failures.append(
                f"run {run.name} and the lake's {stored[lake_id].name} each hold records that the "
                "other lacks; ingest all of its dump into the warehouse, then export again"
            )
        elif standing == "behind" or (
            standing == "same"
            and not stored[lake_id].is_stale
            and has_checksums(stored[lake_id].revision)
            and _adds_nothing(run, rows[lake_id])
        ):
            outcomes.append((lake_id, "unchanged", 0))
        else:
            label = Label(lake_id, stored[lake_id].name, rows[lake_id].tags | run.tags)
            writer.write(source, run_id, label)
            gained = ledger.record_count(sets) - ledger.record_count(held[lake_id])
            outcomes.append((lake_id, "updated", gained))
        if progress:
            progress(done, len(chosen))
    return report_on(lake, outcomes, failures, warn)


def report_on(
    lake: Lake, outcomes: list[Outcome], failures: list[str], warn: Notify
) -> IngestReport:
    """Tidy the lake after a command that wrote runs, and describe the runs that it met."""
    lake.mark_all_present()
    lake.sweep()
    renew_packs(lake, warn)
    with open_ledger(lake) as (connection, stored):
        still_there = [outcome for outcome in outcomes if outcome[0] in stored]
        return IngestReport(describe_runs(connection, still_there), failures)


def _adds_nothing(run: RunRow, held: RunRow) -> bool:
    return run.tags.items() <= held.tags.items() and run.code_patterns == held.code_patterns
