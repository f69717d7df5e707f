"""What the recorder kept of a step that came to harm: its batch, weights and failing ops."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump.note_shapes import arrays_in
from tfdbg_sql.store.rows import RunTables

Array = NDArray[Any]

_ANNOTATED_EXECUTIONS = """
    WITH numbered AS (
        SELECT execution_id, step, internal.set_of(execution_id) AS set_id,
               row_number() OVER (PARTITION BY set_id ORDER BY execution_id)::VARCHAR AS key
        FROM internal.execution_links WHERE run_id = {0})
    SELECT e.execution_id, e.step, a.event_id, a.value
    FROM internal.annotations AS a
    JOIN numbered AS e ON e.key = a.key AND e.set_id = internal.set_of(a.event_id)
    WHERE a.run_id = {0} AND a.kind = '{1}' ORDER BY a.event_id
"""
_KERAS_FRAMES = r"""
    SELECT f.func
    FROM internal.executions AS e
    JOIN internal.stacks AS s USING (run_id, stack_id)
    JOIN internal.frames AS f ON f.run_id = e.run_id AND list_contains(s.frame_ids, f.frame_id)
    JOIN internal.frame_links AS l ON l.run_id = f.run_id AND l.event_id = f.event_id
    WHERE e.run_id = {0} AND e.execution_id = {1} AND NOT l.is_user_code
      AND regexp_matches(l.file_path, 'keras[/\\]')
"""


@dataclass
class Part:
    """Arrays, with what is said of them. They are read when asked for."""

    run: RunTables
    event_id: int
    said: dict[str, Any]

    @cached_property
    def arrays(self) -> dict[str, Array]:
        [(data,)] = self.run.rows("data", "annotations", f"event_id = {self.event_id}")
        return dict(zip(self.said["names"], arrays_in(data), strict=True))

    def named(self, prefix: str) -> list[Array]:
        return [array for name, array in self.arrays.items() if name.startswith(prefix)]


@dataclass
class Moment:
    execution_id: int
    step: int
    weights: Part
    batch: Part
    is_training: bool
    ops: list[Part] = field(default_factory=list)


def moments(run: RunTables) -> list[Moment]:
    """Oldest first. Each is written as its weights, its batch, and then its ops."""
    if not run.rows("1", "annotations", "kind = 'evidence' LIMIT 1"):
        return []
    found: list[Moment] = []
    parts: dict[str, Part] = {}
    annotated = run.sql(_ANNOTATED_EXECUTIONS.format(run.run_id, "evidence"))
    for execution_id, step, event_id, text in annotated:
        said = json.loads(text)
        part = parts[said["role"]] = Part(run, event_id, said)
        if said["role"] == "batch" and "weights" in parts and step is not None:
            when = execution_id, step + said["nth"]
            is_training = not outside_training(run, execution_id)
            found.append(Moment(*when, parts.pop("weights"), part, is_training))
        elif said["role"] == "op" and found and found[-1].execution_id == execution_id:
            found[-1].ops.append(part)
    return found


def outside_training(
    run: RunTables, execution_id: int | None
) -> Literal["validation", "evaluate", "predict"] | None:
    """What Keras ran this call or eager op for, if not to train."""
    joined = "execution_links JOIN internal.counter_links USING (run_id, counter_id)"
    call = f"execution_id = {execution_id or -1}"
    for name, source in run.rows("coalesce(function_name, ''), step_source", joined, call):
        if name.endswith(("(predict)", "predict_function")):
            return "predict"
        if name.endswith(("(evaluate)", "test_function")):
            return "validation" if source == "recorded" else "evaluate"
    # Keras 3 fetches a batch by eager ops, before the call.
    loops = {func for (func,) in run.sql(_KERAS_FRAMES.format(run.run_id, execution_id or -1))}
    if "evaluate" in loops:
        return "validation" if "fit" in loops else "evaluate"
    return "predict" if "predict" in loops else None


def validation_batches(run: RunTables, execution_id: int | None) -> tuple[int, int] | None:
    """The first and last batch of the validation's call that is this execution, or follows it."""
    if execution_id is None or outside_training(run, execution_id) != "validation":
        return None
    [(own_step,)] = run.rows("step", "execution_links", f"execution_id = {execution_id}")
    for call, step, _, text in run.sql(_ANNOTATED_EXECUTIONS.format(run.run_id, "validation")):
        if call >= execution_id and step == own_step:
            first, last = map(int, text.split())
            return first, last
    return None


def nonfinite(array: Array) -> NDArray[np.bool_]:
    return ~np.isfinite(array) if array.dtype.kind in "fc" else np.zeros(array.shape, bool)
