"""The one rule for which file sets are the same and which make a run, wherever they are copied."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Generic, Literal, TypeVar

from tfdbg_sql.dump.file_sets import Identity
from tfdbg_sql.store.ledger import SetLedger, is_distinctive

Run = TypeVar("Run")
Standing = Literal["new", "same", "ahead", "behind", "diverged"]

# A run id has only 32 bits, so far apart in place and time an equal id is taken for chance.
_SAME_RUN_SECONDS = 24 * 3600


class RunIndex(Generic[Run]):
    """Known file sets, each with its run."""

    def __init__(self, runs: Mapping[Run, Sequence[SetLedger]]) -> None:
        self.some_lack_metadata = False  # Only then do the heads of a set with metadata matter.
        self._runs = runs
        self._by_identity: dict[Identity, tuple[Run, SetLedger]] = {}
        self._by_run_id: dict[str, list[tuple[Run, SetLedger]]] = defaultdict(list)
        self._by_head: dict[str, tuple[Run, SetLedger]] = {}
        self._by_place: dict[tuple[str, str], tuple[Run, SetLedger]] = {}
        for run, sets in runs.items():
            for known in sets:
                self.add(run, known, known.heads)

    def add(self, run: Run, known: SetLedger, heads: Sequence[str]) -> None:
        self._by_place[known.folder, known.prefix] = run, known
        self._by_head.update({head: (run, known) for head in heads if is_distinctive(head)})
        if known.identity is None:
            self.some_lack_metadata = True
        elif known.identity not in self._by_identity:
            self._by_identity[known.identity] = run, known
            self._by_run_id[known.identity.tfdbg_run_id].append((run, known))

    def same_set(self, offered: SetLedger, heads: Sequence[str]) -> tuple[Run, SetLedger] | None:
        """The known set that this is a copy of: by its metadata, its first bytes, or its place."""
        if offered.identity in self._by_identity:
            return self._by_identity[offered.identity]
        candidates = [self._by_head[head] for head in heads if head in self._by_head]
        here = self._by_place.get((offered.folder, offered.prefix))
        if here and not any(map(is_distinctive, here[1].heads)):
            candidates.append(here)  # With no first record intact, only the place can tell.
        # Two sets that both have metadata are the same only if that says so.
        return next((c for c in candidates if None in (offered.identity, c[1].identity)), None)

    def run_to_join(self, offered: SetLedger) -> Run | None:
        """The run that a new set is part of: one with its run id, and its folder or its day."""
        if offered.identity is None or not offered.identity.tfdbg_run_id:
            return None
        for run, known in self._by_run_id[offered.identity.tfdbg_run_id]:
            apart = abs(known.identity.started - offered.identity.started) if known.identity else 0
            if known.folder == offered.folder or apart <= _SAME_RUN_SECONDS:
                return run
        return None

    def compare(self, sets: Sequence[SetLedger]) -> tuple[Standing, Run | None]:
        """How a whole run from another store stands to the known copy of it, and that copy."""
        twins = [(own, *twin) for own in sets if (twin := self.same_set(own, own.heads))]
        if not twins:
            # Also for other hosts of a known run: stored runs cannot be joined, so both are kept.
            return "new", None
        run = twins[0][1]
        gains = [
            own.consumed(kind) - known.consumed(kind)
            for own, _, known in twins
            for kind in own.entries.keys() | known.entries.keys()
        ]
        has_more = len(twins) < len(sets) or any(gain > 0 for gain in gains)
        has_less = len(twins) < len(self._runs[run]) or any(gain < 0 for gain in gains)
        if (has_more and has_less) or any(other != run for _, other, _ in twins):
            return "diverged", run
        return "ahead" if has_more else "behind" if has_less else "same", run


def key_of(sets: Sequence[SetLedger]) -> str:
    """Text that identifies a run however far it has grown. A lake keeps it, so it cannot change."""
    first = sets[0]
    heads = sorted(
        (k, entry.head) for k, entry in first.entries.items() if is_distinctive(entry.head)
    )
    return repr(tuple(first.identity or (heads[0] if heads else (first.folder, first.prefix))))
