"""Where each op stands among all of a run's executions, in a few bytes for each of them."""

from collections.abc import Iterator

import numpy as np

from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.counting import Numbers, order_by
from tfdbg_sql.model.eager.executions import EagerOp, OpSequence

_AT_ONCE = 1 << 17


class Timeline:
    """The rows of each op's first and last execution, and how many it has."""

    def __init__(self, sequence: OpSequence) -> None:
        self.ops, self.codes = sequence.ops, sequence.op_codes
        self.firsts = np.full(len(self.ops), len(sequence))
        self.lasts, self.counts = np.zeros((2, len(self.ops)), np.int64)
        for start in range(0, len(sequence), _AT_ONCE):
            codes = self.codes[start : start + _AT_ONCE].astype(np.int64)
            rows = np.arange(start, start + len(codes))
            np.minimum.at(self.firsts, codes, rows)
            np.maximum.at(self.lasts, codes, rows)
            self.counts += np.bincount(codes, minlength=len(self.ops))

    def rows_by_op(self, among: Flags) -> Iterator[tuple[EagerOp, Numbers]]:
        """Each of these ops, with the rows of its executions."""
        rows, codes = np.flatnonzero(among[self.codes]), np.flatnonzero(among)
        rows = rows[order_by(self.codes[rows].astype(np.int64))]
        parts = np.split(rows, self.counts[codes].cumsum())
        return zip((self.ops[code] for code in codes), parts, strict=False)

    def stretches(self, numbers: Numbers) -> tuple[Numbers, Numbers]:
        """Given a number for each op: where each stretch of equal numbers ends, and its number."""
        sequence = numbers.astype(np.int32)[self.codes]
        ends = np.append(np.flatnonzero(sequence[1:] != sequence[:-1]), len(sequence) - 1)
        return ends, sequence[ends].astype(np.int64)
