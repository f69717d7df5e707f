"""Numbers the step of each execution, by the calls of its function or the turns of its loop."""

import re
from bisect import bisect
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Literal

import numpy as np
import pyarrow as pa
import xxhash

from tfdbg_sql.arrow import column
from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.code import Code
from tfdbg_sql.model.counting import Numbers, RepeatCounter, numbered
from tfdbg_sql.model.eager.executions import EagerOp, Executions
from tfdbg_sql.model.eager.pages import AllExecutions, Page
from tfdbg_sql.model.infer.eager_loop import Turns
from tfdbg_sql.model.infer.recorded_steps import RecordedSteps, SetProgress
from tfdbg_sql.store.rows import Row

StepSource = Literal["recorded", "call", "loop", "element", "repetition"]

# Keras 3 gives its training, validation and prediction functions one name.
_KERAS_PHASES = {
    "fit": "",
    "train_on_batch": "",
    "evaluate": " (evaluate)",
    "test_on_batch": " (evaluate)",
    "predict": " (predict)",
    "predict_on_batch": " (predict)",
}


class Counters(dict[int, Row]):
    """The rows of `counter_links`: series of steps, such as the calls of one function."""

    def id_of(self, function_name: str | None, step_source: StepSource) -> int:
        """An id that follows from what the counter is."""
        id_ = xxhash.xxh32_intdigest(f"{step_source} {function_name}".encode()) >> 1
        self[id_] = {"counter_id": id_, "function_name": function_name, "step_source": step_source}
        return id_


def periods(counter_ids: Numbers, steps: Numbers) -> Numbers:
    """One number for each step of each counter."""
    return (steps << 31) ^ counter_ids


@dataclass
class ExecutionSteps:
    """Where each of some executions stands."""

    executions: Executions
    function_names: list[str | None]  # By op.
    counter_ids: Numbers
    steps: Numbers
    iterations: Numbers

    def rows(self) -> pa.Table:
        executions = self.executions
        codes = executions.op_codes
        op_ids = np.array([op.op_id for op in executions.ops], np.int64)
        return pa.table(
            {
                "execution_id": column(executions.ids),
                "op_id": column(op_ids[codes]),
                "counter_id": column(self.counter_ids),
                "step": column(self.steps),
                "iteration": column(self.iterations),
            }
        )


@dataclass
class Counts:
    """How the counting stands after some pages."""

    calls: RepeatCounter = field(default_factory=RepeatCounter)
    repeats: RepeatCounter = field(default_factory=RepeatCounter)
    change_rows: list[int] = field(default_factory=list)  # Where the step changes,
    change_steps: list[int] = field(default_factory=list)  # and to what.
    were_recorded: set[bool] = field(default_factory=set)  # Each answer that some step gave.
    sets: dict[int, SetProgress] = field(default_factory=dict)


class StepCounter:
    """Numbers the steps of the pages in order. One not recorded is counted as if none were."""

    def __init__(
        self, every: AllExecutions, code: Code, counters: Counters, recorded: RecordedSteps
    ) -> None:
        self._every, self._counters, self._recorded = every, counters, recorded
        self.function_names = [_function_name(op) for op in every.ops]
        definitions = (_definition(op, code) for op in every.ops)
        self._function_codes = numbered(zip(self.function_names, definitions, strict=True))
        self._turns = cache(partial(Turns, every, code))
        self.counts = Counts()

    def premises(self, row: int) -> object:
        """What the steps before a row rest on, beside the ops."""
        count = len(self._every.ops_before(row))
        functions = self.function_names[:count], self._function_codes[:count]
        return functions, self._recorded.premises(), self._turns().before(row, count)

    def count(self, page: Page) -> ExecutionSteps:
        executions, codes = page.executions, page.executions.op_codes.astype(np.int64)
        counts = self.counts
        is_recorded = self._recorded.find_in_next(executions, counts.sets)
        inferred = counts.calls.count(self._function_codes[codes], np.zeros_like(codes))
        if not is_recorded.all():
            inferred = np.where(executions.is_call, inferred, self._turns().of(page.start, codes))
        steps = np.where(is_recorded, executions.event_steps, inferred)
        changes = np.flatnonzero(np.diff(steps, prepend=steps[:1] - 1))
        counts.change_rows += (page.start + changes).tolist()
        counts.change_steps += steps[changes].tolist()

        is_recorded &= ~self._recorded.is_counted_by_watcher(executions)
        counter_ids = self._counter_ids(codes, is_recorded)
        iterations = counts.repeats.count(codes, periods(counter_ids, steps))
        return ExecutionSteps(executions, self.function_names, counter_ids, steps, iterations)

    def nth_of_set(self, set_id: int, index: int) -> tuple[EagerOp, int]:
        """The op and the step of an execution that has been counted."""
        row, counts = self._every.blocks.first_row_of(set_id) + index, self.counts
        return self._every.op_at(row), counts.change_steps[bisect(counts.change_rows, row) - 1]

    def _counter_ids(self, codes: Numbers, is_recorded: Flags) -> Numbers:
        counter_ids = np.zeros(len(codes), np.int64)
        self.counts.were_recorded.update(np.unique(is_recorded).tolist())
        for recorded in self.counts.were_recorded:
            ids = [
                self._counters.id_of(name, "recorded" if recorded else "call" if name else "loop")
                for name in self.function_names
            ]
            rows = is_recorded == recorded
            counter_ids[rows] = np.array(ids, np.int64)[codes[rows]]
        return counter_ids


def _function_name(op: EagerOp) -> str | None:
    if op.called is None:
        return None
    for frame in reversed(op.stack.frames):
        if frame.is_user_code:
            break
        if frame.func in _KERAS_PHASES and frame.is_in("keras/src/backend"):
            return op.called + _KERAS_PHASES[frame.func]
    return op.called


def _definition(op: EagerOp, code: Code) -> tuple[str | None, int | None] | None:
    """Where the called function is defined, which tells it from another of the same name."""
    if op.graph is None:
        return None
    name = op.called or ""
    heading = re.compile(r"\blambda\b" if name == "<lambda>" else rf"\bdef\s+{re.escape(name)}\b")
    for made in op.graph.ops:
        for frame in made.stack.frames:
            if frame.is_user_code and frame.func == name:
                above = code.user_texts.get(frame.file_path or "", [])[: frame.line]
                found = [number for number, text in enumerate(above) if heading.search(text)]
                return frame.file_path, found[-1] if found else None
    return None
