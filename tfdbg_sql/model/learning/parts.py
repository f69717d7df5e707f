"""Numbers the *parts* of a learner, and gives each the place at which the user would edit it."""

from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.code import LOST_FRAME, Code, Frame, Stack
from tfdbg_sql.model.layers import Chain, layer_columns
from tfdbg_sql.model.learning.flow import Output, skipping
from tfdbg_sql.store.rows import Row


class Parts:
    def __init__(self, code: Code) -> None:
        self.rows: list[Row] = []
        self.ids: dict[Output, int] = {}
        self._code = code

    def rows_of(self, records: Iterable[NamedTuple]) -> list[Row]:
        """A field whose name ends in `part` is stored as that part's id."""
        return [dict(map(self._column, record._asdict().items())) for record in records]

    def of_output(self, output: Output, at: Output | None = None, line: Frame | None = None) -> int:
        """It keeps the first place that it is given: another output's, or a line."""
        if (output := traced(output)) not in self.ids:
            op = output.op
            own: Row = dict(zip(("op_id", "output_slot", "lane"), output.key, strict=True))
            own |= {"op_type": op.type, "op_name": op.name, "phase": op.phase}
            at = at or output
            self.ids[output] = self._add(line or self._line_to_edit(at), at.op.layers, own)
        return self.ids[output]

    def of_layer(self, chain: Chain, line: Frame) -> int:
        return self._add(line, chain, {})

    def of_stack(self, frame_ids: list[str]) -> int:
        return self._add(self._code.stack_of(frame_ids).user_frame, (), {})

    def of_making(self, stack: Stack) -> int | None:
        """Of a variable, unless a built-in layer makes it."""
        is_users = stack.user_frame.line and not _is_below_user(stack, "build")
        return self._add(stack.user_frame, (), {}) if is_users else None

    def _column(self, field: tuple[str, Any]) -> tuple[str, Any]:
        name, value = field
        return (f"{name}_id", value and self.of_output(value)) if name.endswith("part") else field

    def _add(self, frame: Frame, chain: Chain, own: Row) -> int:
        blank = dict.fromkeys(("op_id", "output_slot", "lane", "op_type", "op_name", "phase"))
        place = {"file_path": frame.file_path, "line": frame.line, "code": frame.code}
        self.rows.append(
            {"part_id": len(self.rows), **blank, **own, **place, **layer_columns(chain)}
        )
        return len(self.rows) - 1

    def _line_to_edit(self, output: Output) -> Frame:
        """A built-in layer is set up where it is made, and not where it is called."""
        stack = output.op.stack
        is_known = stack.layer_made_at is not LOST_FRAME and stack.layer_made_at.line
        return (
            stack.layer_made_at if is_known and _is_below_user(stack, "call") else stack.user_frame
        )


def _is_below_user(stack: Stack, method: str) -> bool:
    """Whether a method of Keras's runs within the user's deepest line."""
    below = takewhile(lambda frame: not frame.is_user_code, reversed(stack.frames))
    return any(frame.is_keras and frame.func == method for frame in below)


def traced(output: Output) -> Output:
    """An alias has no trace of its own."""
    return skipping(output, traits.ALIAS) if output.size is None else output
