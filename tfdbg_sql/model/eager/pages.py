"""All of a run's executions, of which only the ops are held. The rest is read by pages."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from tfdbg_sql.model.code import Code
from tfdbg_sql.model.counting import Numbers, numbered
from tfdbg_sql.model.eager.blocks import Blocks, Span
from tfdbg_sql.model.eager.bookmarks import Bookmarks
from tfdbg_sql.model.eager.executions import Codes, EagerOp, Executions, OpSequence
from tfdbg_sql.model.eager.flow import EagerFlow, index_among
from tfdbg_sql.model.graphs import Graphs
from tfdbg_sql.store.rows import RunTables

_ALIKE = "op_type, graph_id, stack_id"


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


@dataclass
class _Found:
    """The ops of the executions so far: what is alike in each, and its id."""

    op_ids: dict[tuple[str, str | None, int | None], int] = field(default_factory=dict)
    codes: Codes = field(default_factory=lambda: np.empty(0, np.int32))


class AllExecutions(OpSequence):
    def __init__(self, run: RunTables, code: Code, graphs: Graphs, has_grown: bool) -> None:
        self._run = run
        self.blocks = Blocks(run)
        self.bookmarks = Bookmarks(run, self.blocks, has_grown)
        self.page = lru_cache(maxsize=1)(self._read)  # Most runs have one page.
        self.ops, self.op_codes = [], np.empty(self.blocks.row_count, np.int32)

        found, spans = self.bookmarks.resume("ops", _Found(), lambda _: None, len(self))
        self.op_codes[: len(found.codes)] = found.codes
        for span in spans:
            self._find_ops(self.page(span), found)
            found.codes = self.op_codes[: span.end]
        self.ops += [
            EagerOp(op_id, op_type, graphs[graph] if graph else None, stack, code.stack(stack))
            for (op_type, graph, stack), op_id in found.op_ids.items()
        ]

    def ops_before(self, row: int) -> list[EagerOp]:
        return self.ops[: self.op_codes[:row].max(initial=-1) + 1]

    def premises(self, row: int) -> object:
        """What is known of the ops of the executions before a row."""
        ops = self.ops_before(row)
        known = [(op.op_id, op.called, op.stack.frames, op.stack.user_frame) for op in ops]
        return known, numbered(op.stack.layers for op in ops), self.op_codes[:row]

    def replace_ops(self, ops: list[EagerOp], codes: Codes) -> None:
        """Take those of these ops that have an execution. Pages that are held change too."""
        is_used = np.zeros(len(ops), bool)
        is_used[codes] = True
        used = sorted(np.flatnonzero(is_used).tolist(), key=lambda code: ops[code].op_id)
        new_codes = np.zeros(len(ops), np.int32)
        new_codes[used] = range(len(used))
        self.ops[:], self.op_codes[:] = [ops[code] for code in used], new_codes[codes]

    def _find_ops(self, page: Page, found: _Found) -> None:
        columns = f"min(execution_id), hash({_ALIKE}), {_ALIKE}"
        by_op = f"{page.executions.condition} GROUP BY ALL"
        firsts = self._run.rows(columns, "executions", by_op, by="1")
        op_ids = [found.op_ids.setdefault(row[2:], row[0]) for row in firsts]
        codes = np.searchsorted(list(found.op_ids.values()), op_ids)
        keys = np.array([row[1] for row in firsts], page.keys.dtype)
        page.executions.op_codes[:] = codes[index_among(page.keys, keys)]

    def _read(self, span: Span) -> Page:
        """The blocks that hold these rows."""
        (start, end), condition = self.blocks.around(span)
        columns = f"execution_id, wall_time, event_step, hash({_ALIKE})"
        ids, times, steps, keys = self._run.arrays(columns, "executions", condition, by="1")
        executions = Executions(self.ops, self.op_codes[start:end], ids, times, steps, condition)
        return Page(self._run, start, executions, keys)
