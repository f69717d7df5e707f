"""Decides which run each file set belongs to, and which sets have something new."""

from collections import defaultdict
from dataclasses import dataclass, field

from tfdbg_sql.dump.discovery import is_gone
from tfdbg_sql.dump.file_sets import FileSet, Identity
from tfdbg_sql.ingest import ledger
from tfdbg_sql.ingest.ledger import SetLedger
from tfdbg_sql.store.connection import Connection

# A run id has only 32 bits, so far apart in place and time an equal id is taken for chance.
_SAME_RUN_SECONDS = 24 * 3600


@dataclass(eq=False)
class RunPlan:
    run_id: int | None  # None until a new run has its row.
    sets: list[SetLedger] = field(default_factory=list)
    reads: list[tuple[SetLedger, FileSet]] = field(default_factory=list)
    default_name: str = ""
    unfinished: bool = False
    absorbed: list[int] = field(default_factory=list)  # Runs whose one set belongs here instead.

    def bytes_to_read(self) -> int:
        return sum(
            max(file.size - (known.entries[kind].bytes_consumed if kind in known.entries else 0), 0)
            for known, found in self.reads
            for kind, file in found.files.items()
        )


class Planner:
    def __init__(self, connection: Connection) -> None:
        partial = connection.execute("SELECT run_id FROM internal.runs WHERE status = 'partial'")
        unfinished = {run_id for (run_id,) in partial.fetchall()}
        self._by_identity: dict[Identity, tuple[RunPlan, SetLedger]] = {}
        self._by_run_id: dict[str, list[tuple[RunPlan, SetLedger]]] = defaultdict(list)
        self._by_head: dict[str, tuple[RunPlan, SetLedger]] = {}
        self._by_place: dict[tuple[str, str], tuple[RunPlan, SetLedger]] = {}
        self._touched: dict[RunPlan, None] = {}
        self._some_lack_metadata = False
        for run_id, sets in ledger.load(connection).items():
            plan = RunPlan(run_id, sets, unfinished=run_id in unfinished)
            for known in sets:
                self._remember(plan, known, [entry.head for entry in known.entries.values()])

    @property
    def plans(self) -> list[RunPlan]:
        """The runs that the added sets belong to, in the order in which they were met."""
        return list(self._touched)

    def add(self, found: FileSet, identity: Identity | None) -> None:
        """Sets must be added earliest first."""
        heads = _heads(found) if identity is None or self._some_lack_metadata else []
        match = self._match(found, identity, heads)
        if match and match[1].identity is None and _holds_all_read(found, match[1]):
            # The metadata has come late, and may show that the set is no run of its own.
            host, stray = self._run_to_join(found, identity), match[0].run_id
            if host and stray:
                host.absorbed.append(stray)
                match = None
        if match:
            plan, known = match
            known.identity = known.identity or identity
        else:
            plan = self._run_to_join(found, identity) or RunPlan(None, [], [], found.default_name)
            known = SetLedger(found.folder, found.prefix, identity)
            plan.sets.append(known)
        self._remember(plan, known, heads)
        self._touched[plan] = None
        if _has_news(known, found, plan.unfinished):
            _queue(plan, known, found)

    def _match(
        self, found: FileSet, identity: Identity | None, heads: list[str]
    ) -> tuple[RunPlan, SetLedger] | None:
        if identity in self._by_identity:
            return self._by_identity[identity]
        candidates = [self._by_head[head] for head in heads if head in self._by_head]
        here = self._by_place.get((found.folder, found.prefix))
        if here:
            # With no first record intact, only the place can tell.
            known_heads = [entry.head for entry in here[1].entries.values()]
            if not any(map(ledger.is_telling, known_heads)):
                candidates.append(here)
        # Two sets that both have metadata are the same only if that says so.
        return next((c for c in candidates if identity is None or c[1].identity is None), None)

    def _run_to_join(self, found: FileSet, identity: Identity | None) -> RunPlan | None:
        if identity is None or not identity.tfdbg_run_id:
            return None
        for plan, known in self._by_run_id[identity.tfdbg_run_id]:
            apart = abs(known.identity.started - identity.started) if known.identity else 0
            if known.folder == found.folder or apart <= _SAME_RUN_SECONDS:
                return plan
        return None

    def _remember(self, plan: RunPlan, known: SetLedger, heads: list[str]) -> None:
        self._by_place[known.folder, known.prefix] = plan, known
        self._by_head.update({head: (plan, known) for head in heads if ledger.is_telling(head)})
        if known.identity is None:
            self._some_lack_metadata = True
        elif known.identity not in self._by_identity:
            self._by_identity[known.identity] = plan, known
            self._by_run_id[known.identity.tfdbg_run_id].append((plan, known))


def _heads(found: FileSet) -> list[str]:
    heads = []
    for candidate in found.files.values():
        with candidate.open() as file:
            heads.append(ledger.head_of(file))
    return heads


def _has_news(known: SetLedger, found: FileSet, unfinished: bool) -> bool:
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


def _queue(plan: RunPlan, known: SetLedger, found: FileSet) -> None:
    """Of several copies of a set, read the fullest."""

    def size(copy: FileSet) -> int:
        return sum(file.size for file in copy.files.values())

    for index, (queued, rival) in enumerate(plan.reads):
        if queued is known:
            plan.reads[index] = known, max(rival, found, key=size)
            return
    plan.reads.append((known, found))
