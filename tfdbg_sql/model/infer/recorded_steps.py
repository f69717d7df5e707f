"""Finds the executions whose `event_step` is a real step.

Our recorder writes the latest step that it knows into every execution, also before the first and
long after the last. Keras speaks only for what runs within `fit`, and `mark_step` for what follows.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.eager.executions import EagerOp, Executions
from tfdbg_sql.store.positions import set_of
from tfdbg_sql.store.rows import RunTables


class _OurSet(NamedTuple):
    """What our recorder says of a file set."""

    marked_at: float | None
    before_marker: int | None
    is_sampled: bool


@dataclass
class SetProgress:
    """Of a set's executions so far: how many, and how it stood with the last."""

    count: int = 0
    step: int | None = None
    was_in_fit: bool = False
    was_set: bool = False


class RecordedSteps:
    """Goes through the pages in order. In each of the `stepped_sets`, some event has a step."""

    def __init__(self, run: RunTables, stepped_sets: set[int], ops: list[EagerOp]) -> None:
        self._run, self._stepped_sets = run, stepped_sets
        notes = run.rows(
            "internal.set_of(event_id), min(wall_time) FILTER (value = 'marker'), "
            "min(try_cast(value AS BIGINT)) FILTER (key = 'executions_before_marker'), "
            "bool_or(key = 'sampled')",
            "annotations",
            "kind = 'recorder' AND key IN ('steps', 'executions_before_marker', 'sampled') "
            "GROUP BY ALL",
            by="1",
        )
        self._ours = {set_id: _OurSet(*said) for set_id, *said in notes}
        self._fitting = {op.stack.frames[0].func for op in ops if op.stack.keras_loop == "fit"}

    def premises(self) -> object:
        fitting = sorted(map(str, self._fitting))
        return self._ours, sorted(self._stepped_sets), fitting, self._is_sampled_without_marker

    def find_in_next(self, page: Executions, sets: dict[int, SetProgress]) -> Flags:
        """Whether each execution of the next page has a real step."""
        set_id = set_of(int(page.ids[0])) if len(page) else -1
        if set_id in self._ours:
            return self._of_ours(page, self._ours[set_id], sets.setdefault(set_id, SetProgress()))
        # Another writer does not say where its steps begin, so its zeros are steps too.
        return np.full(len(page), set_id in self._stepped_sets)

    def is_counted_by_watcher(self, page: Executions) -> Flags:
        """Whether each is a watched call of `evaluate` or `predict`, outside any training step."""
        is_so = page.whose_op(
            lambda op: bool(op.called) and op.stack.keras_loop not in (None, "fit")
        )
        return is_so & (is_so.any() and self._is_sampled_without_marker)

    @cached_property
    def _is_sampled_without_marker(self) -> bool:
        said = "kind = 'recorder' AND (key = 'sampled' OR value = 'marker')"
        return self._run.rows("DISTINCT key", "annotations", said) == [("sampled",)]

    def _of_ours(self, page: Executions, said: _OurSet, so_far: SetProgress) -> Flags:
        steps, was_in_fit = page.event_steps, so_far.was_in_fit
        in_fit = self._is_in_fit(page, was_in_fit)
        so_far.was_in_fit = bool(in_fit[-1])
        if said.is_sampled:  # The recorder counted the calls itself, and gave the ops around that.
            return np.asarray(in_fit | page.is_call | (steps != 0) | (said.marked_at is not None))
        # A step that changes outside `fit` was set by a loop that drives Keras's callbacks itself.
        changes = np.diff(steps, prepend=steps[0] if so_far.step is None else so_far.step) != 0
        is_set = changes & ~in_fit & ~np.append(was_in_fit, in_fit[:-1])
        if said.before_marker is not None:
            is_set[max(said.before_marker - so_far.count, 0) :] = True
        elif said.marked_at is not None:  # Older dumps have only the time, to within a tick.
            is_set |= page.wall_times > said.marked_at
        is_set = np.logical_or.accumulate(is_set) | so_far.was_set
        so_far.count += len(page)
        so_far.step, so_far.was_set = int(steps[-1]), bool(is_set[-1])
        return np.asarray(in_fit | is_set)

    def _is_in_fit(self, page: Executions, was_in_fit: bool) -> Flags:
        """Whether each execution ran within `fit`. One of another thread goes with the last."""
        in_fit = np.append(was_in_fit, page.whose_op(lambda op: op.stack.keras_loop == "fit"))
        tells = page.whose_op(lambda op: any(f.func in self._fitting for f in op.stack.frames[:1]))
        return np.asarray(in_fit[np.maximum.accumulate(np.arange(1, len(page) + 1) * tells)])


def steps_are_batches(run: RunTables, set_id: int) -> bool:
    """Whether Keras alone gave the steps. In a dump of format 1 a step stays a call."""
    [(is_so,)] = run.rows(
        "bool_or(key = 'format') AND NOT bool_or(key = 'steps' AND value = 'marker')",
        "annotations",
        f"kind = 'recorder' AND internal.set_of(event_id) = {set_id}",
    )
    return bool(is_so)
