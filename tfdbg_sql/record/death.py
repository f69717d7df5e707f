"""Notes the exception with which a program ends."""

import traceback

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.writer import DumpWriter

FAILED_IN = "_tfdbg_sql_failed_in"  # On an exception: the frame ids of the layer that raised it.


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
    for key, value in facts.items():
        writer.annotate("error", key, value)
    writer.flush()
