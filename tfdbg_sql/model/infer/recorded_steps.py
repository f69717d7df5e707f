"""Finds the executions whose `event_step` is a real step.

Our recorder writes the latest step that it knows into every execution, also before the first and
long after the last. Keras speaks only for what runs within `fit`, and `mark_step` for what follows.
"""

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.model.executions import Executions
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.positions import set_of


def has_recorded_step(
    connection: Connection, run_id: int, executions: Executions, stepped_sets: set[int]
) -> NDArray[np.bool_]:
    """Whether each execution has a real step. The traces of `stepped_sets` carry steps."""
    notes = connection.execute(
        f"""
        SELECT internal.set_of(event_id), min(wall_time) FILTER (value = 'marker'),
               min(try_cast(value AS BIGINT)) FILTER (key = 'executions_before_marker')
        FROM internal.annotations
        WHERE run_id = {run_id} AND kind = 'recorder'
            AND key IN ('steps', 'executions_before_marker')
        GROUP BY ALL
        """
    ).fetchall()
    sets, steps = set_of(executions.ids), executions.event_steps
    # Another writer does not say where its steps begin, so its zeros are steps too.
    is_recorded = np.isin(sets, [*stepped_sets, *np.unique(sets[steps != 0])])
    for set_id, marked_at, before_marker in notes:
        rows = np.flatnonzero(sets == set_id)
        in_fit = _is_in_fit(executions)[rows]
        # A step that changes outside `fit` was set by a loop that drives Keras's callbacks itself.
        is_set = np.append(False, (np.diff(steps[rows]) != 0) & ~in_fit[1:] & ~in_fit[:-1])
        is_set = is_set[: len(rows)]
        if before_marker is not None:
            is_set[before_marker:] = True
        elif marked_at is not None:  # Older dumps have only the time, to within a tick.
            is_set |= executions.wall_times[rows] > marked_at
        is_recorded[rows] = in_fit | np.logical_or.accumulate(is_set)
    return is_recorded


def _is_in_fit(executions: Executions) -> NDArray[np.bool_]:
    """Whether each execution ran within `fit`. One of another thread goes with the one before."""
    stacks, codes = [op.stack for op in executions.ops], executions.op_codes
    in_fit = np.array([stack.keras_loop == "fit" for stack in stacks], bool)
    fitting = {stack.frames[0].func for stack in stacks if stack.keras_loop == "fit"}
    tells = np.array([bool(s.frames) and s.frames[0].func in fitting for s in stacks], bool)[codes]
    return np.asarray(in_fit[codes[np.maximum.accumulate(np.arange(len(codes)) * tells)]])
