"""Whether a dump could have shown a NaN, had there been one."""

import math
from functools import cached_property
from typing import Any

from tfdbg_sql.analysis.explain.facts import Blindness, Doubt
from tfdbg_sql.analysis.explain.program import Program
from tfdbg_sql.model.infer.trace_calls import DEFAULT_BUFFER_SIZE

# What the recorder notes where it left something out.
_NOTED: dict[str, Blindness] = {
    "stopped_at_harm": "stopped_unseen",
    "failed": "recorder_failed",
    "loop_cut": "loop_cut",
    "untraceable": "untraceable",
}
_REPLAYS: dict[str, Doubt] = {
    "randomness": "replay_random",
    "other": "replay_other",
    "unfinished": "replay_unfinished",
    "skipped": "replay_skipped",
}


class Coverage:
    def __init__(self, program: Program) -> None:
        self._program = program
        run = f"run_id = {program.run_id}"
        counts = "count(has_nonfinite), count(*) FILTER (has_nonfinite)"
        extent = "count(*), coalesce(max(wall_time) - min(wall_time), 0)"
        [row] = program.sql(
            f"""
            FROM (SELECT {counts}, {extent} FROM internal.traces WHERE {run}),
                 (SELECT {counts} FROM internal.outputs WHERE {run}),
                 (SELECT {extent} FROM internal.executions WHERE {run})
            """
        )
        self._traces, self._executions = row[2], row[6]
        self._seconds = max(row[3], row[7])
        self.checked: int = row[0] + row[4]
        self.bad_traces: int = row[1]
        self.bad_outputs: int = row[5]

    @property
    def has_evicted(self) -> bool:
        """Whether the default buffer dropped records. Its only sign is that it is exactly full."""
        return DEFAULT_BUFFER_SIZE in (self._traces, self._executions)

    def seconds_for(self, count: int) -> float:
        """About how long the run takes for so many tensors; for ever, if it has few more."""
        total = self._traces + self._executions
        return float(self._seconds * count / total) if total > 4 * count else math.inf

    def blindness(self) -> Blindness | None:
        """Why finding no harm does not show that there was none."""
        if "sampled" in self.notes and "finished" not in self.notes:
            return "recorder_failed" if "failed" in self.notes else "watch_cut"
        if not self._traces and not self._executions:
            return "no_tensors"
        if not self.checked:
            return "no_health"
        notes, has_losses, has_run = self._gaps
        for note, blindness in _NOTED.items():
            if note in notes:
                return blindness
        if not has_run and (untraced := self._untraced_functions()):
            return untraced
        if self.has_evicted and (self._executions == DEFAULT_BUFFER_SIZE or not self._calls()):
            return "only_the_end"
        return "damaged" if has_losses else None

    @cached_property
    def notes(self) -> dict[str, str]:
        """What the recorder last noted under each key."""
        last = "key, arg_max(value, event_id)"
        return dict(self._program.rows(last, "annotations", "kind = 'recorder' GROUP BY key"))

    @property
    def why_not_reproduced(self) -> Doubt | None:
        """If a watched run came to a harm which its replay did not, or the other way round."""
        lost = _REPLAYS.get(self.notes.get("not_reproduced", ""))
        return lost or ("replay_invents" if "replay_invents" in self.notes else None)

    @property
    def has_cut_loop(self) -> bool:
        """Whether the later turns of some compiled loop are missing."""
        return "loop_cut" in self.notes

    @cached_property
    def _gaps(self) -> tuple[Any, ...]:
        return self._program.sql(f"FROM internal.recording_gaps({self._program.run_id})")[0]

    def _calls(self) -> list[str | None]:
        return [op.function_name for op in self._program.ops.values() if op.is_call]

    def _untraced_functions(self) -> Blindness | None:
        """For a run in which no function left a trace."""
        program, calls = self._program, self._calls()
        if not calls:
            built = {op.graph_id for op in program.ops.values() if op.role == "function"}
            names = dict(program.rows("graph_id, graph_name", "graphs")) if built else {}
            return "no_call" if any(_computes(names.get(graph)) for graph in built) else None
        # Calls that only save a checkpoint or count return no floats.
        returns_floats = "function_name IS NOT NULL AND has_nonfinite IS NOT NULL LIMIT 1"
        if any(map(_computes, calls)) and program.rows("1", "eager_tensors", returns_floats):
            return "no_traces"
        return None


def _computes(function_name: str | None) -> bool:
    """False for the graphs that libraries build only to learn shapes, or to save a model."""
    name = function_name or ""
    return not name.endswith("scratch_graph") and not name.startswith(("_traced_", "Dataset_"))
