"""Reads what is new in one run. Rows and ledger commit together, so any death can be resumed."""

from collections.abc import Callable
from contextlib import closing
from typing import BinaryIO

from tfdbg_sql.dump.file_sets import KINDS, DumpFile, FileSet
from tfdbg_sql.dump.problems import Problem
from tfdbg_sql.ingest import registry
from tfdbg_sql.ingest.batches import Batch
from tfdbg_sql.ingest.interning import Interner
from tfdbg_sql.ingest.pipeline import batches_of
from tfdbg_sql.ingest.planning import RunPlan
from tfdbg_sql.ingest.trace_rows import TraceWriter
from tfdbg_sql.model.linker import Occasion, RunLinker
from tfdbg_sql.store import ledger, positions
from tfdbg_sql.store.ledger import Entry, SetLedger
from tfdbg_sql.store.rows import Row, RunTables

COMMIT_BYTES = 256 << 20  # The most that an interrupted ingest must read again.
_TRACES = "graph_execution_traces"


class RunIngest:
    """Reads one run, in the caller's transaction, which it commits and begins anew as it goes."""

    def __init__(self, run: RunTables, plan: RunPlan, advance: Callable[[int], None]) -> None:
        self.new_records = 0
        self._run = run
        self._plan = plan
        self._advance = advance
        self._interner = Interner(run)
        self._linker: RunLinker | None = None
        self._uncommitted_bytes = 0
        self._problems: list[Row] = []

    def run(self) -> None:
        registry.number_sets(self._run, self._plan.sets)
        for known, found in self._plan.reads.items():
            self._note_paths(known, found)
        # Traces come last, so that each gets its links as it is written, without an update.
        for known, found in self._plan.reads.items():
            for kind in KINDS[:-1]:
                self._read(known, kind, found.files.get(kind))
        self._write_problems()
        self._linker = RunLinker(self._run, self._occasion())
        for known, found in self._plan.reads.items():
            self._read(known, _TRACES, found.files.get(_TRACES))
        self._save("complete")
        self._linker.finish()

    def _occasion(self) -> Occasion:
        if self._plan.run_id is None:
            return "new"
        return "grown" if self._plan.reads else "outdated"

    def _note_paths(self, known: SetLedger, found: FileSet) -> None:
        known.folder, known.prefix = found.folder, found.prefix
        for kind in KINDS:
            file = found.files.get(kind)
            path = file.path if file else f"{found.folder}/{found.prefix}.{kind}"
            known.entries.setdefault(kind, Entry(kind, path)).file = path

    def _read(self, known: SetLedger, kind: str, source: DumpFile | None) -> None:
        entry, file_id = known.entries[kind], positions.file_id(known.set_id or 0, kind)
        if source is None and entry.size is not None:
            return  # What was read from it stays.
        self._forget_tail_problems(file_id, entry)
        if source is None:
            self._note(file_id, Problem(0, "missing_file", "warning", f"there is no {kind} file"))
            return
        entry.size, entry.modified = source.size, source.modified
        if not source.size and not entry.bytes_consumed:
            self._note(file_id, Problem(0, "empty_file", "info", f"the {kind} file is empty"))
            return
        with source.open() as file:
            change = _change_since_read(file, source, entry)
        if change:
            self._note(file_id, change)
        elif source.size > entry.bytes_consumed:
            self._consume(source, file_id, entry)
        if source.size > positions.MAX_FILE_BYTES:
            message = f"only the first {positions.MAX_FILE_BYTES:,} bytes of a file are read"
            self._note(file_id, Problem(entry.bytes_consumed, "file_too_large", "error", message))

    def _consume(self, source: DumpFile, file_id: int, entry: Entry) -> None:
        size = min(source.size, positions.MAX_FILE_BYTES)
        traces = TraceWriter(self._run, file_id)
        with closing(batches_of(source, file_id, entry.bytes_consumed, size)) as batches:
            for batch in batches:
                self._write(batch)
                if len(batch.traces.offsets):
                    traces.write(batch.traces, self._linker)
                self._count(batch, entry)
                if self._uncommitted_bytes >= COMMIT_BYTES and size - batch.end > COMMIT_BYTES // 4:
                    traces.flush()
                    _take_fingerprint(source, entry)
                    self._commit()
        traces.flush()
        _take_fingerprint(source, entry)

    def _count(self, batch: Batch, entry: Entry) -> None:
        self._advance(batch.end - entry.bytes_consumed)
        self._uncommitted_bytes += batch.end - entry.bytes_consumed
        self.new_records += batch.record_count
        entry.bytes_consumed = batch.end
        entry.records_consumed += batch.record_count

    def _write(self, batch: Batch) -> None:
        self._interner.write(batch)
        for table, rows in batch.tables.items():
            self._run.insert(table, rows)
        if self._linker and batch.tables:  # Other events among the traces: legal, if never seen.
            self._linker.is_stale = True
        if "annotations" in batch.tables:
            notes = batch.tables["annotations"].to_pylist()
            tags = {note["key"]: note["value"] for note in notes if note["kind"] == "tag"}
            registry.adopt_recorded_tags(self._run, tags)
        raw = batch.raw_tensors.items()
        self._run.insert("raw_tensors", ({"tensor_id": id_, "tensor_proto": p} for id_, p in raw))
        for problem in batch.problems:
            self._note(batch.file_id, problem)

    def _note(self, file_id: int, problem: Problem) -> None:
        self._problems.append(problem.row(positions.position(file_id, problem.offset)))
        if len(self._problems) >= 10_000:
            self._write_problems()

    def _write_problems(self) -> None:
        self._run.insert("problems", self._problems)
        self._problems = []

    def _forget_tail_problems(self, file_id: int, entry: Entry) -> None:
        """Delete the problems of the unread bytes. Reading them finds those that still hold."""
        if self._plan.run_id is not None:
            unread = f"internal.offset_of(event_id) >= {entry.bytes_consumed}"
            self._run.delete("problems", f"internal.file_of(event_id) = {file_id} AND {unread}")

    def _save(self, status: str) -> None:
        self._write_problems()
        ledger.save(self._run, self._plan.sets)
        registry.update_run_row(self._run, self._plan.sets[0].folder, status)

    def _commit(self) -> None:
        self._save("partial")
        self._run.connection.commit()
        self._run.connection.begin()
        self._uncommitted_bytes = 0


def _take_fingerprint(source: DumpFile, entry: Entry) -> None:
    with source.open() as file:
        entry.fingerprint = ledger.fingerprint(file, entry.bytes_consumed)


def _change_since_read(file: BinaryIO, source: DumpFile, entry: Entry) -> Problem | None:
    consumed = entry.bytes_consumed
    remedy = "the rows read before stay; to read it anew, `rm` the run and ingest again"
    if source.size < consumed:
        message = f"the file shrank from {consumed:,} to {source.size:,} bytes; {remedy}"
        return Problem(consumed, "file_shrank", "error", message)
    if ledger.fingerprint(file, consumed) != entry.fingerprint:
        return Problem(consumed, "file_replaced", "error", f"the file was replaced; {remedy}")
    return None
