"""How a run's executions lie in their files, and where they can be cut into pages."""

from typing import NamedTuple

import numpy as np

from tfdbg_sql.store.positions import FILE_BITS, set_of
from tfdbg_sql.store.rows import RunTables

PAGE_EXECUTIONS = 1 << 17  # Linking takes some 300 bytes for each.
BLOCK_SHIFT = 20 + FILE_BITS


class Span(NamedTuple):
    """Rows of the whole run."""

    start: int
    end: int


class Blocks:
    """A block is the executions of 1 MiB of a file."""

    def __init__(self, run: RunTables) -> None:
        blocks = "min(execution_id), count(*), bool_or(event_step <> 0)"
        by_block = f"true GROUP BY execution_id >> {BLOCK_SHIFT}"
        self._ids, counts, has_steps = run.arrays(blocks, "executions", by_block, by="1")
        self._sets = set_of(self._ids)
        self._rows = np.append(0, counts.cumsum())  # Where each begins, and the last ends.
        self.row_count = int(self._rows[-1])
        self.sets_with_steps: set[int] = set(self._sets[has_steps].tolist())

    def first_row_of(self, set_id: int) -> int:
        return int(self._rows[self._sets.searchsorted(set_id)])

    def pages(self, start: int, cut: int) -> list[Span]:
        """From one block's start on, with a cut at another's. A page lies within one file set."""
        starts = self._rows[:-1]
        is_new = np.diff(self._sets, prepend=0) | np.diff(starts // PAGE_EXECUTIONS, prepend=0)
        cuts = starts[(starts > start) & ((is_new != 0) | (starts == cut))].tolist()
        return list(map(Span, [start, *cuts], [*cuts, self.row_count]))

    def start_of(self, row: int) -> int:
        """The first row of the block that holds this one."""
        return int(self._rows[self._number_of(row)])

    def around(self, span: Span) -> tuple[Span, str]:
        """The blocks that hold these rows, and the SQL that selects their executions."""
        first, last = self._number_of(span.start), int(self._rows.searchsorted(span.end))
        ids = [0, *self._ids[1:].tolist(), 1 << 62]
        condition = f"execution_id >= {ids[first]} AND execution_id < {ids[max(last, 1)]}"
        return Span(*self._rows[[first, last]].tolist()), condition

    def layout(self, row: int) -> object:
        """Stays the same for as long as the same executions come before this row."""
        count = self._number_of(row) + 1
        return self._ids[:count], self._rows[:count]

    def _number_of(self, row: int) -> int:
        return int(self._rows.searchsorted(row, "right")) - 1
