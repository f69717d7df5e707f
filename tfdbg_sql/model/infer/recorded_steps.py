"""Finds the executions whose `event_step` is a real step.

Our recorder writes the latest step that it knows into every execution, also before the first and
long after the last. Keras speaks only for what runs within `fit`, and `mark_step` for what follows.
"""

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.model.executions import Executions
from tfdbg_sql.store.positions import set_of
from tfdbg_sql.store.rows import RunTables


def has_recorded_step(
    run: RunTables, executions: Executions, stepped_sets: set[int]
) -> NDArray[np.bool_]:
    """Whether each execution has a real step. The traces of `stepped_sets` carry steps."""
    notes = run.rows(
        "internal.set_of(event_id), min(wall_time) FILTER (value = 'marker'), "
        "min(try_cast(value AS BIGINT)) FILTER (key = 'executions_before_marker'), "
        "bool_or(key = 'sampled')",
        "annotations",
        "kind = 'recorder' AND key IN ('steps', 'executions_before_marker', 'sampled') "
        "GROUP BY ALL",
    )
    sets, steps = set_of(executions.ids), executions.event_steps
    # Another writer does not say where its steps begin, so its zeros are steps too.
    is_recorded = np.isin(sets, [*stepped_sets, *np.unique(sets[steps != 0])])
    for set_id, marked_at, before_marker, is_sampled in notes:
        rows = np.flatnonzero(sets == set_id)
        in_fit = _is_in_fit(executions)[rows]
        if is_sampled:  # The recorder counted the calls itself, and gave the ops around them that.
            is_call = executions.whose_op(lambda op: op.called is not None)[rows]
            is_recorded[rows] = in_fit | is_call | (steps[rows] != 0) | (marked_at is not None)
            continue
        # A step that changes outside `fit` was set by a loop that drives Keras's callbacks itself.
        is_set = np.append(False, (np.diff(steps[rows]) != 0) & ~in_fit[1:] & ~in_fit[:-1])
        is_set = is_set[: len(rows)]
        if before_marker is not None:
            is_set[before_marker:] = True
        elif marked_at is not None:  # Older dumps have only the time, to within a tick.
            is_set |= executions.wall_times[rows] > marked_at
        is_recorded[rows] = in_fit | np.logical_or.accumulate(is_set)
    return is_recorded


def is_counted_by_watcher(run: RunTables, executions: Executions) -> NDArray[np.bool_]:
    """Whether each is a watched call of `evaluate` or `predict`, which has no step of training."""
    is_so = executions.whose_op(
        lambda op: bool(op.called) and op.stack.keras_loop not in (None, "fit")
    )
    said = "kind = 'recorder' AND (key = 'sampled' OR value = 'marker')"
    return is_so & (is_so.any() and run.rows("DISTINCT key", "annotations", said) == [("sampled",)])


def steps_are_batches(run: RunTables, set_id: int) -> bool:
    """Whether Keras alone gave the steps. In a dump of format 1 a step stays a call."""
    [(is_so,)] = run.rows(
        "bool_or(key = 'format') AND NOT bool_or(key = 'steps' AND value = 'marker')",
        "annotations",
        f"kind = 'recorder' AND internal.set_of(event_id) = {set_id}",
    )
    return bool(is_so)


def _is_in_fit(executions: Executions) -> NDArray[np.bool_]:
    """Whether each execution ran within `fit`. One of another thread goes with the one before."""
    in_fit = executions.whose_op(lambda op: op.stack.keras_loop == "fit")
    fitting = {op.stack.frames[0].func for op in executions.ops if op.stack.keras_loop == "fit"}
    tells = executions.whose_op(lambda op: any(f.func in fitting for f in op.stack.frames[:1]))
    return in_fit[np.maximum.accumulate(np.arange(len(executions)) * tells)]
