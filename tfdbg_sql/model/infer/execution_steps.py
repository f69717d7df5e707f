"""Numbers the step of each execution, by the calls of its function or the turns of its loop."""

import re
from typing import Literal

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

from tfdbg_sql.arrow import column
from tfdbg_sql.model.code import Code
from tfdbg_sql.model.counting import Numbers, RepeatCounter, numbered
from tfdbg_sql.model.executions import EagerOp, Executions
from tfdbg_sql.model.infer.eager_loop import loop_turns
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


class ExecutionSteps:
    """The step of each execution: its own where `is_recorded`, and else as if none had one."""

    def __init__(
        self,
        executions: Executions,
        code: Code,
        counters: Counters,
        is_recorded: NDArray[np.bool_],
        is_counted: NDArray[
            np.bool_
        ],  # Whether its own step is only the recorder's count of calls.
    ) -> None:
        ops, codes = executions.ops, executions.op_codes
        self.executions = executions
        self.function_names = [_function_name(op) for op in ops]
        self.is_call = executions.whose_op(lambda op: op.called is not None)

        known_by = zip(self.function_names, (_definition(op, code) for op in ops), strict=True)
        function_codes = numbered(known_by)[codes]
        earlier_calls = RepeatCounter().count(function_codes, np.zeros_like(codes))
        turns = earlier_calls if is_recorded.all() else loop_turns(ops, codes, code)
        inferred = np.where(self.is_call, earlier_calls, turns)
        self.steps = np.where(is_recorded, executions.event_steps, inferred)

        is_recorded = is_recorded & ~is_counted
        self.counter_ids = np.zeros(len(codes), np.int64)
        for recorded in np.unique(is_recorded):
            ids = [
                counters.id_of(name, "recorded" if recorded else "call" if name else "loop")
                for name in self.function_names
            ]
            rows = is_recorded == recorded
            self.counter_ids[rows] = np.array(ids, np.int64)[codes[rows]]
        self.iterations = RepeatCounter().count(codes, periods(self.counter_ids, self.steps))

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
