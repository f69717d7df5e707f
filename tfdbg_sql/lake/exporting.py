"""`export`: the runs of a warehouse, or of another lake, into a lake."""

from collections.abc import Callable, Sequence

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest import ledger
from tfdbg_sql.ingest.job import conclude, describe_runs
from tfdbg_sql.ingest.ledger import SetLedger
from tfdbg_sql.ingest.report import IngestReport, Outcome
from tfdbg_sql.lake.catalog import survey
from tfdbg_sql.lake.focus import focus
from tfdbg_sql.lake.layout import Lake
from tfdbg_sql.lake.matching import Holdings, key_of, record_count
from tfdbg_sql.lake.reading import StoredRun
from tfdbg_sql.lake.tables import code_patterns, run_folders
from tfdbg_sql.lake.writing import Label, Writer
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.runs import find_run, tags_of


def export(
    source: Connection,
    location: str,
    names: Sequence[str],
    progress: Callable[[int, int], None] | None = None,
) -> IngestReport:
    """A run that cannot be exported does not stop the others."""
    chosen = _chosen(source, names)
    lake = Lake(location, create=True)
    offered = ledger.load(source)
    outcomes, failures = [], []
    with survey(lake) as (target, stored):
        exporter = _Exporter(source, lake, target, stored)
        for done, (run_id, name, status) in enumerate(chosen, 1):
            if status != "complete":
                failures.append(f"run {name} is only partly ingested; ingest its dump again first")
            else:
                try:
                    outcomes.append(exporter.export(run_id, name, offered[run_id]))
                except _DivergedError as error:
                    failures.append(str(error))
            if progress:
                progress(done, len(chosen))
    lake.sweep(run_folders())
    with survey(lake) as (target, _):
        return conclude(IngestReport(describe_runs(target, outcomes), failures))


def _chosen(source: Connection, names: Sequence[str]) -> list[tuple[int, str, str]]:
    wanted = {find_run(source, name)[0] for name in names}
    runs = source.execute("SELECT run_id, name, status FROM internal.runs ORDER BY started_at, 1")
    return [run for run in runs.fetchall() if run[0] in wanted or not names]


class _DivergedError(TfdbgSqlError):
    """Neither copy of a run holds all that the other does."""


class _Exporter:
    def __init__(
        self, source: Connection, lake: Lake, target: Connection, stored: dict[int, StoredRun]
    ) -> None:
        self._source, self._lake, self._target, self._stored = source, lake, target, stored
        self._held = ledger.load(target)
        self._holdings = Holdings(self._held)
        self._taken = set(stored)
        self._writer = Writer(lake)

    def export(self, run_id: int, name: str, sets: list[SetLedger]) -> Outcome:
        focus(self._source, [name])
        standing, lake_id = self._holdings.match(sets)
        tags = tags_of(self._source, run_id)
        if lake_id is None:
            lake_id = self._lake.claim_id(key_of(sets), self._taken)
            self._taken.add(lake_id)
            label = Label(lake_id, self._lake.claim_name(name, lake_id), tags)
            self._writer.write(self._source, run_id, label)
            return lake_id, "new", record_count(sets)
        stored, held_tags = self._stored[lake_id], tags_of(self._target, lake_id)
        if standing == "diverged":
            raise _DivergedError(
                f"run {name} and the lake's {stored.name} each hold records that the other lacks; "
                "ingest all of its dump into the warehouse, then export again"
            )
        is_as_stored = (
            not stored.is_stale
            and tags.items() <= held_tags.items()
            and code_patterns(self._source, run_id) == code_patterns(self._target, lake_id)
        )
        if standing == "behind" or (standing == "same" and is_as_stored):
            return lake_id, "unchanged", 0
        self._writer.write(self._source, run_id, Label(lake_id, stored.name, held_tags | tags))
        return lake_id, "updated", record_count(sets) - record_count(self._held[lake_id])
