"""Decides which run each file set belongs to, and which sets have something new."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tfdbg_sql.dump.discovery import is_gone
from tfdbg_sql.dump.file_sets import FileSet, Identity
from tfdbg_sql.ingest.failures import noting_failure
from tfdbg_sql.store import ledger
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.identity import RunIndex
from tfdbg_sql.store.ledger import SetLedger


@dataclass(eq=False)
class RunPlan:
    run_id: int | None  # None until a new run has its row.
    sets: list[SetLedger] = field(default_factory=list)
    reads: dict[SetLedger, FileSet] = field(default_factory=dict)
    seen: list[FileSet] = field(default_factory=list)  # All that was found, with news or not.
    default_name: str = ""
    unfinished: bool = False
    absorbed: list[int] = field(default_factory=list)  # Runs whose one set belongs here instead.

    def bytes_to_read(self) -> int:
        return sum(
            max(file.size - known.consumed(kind), 0)
            for known, found in self.reads.items()
            for kind, file in found.files.items()
        )


def plan_runs(
    connection: Connection, sets: Sequence[tuple[FileSet, Identity | None]], failures: list[str]
) -> list[RunPlan]:
    """A plan for each run that the sets belong to, as it is first met. They come earliest first."""
    partial = connection.execute("SELECT run_id FROM internal.runs WHERE status = 'partial'")
    unfinished = {run_id for (run_id,) in partial.fetchall()}
    stored = [
        RunPlan(run_id, known, unfinished=run_id in unfinished)
        for run_id, known in ledger.load(connection).items()
    ]
    index = RunIndex({plan: plan.sets for plan in stored})
    plans = []
    for found, identity in sets:
        with noting_failure(found.folder, failures):
            plans.append(_place(index, found, identity))
    return list(dict.fromkeys(plans))


def _place(index: RunIndex[RunPlan], found: FileSet, identity: Identity | None) -> RunPlan:
    """Add a set to the plan of its run, and return that."""
    heads = _heads(found) if identity is None or index.some_lack_metadata else []
    known = SetLedger(found.folder, found.prefix, identity)
    match, host = index.same_set(known, heads), index.run_to_join(known)
    # Metadata that comes late may show that a stored set is no run of its own.
    stray = match and not match[1].identity and _holds_all_read(found, match[1]) and match[0].run_id
    if host and stray:
        host.absorbed.append(stray)
        match = None
    if match:
        plan, known = match
        known.identity = known.identity or identity
    else:
        plan = host or RunPlan(None, default_name=found.default_name)
        plan.sets.append(known)
    index.add(plan, known, heads)
    plan.seen.append(found)
    if _needs_reading(known, found, plan.unfinished):
        # Of several copies of a set, the fullest is read.
        plan.reads[known] = max(plan.reads.get(known, found), found, key=_size)
    return plan


def _heads(found: FileSet) -> list[str]:
    heads = []
    for candidate in found.files.values():
        with candidate.open() as file:
            heads.append(ledger.head_of(file))
    return heads


def _needs_reading(known: SetLedger, found: FileSet, unfinished: bool) -> bool:
    entries = known.entries
    if not entries:
        return True
    if (known.folder, known.prefix) == (found.folder, found.prefix):
        return unfinished or not all(entries[k].describes(f) for k, f in found.files.items())
    # A copy elsewhere counts if it has more, or if the files that we know have gone.
    if unfinished or any(f.size > (entries[k].size or 0) for k, f in found.files.items()):
        return True
    return _holds_all_read(found, known) and all(is_gone(entry.file) for entry in entries.values())


def _holds_all_read(found: FileSet, known: SetLedger) -> bool:
    return all(
        (found.files[kind].size if kind in found.files else 0) >= entry.bytes_consumed
        for kind, entry in known.entries.items()
    )


def _size(found: FileSet) -> int:
    return sum(file.size for file in found.files.values())
