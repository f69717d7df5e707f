"""Whether a dump could have shown a NaN, had there been one."""

from functools import cached_property
from typing import NamedTuple

from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.model.infer.trace_calls import DEFAULT_BUFFER_SIZE

RECORD = "Record the run with `tfdbg-sql record SCRIPT`"
KEEP_ALL = f"{RECORD}, or pass circular_buffer_size=-1 to enable_dump_debug_info."


class Blindness(NamedTuple):
    reason: str
    advice: str


class Coverage:
    def __init__(self, history: History) -> None:
        self._history = history
        run = f"run_id = {history.run_id}"
        counts = "count(*), count(has_nonfinite), count(*) FILTER (has_nonfinite)"
        [row] = history.rows(
            f"""
            FROM (SELECT {counts} FROM internal.traces WHERE {run}),
                 (SELECT {counts} FROM internal.outputs WHERE {run}),
                 (SELECT count(*) FROM internal.problems WHERE {run}
                    AND (severity = 'error' OR kind = 'missing_file')
                    AND internal.file_of(event_id) - internal.set_of(event_id) < 2
                    AND (severity = 'error' OR internal.set_of(event_id) = 0))
            """
        )
        self.traces, checked_traces, bad_traces, _, checked_outputs, bad_outputs, losses = row
        self.checked: int = checked_traces + checked_outputs
        self.bad: int = bad_traces + bad_outputs
        self._has_losses = losses > 0
        self._executions = history.flow.eager.executions

    @property
    def has_evicted_traces(self) -> bool:
        """The default buffer's only sign: it is exactly full."""
        return bool(self.traces == DEFAULT_BUFFER_SIZE)

    @property
    def has_evicted_executions(self) -> bool:
        return len(self._executions) == DEFAULT_BUFFER_SIZE

    def blindness(self) -> Blindness | None:
        """Why finding no harm does not show that there was none."""
        flow = self._history.flow
        calls = [op for op in self._executions.ops if op.called]
        functions = [g for g in flow.graphs.by_id.values() if g.role == "function" and g.ops]
        if not self.traces and not len(self._executions):
            reason = "The dump holds no tensors. A killed run loses what its buffer held."
            return Blindness(reason, KEEP_ALL)
        if not self.checked:
            reason = "The dump does not say whether any of its tensors was finite."
            return Blindness(reason, f'{RECORD}, or with tensor_debug_mode="FULL_HEALTH".')
        if "stopped_at_harm" in self._recorder_notes:
            reason = "The recorder stopped the program at a harm that the dump does not show."
            return Blindness(reason, f"{RECORD}, without an op filter and without stopping.")
        if "failed" in self._recorder_notes:
            reason = "No harm shows up to where the recorder failed, but the program went on."
            return Blindness(reason, "Remove the cause of the failure, and record again.")
        has_run = any(flow.wiring.has_run(graph) for graph in functions)
        if not has_run and not calls and any(_computes(g.name) for g in functions):
            reason = "A function was built, but no call of it completed. XLA does that."
            return Blindness(reason, f"{RECORD}, or set jit_compile=False.")
        if not has_run and any(_computes(call.called) for call in calls) and self._calls_matter():
            reason = "Functions were called, but the dump has no traces from within them."
            return Blindness(reason, f"{RECORD}, which starts before any function is traced.")
        if self.has_evicted_executions or (self.has_evicted_traces and not calls):
            return Blindness("The buffer kept only the end of the run, without harm.", KEEP_ALL)
        if self._has_losses:
            reason = "What is left of the dump shows no harm, but some of its tensors are lost."
            return Blindness(reason, "Copy the dump again, whole, or record the run again.")
        return None

    @cached_property
    def _recorder_notes(self) -> set[str]:
        """The keys under which `tfdbg-sql record` noted how its work went."""
        rows = self._history.rows(
            f"SELECT key FROM internal.annotations WHERE run_id = {self._history.run_id} "
            "AND kind = 'recorder'"
        )
        return {key for (key,) in rows}

    def _calls_matter(self) -> bool:
        """Not so those that only save a checkpoint or count, and return no floats."""
        return bool(
            self._history.rows(
                f"""
                SELECT 1 FROM internal.eager_tensors WHERE run_id = {self._history.run_id}
                    AND function_name IS NOT NULL AND has_nonfinite IS NOT NULL LIMIT 1
                """
            )
        )


def _computes(function_name: str | None) -> bool:
    """False for the graphs that libraries build only to learn shapes, or to save a model."""
    name = function_name or ""
    return not name.endswith("scratch_graph") and not name.startswith(("_traced_", "Dataset_"))
