"""What the recorder kept of a step that came to harm: its batch, weights and failing ops."""

import contextlib
import io
import json
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.store.rows import RunTables

Array = NDArray[Any]

_PARTS = """
    WITH numbered AS (
        SELECT execution_id, step, internal.set_of(execution_id) AS set_id,
               row_number() OVER (PARTITION BY set_id ORDER BY execution_id)::VARCHAR AS key
        FROM internal.execution_links WHERE run_id = {0})
    SELECT e.execution_id, e.step, a.event_id, a.value
    FROM internal.annotations AS a
    JOIN numbered AS e ON e.key = a.key AND e.set_id = internal.set_of(a.event_id)
    WHERE a.run_id = {0} AND a.kind = 'evidence' ORDER BY a.event_id
"""


@dataclass
class Part:
    """Arrays, with what is said of them. They are read when asked for."""

    run: RunTables
    event_id: int
    said: dict[str, Any]

    @cached_property
    def arrays(self) -> dict[str, Array]:
        """Empty if they cannot be read."""
        [(data,)] = self.run.rows("data", "annotations", f"event_id = {self.event_id}")
        with contextlib.suppress(ValueError, LookupError, EOFError, zipfile.BadZipFile):
            file = np.load(io.BytesIO(data or b""))
            return {str(name): file[f"arr_{at}"] for at, name in enumerate(self.said["names"])}
        return {}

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
    for execution_id, step, event_id, text in run.sql(_PARTS.format(run.run_id)):
        with contextlib.suppress(ValueError, LookupError, TypeError):
            said = json.loads(text)
            part = parts[said["role"]] = Part(run, event_id, said)
            if said["role"] == "batch":
                when = execution_id, step + said["nth"]
                is_training = not outside_training(run, execution_id)
                found.append(Moment(*when, parts.pop("weights"), part, is_training))
            elif said["role"] == "op" and found[-1].execution_id == execution_id:
                found[-1].ops.append(part)
    return found


def outside_training(
    run: RunTables, execution_id: int | None
) -> Literal["validation", "evaluate", "predict"] | None:
    """What Keras made this call for, if not to train."""
    joined = "execution_links JOIN internal.counter_links USING (run_id, counter_id)"
    call = f"execution_id = {execution_id or -1}"
    for name, source in run.rows("coalesce(function_name, ''), step_source", joined, call):
        if name.endswith(("(predict)", "predict_function")):
            return "predict"
        if name.endswith(("(evaluate)", "test_function")):
            return "validation" if source == "recorded" else "evaluate"
    return None


def nonfinite(array: Array) -> NDArray[np.bool_]:
    return ~np.isfinite(array) if array.dtype.kind in "fc" else np.zeros(array.shape, bool)
