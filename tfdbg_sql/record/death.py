"""Notes the exception with which a program ends."""

import traceback
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.writer import DumpWriter

FAILED_IN = "_tfdbg_sql_failed_in"  # On an exception: the frame ids of the layer that raised it.
_ROWS = "_tfdbg_sql_rows"  # On one from a trace: those of its batch, and of the traces before.


class TracedBatches:
    """A short batch has a function traced anew, which may fail before there is any call."""

    def __init__(self) -> None:
        self._rows: dict[Hashable, set[int]] = defaultdict(set)

    def traced(self, definition: Hashable, specs: list[Any], error: Exception | None) -> None:
        arrays = (each for each in specs if isinstance(each, tf.TensorSpec) and each.shape.rank)
        if (first := next(arrays, None)) is None or (rows := first.shape[0]) is None:
            return
        before = self._rows[definition, first.dtype, *first.shape[1:]]
        if error is None:
            before.add(rows)
        elif len(before) == 1 and rows not in before:
            vars(error)[_ROWS] = f"{rows} {min(before)}"


def failed_in(error: BaseException | None) -> tuple[str, ...] | None:
    """Keras and AutoGraph raise it anew, with the first as its context."""
    while error and FAILED_IN not in vars(error):
        is_wrapped = isinstance(error.__context__, type(error)) or error.__cause__
        error = error.__context__ if is_wrapped else None
    return vars(error)[FAILED_IN] if error else None


def is_of_a_step(error: BaseException) -> bool:
    """Whether it came from an op, a layer, or the tracing of a function."""
    return isinstance(error, tf.errors.OpError) or bool(
        failed_in(error) or internals.frames_within_autograph(error)
    )


def write_error(writer: DumpWriter, error: BaseException, step: int | None) -> None:
    frames = [
        (each.filename, each.lineno or 0, each.name)
        for each in traceback.extract_tb(error.__traceback__)
        if "__autograph_generated_file" not in each.filename
    ]
    stack = writer.frame_ids(frames + internals.frames_within_autograph(error))
    facts = {"type": type(error).__name__, "message": error, "stack": " ".join(stack)}
    if step is not None:
        facts["step"] = step
    if in_layer := failed_in(error):
        facts["layer_stack"] = " ".join(in_layer)
    if rows := vars(error).get(_ROWS):
        facts["batch_rows"] = rows
    for key, value in facts.items():
        writer.annotate("error", key, value)
    writer.flush()
