"""Which execution made each input of each execution, as arrays."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.executions import Executions
from tfdbg_sql.store.connection import Connection


def fetch_numbers(connection: Connection, sql: str) -> list[Numbers]:
    """The columns of a query, which must be integers without NULL."""
    columns = connection.execute(sql).fetchnumpy()
    return [np.asarray(values, np.int64) for values in columns.values()]


def distinct_rows(*columns: Numbers) -> Numbers:
    """The index of the first of each set of equal rows, in order."""
    key = np.zeros(len(columns[0]), np.int64)
    for values in columns:
        key = key * 1_000_000_007 + values  # May wrap around.
    return np.sort(np.unique(key, return_index=True)[1])


class EagerFlow:
    """A row is an index into the executions. Inputs and outputs are in the order of their rows."""

    def __init__(self, connection: Connection, run_id: int, executions: Executions) -> None:
        self.executions = executions
        ids, self.in_positions, self.in_tf_ids = fetch_numbers(
            connection,
            f"""
            SELECT execution_id, position, tf_tensor_id FROM main.execution_inputs
            WHERE run_id = {run_id} ORDER BY execution_id, position
            """,
        )
        self.in_rows = executions.ids.searchsorted(ids)
        ids, self.out_slots, self.out_tf_ids = fetch_numbers(
            connection,
            f"""
            SELECT execution_id, coalesce(position, -1) AS slot,
                   coalesce(tf_tensor_id, -1) AS tf_id
            FROM internal.outputs WHERE run_id = {run_id} ORDER BY tensor_id
            """,
        )
        self.out_rows = executions.ids.searchsorted(ids)

    @cached_property
    def in_sources(self) -> Numbers:
        """For each input, its index among the outputs; -1 if no recorded op made it."""
        if not len(self.out_rows):
            return np.full(len(self.in_rows), -1)
        order = np.argsort(self.out_tf_ids, kind="stable")
        at = self.out_tf_ids[order].searchsorted(self.in_tf_ids).clip(max=len(order) - 1)
        sources = order[at]
        is_made = self.out_tf_ids[sources] == self.in_tf_ids
        return np.where(is_made & (self.out_rows[sources] < self.in_rows), sources, -1)

    def inputs_of(self, row: int) -> range:
        return range(*self.in_rows.searchsorted([row, row + 1]).tolist())

    def per_input(self, of_op: list[bool] | list[int]) -> NDArray[np.int64]:
        """For each input, what the list says of the op that takes it."""
        return np.array(of_op, np.int64)[self.executions.op_codes[self.in_rows]]
