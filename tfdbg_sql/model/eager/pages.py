"""All of a run's executions, of which only the ops are held. The rest is read by pages."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tfdbg_sql.model.code import Code
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.eager.executions import Codes, EagerOp, Executions, OpSequence
from tfdbg_sql.model.eager.flow import EagerFlow
from tfdbg_sql.model.graphs import Graphs
from tfdbg_sql.store.positions import FILE_BITS, set_of
from tfdbg_sql.store.rows import RunTables

PAGE_EXECUTIONS = 1 << 17  # Linking takes some 300 bytes for each.
BLOCK_SHIFT = 20 + FILE_BITS  # A page is made of blocks: the executions of 1 MiB of a file.
_ALIKE = "op_type, graph_id, stack_id"


class Span(NamedTuple):
    """Rows of the whole run."""

    start: int
    end: int


@dataclass
class Page:
    run: RunTables
    start: int  # The row of its first execution in the whole run.
    executions: Executions
    keys: Numbers  # Equal for executions that are alike.

    @cached_property
    def flow(self) -> EagerFlow:
        """An input that was made before the page has no source."""
        return EagerFlow(self.run, self.executions)


class AllExecutions(OpSequence):
    def __init__(self, run: RunTables, code: Code, graphs: Graphs) -> None:
        self._run = run
        blocks = "min(execution_id), count(*), bool_or(event_step <> 0)"
        by_block = f"true GROUP BY execution_id >> {BLOCK_SHIFT}"
        ids, counts, has_steps = run.arrays(blocks, "executions", by_block, by="1")
        self._sets = set_of(ids)
        self._block_ids = [0, *ids[1:].tolist(), 1 << 62]
        self._block_rows = np.append(0, counts.cumsum())
        self.sets_with_steps: set[int] = set(self._sets[has_steps].tolist())
        self.spans = self._cut_into_pages()
        self.page = lru_cache(maxsize=1)(self._read)  # Most runs have one page.

        columns = f"min(execution_id), {_ALIKE}, hash({_ALIKE})"
        firsts = run.rows(columns, "executions", "true GROUP BY ALL", by="1")
        self.ops = [
            EagerOp(op_id, op_type, graphs[graph] if graph else None, stack, code.stack(stack))
            for op_id, op_type, graph, stack, _ in firsts
        ]
        op_keys = np.array([row[-1] for row in firsts], np.uint64)
        order = np.argsort(op_keys)
        self.op_codes = np.empty(self._block_rows[-1], np.int32)
        for page in map(self.page, self.spans):
            page.executions.op_codes[:] = order[op_keys[order].searchsorted(page.keys)]

    def first_row_of(self, set_id: int) -> int:
        return int(self._block_rows[self._sets.searchsorted(set_id)])

    def replace_ops(self, ops: list[EagerOp], codes: Codes) -> None:
        """Take those of these ops that have an execution. Pages that are held change too."""
        is_used = np.zeros(len(ops), bool)
        is_used[codes] = True
        used = sorted(np.flatnonzero(is_used).tolist(), key=lambda code: ops[code].op_id)
        new_codes = np.zeros(len(ops), np.int32)
        new_codes[used] = range(len(used))
        self.ops[:], self.op_codes[:] = [ops[code] for code in used], new_codes[codes]

    def _cut_into_pages(self) -> list[Span]:
        """A page lies within one file set. A run without executions has an empty one."""
        rows = self._block_rows.tolist()
        pages = groupby(
            range(len(self._sets)),
            lambda block: (self._sets[block], rows[block] // PAGE_EXECUTIONS),
        )
        starts = [rows[next(blocks)] for _, blocks in pages] or [0]
        return list(map(Span, starts, [*starts[1:], rows[-1]]))

    def _read(self, span: Span) -> Page:
        """The blocks that hold these rows."""
        first = int(self._block_rows.searchsorted(span.start, "right")) - 1
        last = int(self._block_rows.searchsorted(span.end))
        start, end = self._block_rows[[first, last]].tolist()
        lowest, beyond = self._block_ids[first], self._block_ids[max(last, 1)]
        condition = f"execution_id >= {lowest} AND execution_id < {beyond}"
        columns = f"execution_id, wall_time, event_step, hash({_ALIKE})"
        ids, times, steps, keys = self._run.arrays(columns, "executions", condition, by="1")
        executions = Executions(self.ops, self.op_codes[start:end], ids, times, steps, condition)
        return Page(self._run, start, executions, keys)
