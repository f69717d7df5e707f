"""Recognises a run in another warehouse or lake by its file sets, and tells which copy has more."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from tfdbg_sql.ingest.ledger import SetLedger, is_telling

Standing = Literal["new", "same", "ahead", "behind", "diverged"]


class Match(NamedTuple):
    """How a run stands to the one that is held, and that one's id."""

    standing: Standing
    run_id: int | None


class Holdings:
    def __init__(self, runs: Mapping[int, Sequence[SetLedger]]) -> None:
        self._runs = runs
        self._by_mark: dict[object, list[tuple[int, SetLedger]]] = {}
        for run_id, sets in runs.items():
            for held in sets:
                for mark in _marks(held):
                    self._by_mark.setdefault(mark, []).append((run_id, held))

    def match(self, sets: Sequence[SetLedger]) -> Match:
        twins = [self._twin(offered) for offered in sets]
        run_ids = {twin[0] for twin in twins if twin}
        if not run_ids:
            return Match("new", None)
        run_id = min(run_ids)
        gains = [
            _consumed(offered, kind) - _consumed(twin[1], kind)
            for offered, twin in zip(sets, twins, strict=True)
            if twin
            for kind in offered.entries.keys() | twin[1].entries.keys()
        ]
        paired = sum(twin is not None for twin in twins)
        has_more = paired < len(sets) or any(gain > 0 for gain in gains)
        has_less = paired < len(self._runs[run_id]) or any(gain < 0 for gain in gains)
        if len(run_ids) > 1 or (has_more and has_less):
            return Match("diverged", run_id)
        return Match("ahead" if has_more else "behind" if has_less else "same", run_id)

    def _twin(self, offered: SetLedger) -> tuple[int, SetLedger] | None:
        for mark in _marks(offered):
            for run_id, held in self._by_mark.get(mark, []):
                # Two sets that both have metadata are the same only if that says so.
                if None in (offered.identity, held.identity) or offered.identity == held.identity:
                    return run_id, held
        return None


def record_count(sets: Sequence[SetLedger]) -> int:
    return sum(entry.records_consumed for known in sets for entry in known.entries.values())


def key_of(sets: Sequence[SetLedger]) -> str:
    """Text that identifies a run wherever it is copied, and however far it has grown."""
    return repr(next(_marks(sets[0])))


def _marks(known: SetLedger) -> Iterator[object]:
    heads = sorted((k, entry.head) for k, entry in known.entries.items() if is_telling(entry.head))
    if known.identity:
        yield known.identity.tfdbg_run_id, known.identity.started
    yield from heads
    if not (known.identity or heads):
        yield known.folder, known.prefix


def _consumed(known: SetLedger, kind: str) -> int:
    return known.entries[kind].bytes_consumed if kind in known.entries else 0
