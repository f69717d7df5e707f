"""Counts repetitions in sequences that arrive a batch at a time."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Integers = NDArray[np.signedinteger[Any]]
Times = NDArray[np.float64]
NONE = -(1 << 63)  # Stands for NULL among numbers.


def order_by(keys: Numbers) -> Numbers:
    """A stable sort. numpy sorts 16-bit keys in linear time."""
    narrow = len(keys) and keys.max() < 1 << 16
    return np.argsort(keys.astype(np.uint16) if narrow else keys, kind="stable")


def numbered(things: Iterable[Hashable]) -> Numbers:
    """Gives equal things equal numbers, from 0 in the order in which they first come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(thing, len(numbers)) for thing in things], np.int64)


@dataclass
class RepeatCounter:
    """How often each key has come before, since the last time that it came in another period."""

    counts: Numbers = field(default_factory=lambda: np.empty(0, np.int64))
    periods: Numbers = field(default_factory=lambda: np.empty(0, np.int64))

    def count(self, keys: Numbers, periods: Numbers) -> Numbers:
        if not len(keys):
            return keys
        missing = 0, max(keys.max() + 1 - len(self.counts), 0)
        self.counts, self.periods = np.pad(self.counts, missing), np.pad(self.periods, missing)
        order = order_by(keys)
        keys, periods = keys[order], periods[order]
        first_of_key = np.append(True, keys[1:] != keys[:-1])
        begins = first_of_key | np.append(True, periods[1:] != periods[:-1])
        carried = self.counts[keys] * (first_of_key & (self.periods[keys] == periods))
        index = np.arange(len(keys))
        beginning = np.maximum.accumulate(index * begins)
        counts = index - beginning + carried[beginning]
        last = np.append(first_of_key[1:], True)
        self.counts[keys[last]], self.periods[keys[last]] = counts[last] + 1, periods[last]
        in_order = np.empty(len(counts), np.int64)
        in_order[order] = counts
        return in_order


class RoundCounter:
    """Numbers the rounds of a sequence: a new one begins when a marker comes again."""

    def __init__(self) -> None:
        self._round = 0
        self._seen = np.empty(0, np.int64)  # The markers of the current round.

    def count(self, keys: Numbers, is_marker: NDArray[np.bool_]) -> Numbers:
        where = np.flatnonzero(is_marker)
        markers = np.append(self._seen, keys[where])
        order = order_by(markers)
        again = markers[order[1:]] == markers[order[:-1]]
        comes_again = np.full(len(markers) + 1, len(markers))
        comes_again[order[:-1][again]] = order[1:][again]
        # A round that begins at i ends at the first repeat of anything from i on.
        ends = np.minimum.accumulate(comes_again[::-1])[::-1].tolist()
        beginnings, at = [], 0
        while ends[at] < len(markers):
            at = ends[at]
            beginnings.append(where[at - len(self._seen)])
        rounds = self._round + np.searchsorted(beginnings, np.arange(len(keys)), "right")
        self._round += len(beginnings)
        self._seen = markers[at:]
        return np.asarray(rounds, np.int64)


class ElementCounter:
    """Numbers the elements of a pipeline, several of which may be under way at once."""

    def __init__(self) -> None:
        self._repeats = RepeatCounter()
        self._latest = 0

    def count(self, keys: Numbers, is_marker: NDArray[np.bool_]) -> Numbers:
        """A marker comes once for each element. The rest go with the marker before them."""
        markers = keys[is_marker]
        numbers = np.append(self._latest, self._repeats.count(markers, np.zeros_like(markers)))
        self._latest = int(numbers[-1])
        return np.asarray(numbers[np.cumsum(is_marker)], np.int64)
