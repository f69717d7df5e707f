"""Which execution made each input of each execution, as arrays."""

from functools import cached_property

import numpy as np

from tfdbg_sql.dump.wire import number_keys
from tfdbg_sql.model.counting import Integers, Numbers
from tfdbg_sql.model.eager.executions import Executions
from tfdbg_sql.store.rows import RunTables


def row_keys(*columns: Integers) -> Numbers:
    """Equal for equal rows."""
    key = np.zeros(len(columns[0]), np.int64)
    for values in columns:
        key *= 1_000_000_007  # May wrap around.
        key += values
    return key


def distinct_rows(*columns: Integers) -> Numbers:
    """The index of the first of each set of equal rows, in order."""
    return number_keys(row_keys(*columns))[1]


def index_among(wanted: Numbers, known: Numbers) -> Numbers:
    """Where each wanted number first stands among the known ones; -1 if it does not."""
    if not len(known):
        return np.full(len(wanted), -1)
    order = np.argsort(known, kind="stable")
    found = order[known[order].searchsorted(wanted).clip(max=len(order) - 1)]
    return np.where(known[found] == wanted, found, -1)


class EagerFlow:
    """A row is an index into the executions. Inputs and outputs are in the order of their rows."""

    def __init__(self, run: RunTables, executions: Executions) -> None:
        self.executions = executions
        these = executions.condition
        counts, self.in_tf_ids = run.lists("input_tensor_ids", "executions", these, "execution_id")
        self.in_rows = np.arange(len(counts)).repeat(counts)
        self.in_positions = np.arange(counts.sum()) - (counts.cumsum() - counts)[self.in_rows]
        outputs = "execution_id, coalesce(position, -1)::BIGINT, coalesce(tf_tensor_id, -1)"
        ids, self.out_slots, self.out_tf_ids = run.arrays(outputs, "outputs", these, "tensor_id")
        self.out_rows = executions.ids.searchsorted(ids)

    @cached_property
    def in_sources(self) -> Numbers:
        """For each input, its index among the outputs; -1 if none of the executions made it."""
        sources = index_among(self.in_tf_ids, self.out_tf_ids)
        return np.where(np.append(self.out_rows, 0)[sources] < self.in_rows, sources, -1)

    def distinct_inputs(self, at: Numbers) -> Numbers:
        """Of these inputs, the first in which each op took each tensor in each position."""
        ops = self.executions.op_codes[self.in_rows[at]]
        return at[distinct_rows(ops, self.in_positions[at], self.in_tf_ids[at])]

    def inputs_of(self, row: int) -> range:
        return range(*self.in_rows.searchsorted([row, row + 1]).tolist())
