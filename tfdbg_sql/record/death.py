"""Notes the exception with which a program ends."""

import traceback
from typing import Any

from tfdbg_sql.record import internals
from tfdbg_sql.record.writer import DumpWriter


def write_error(writer: DumpWriter, error: BaseException, step: int | None, failed_in: Any) -> None:
    """`failed_in` is the code location of the innermost layer that it came out of, if any."""
    frames = [
        (each.filename, each.lineno or 0, each.name)
        for each in traceback.extract_tb(error.__traceback__)
        if "__autograph_generated_file" not in each.filename
    ]
    stack = writer.frame_ids(frames + internals.frames_within_autograph(error))
    facts = {"type": type(error).__name__, "message": error, "stack": " ".join(stack)}
    if step is not None:
        facts["step"] = step
    if failed_in:
        facts["layer_stack"] = " ".join(failed_in.stack_frame_ids)
    for key, value in facts.items():
        writer.annotate("error", key, value)
    writer.flush()
