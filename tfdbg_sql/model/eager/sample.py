"""Picks from a long run the few executions that show all of its dataflow.

Two executions are of a kind if they are of one op and iteration, and take their inputs from the
same ops and variables. What is said of ops follows from the first and the last of each kind.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.eager.executions import EagerOp, Executions
from tfdbg_sql.model.eager.flow import EagerFlow, distinct_rows, index_among, row_keys
from tfdbg_sql.store.rows import RunTables
from tfdbg_sql.store.sql_text import among

_FOLLOWED = traits.CREATE | traits.MAP | traits.PART_KEEPING
_RECENT = 1 << 13


def _no_pairs() -> Numbers:
    return np.empty((2, 0), np.int64)


@dataclass
class Sampler:
    """Picks executions from the pages of a run, which it must see in order."""

    # Each has a row of kinds, and a row with the id of an execution of each.
    firsts: Numbers = field(default_factory=_no_pairs)
    lasts: Numbers = field(default_factory=_no_pairs)
    others: Numbers = field(default_factory=lambda: np.empty(0, np.int64))
    # TensorFlow's ids of the latest outputs, and what made each: the next page takes some of them.
    recent: Numbers = field(default_factory=_no_pairs)
    newest_tf_id: int = -1

    def look_at(self, flow: EagerFlow, iterations: Numbers) -> None:
        ids, rows = flow.executions.ids, flow.out_rows
        outputs = row_keys(flow.executions.op_codes[rows] + 1, iterations[rows], flow.out_slots)
        seen = np.stack([self._kinds(flow, iterations, outputs), ids])
        self.firsts = _first_of_each_kind(self.firsts, seen)
        self.lasts = _first_of_each_kind(seen[:, ::-1], self.lasts)
        self.others = np.append(self.others, ids[flow.executions.whose_op(_counts_each_time)])
        self.recent = np.append(self.recent, [flow.out_tf_ids, outputs], axis=1)[:, -_RECENT:]
        self.newest_tf_id = int(flow.out_tf_ids.max(initial=self.newest_tf_id))

    def picked(self) -> Numbers:
        return np.unique(np.concatenate([self.firsts[1], self.lasts[1], self.others]))

    def _kinds(self, flow: EagerFlow, iterations: Numbers, outputs: Numbers) -> Numbers:
        codes, tf_ids = flow.executions.op_codes, flow.in_tf_ids
        sources = np.append(outputs, 0)[flow.in_sources]
        # TensorFlow's ids rise, so no recorded op made a newer tensor that has no source here.
        older = np.flatnonzero((flow.in_sources < 0) & (tf_ids <= self.newest_tf_id))
        sources[older] = -1 - tf_ids[older]
        recent = index_among(tf_ids[older], self.recent[0])
        sources[older[recent >= 0]] = self.recent[1, recent[recent >= 0]]
        handle_counts = np.array([traits.variables_used(op.type) for op in flow.executions.ops])
        is_handle = flow.in_positions < handle_counts[codes[flow.in_rows]]
        sources[is_handle] = -1 - tf_ids[is_handle]
        inputs = np.zeros(len(codes), np.int64)
        np.add.at(inputs, flow.in_rows, _scrambled(row_keys(sources, flow.in_positions + 1)))
        return row_keys(codes, iterations, inputs)


def read_sample(
    run: RunTables, ops: list[EagerOp], picked: Numbers, tf_ids: Iterable[int]
) -> EagerFlow:
    """The picked executions, and those that made their inputs or the tensors of these ids.

    The run's `execution_links` must be written.
    """
    of_picked = among("execution_id", picked.tolist())
    _, taken = run.lists("input_tensor_ids", "executions", of_picked, "execution_id")
    wanted = among("tf_tensor_id", {*taken.tolist(), *tf_ids})
    [makers] = run.arrays("execution_id", "outputs", wanted)
    these = among("execution_id", np.union1d(picked, makers).tolist())
    columns = "execution_id, wall_time, event_step"
    ids, times, steps = run.arrays(columns, "executions", these, by="1")
    [op_ids] = run.arrays("op_id", "execution_links", these, by="execution_id")
    codes = np.searchsorted([op.op_id for op in ops], op_ids).astype(np.int32)
    return EagerFlow(run, Executions(ops, codes, ids, times, steps, these))


def _first_of_each_kind(*parts: Numbers) -> Numbers:
    whole = np.concatenate(parts, axis=1)
    return whole[:, distinct_rows(whole[0])]


def _counts_each_time(op: EagerOp) -> bool:
    """Traces belong to calls, and a variable or a dataset is followed back to its own making."""
    return op.called is not None or op.type in _FOLLOWED or op.type == "MakeIterator"


def _scrambled(keys: Numbers) -> Numbers:
    """So that different sets of keys have different sums."""
    keys = keys * 0x2545_F491_4F6C_DD1D
    return (keys ^ keys >> 29) * 0x2545_F491_4F6C_DD1D
