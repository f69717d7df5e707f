"""The loops that the user's source text shows."""

import ast
import builtins
import warnings
from collections.abc import Hashable
from typing import NamedTuple

from tfdbg_sql.model.code import Code, Frame, Stack

_STATEMENTS = (ast.For, ast.While)
_LOOPS = (*_STATEMENTS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class _Loop(NamedTuple):
    lines: range
    is_statement: bool


class SourceLoops:
    def __init__(self, code: Code) -> None:
        self._by_file: dict[str | None, list[_Loop]] = {
            path: _loops_in(lines) for path, lines in code.user_texts.items()
        }

    def count_around(self, frames: tuple[Frame, ...]) -> int:
        return sum(
            frame.line in loop.lines
            for frame in frames
            for loop in self._by_file.get(frame.file_path, ())
        )

    def outermost(self, stack: Stack) -> Hashable:
        """The user's loop statement and the way to it; or the name of Keras's loop; or None."""
        for depth, frame in enumerate(stack.frames):
            if frame.is_keras_loop:
                return frame.func
            for loop in self._by_file.get(frame.file_path, ()):
                if loop.is_statement and frame.line in loop.lines:
                    return stack.frames[:depth], frame.file_path, loop.lines
        return None


def _loops_in(lines: list[str]) -> list[_Loop]:
    """Outer ones first."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    return [
        _Loop(range(node.lineno, (node.end_lineno or 0) + 1), isinstance(node, _STATEMENTS))
        for node in ast.walk(tree)
        if isinstance(node, _LOOPS) or (isinstance(node, ast.Call) and _loops(node))
    ]


def _loops(call: ast.Call) -> bool:
    match call:
        case ast.Call(ast.Name("map"), [function, *_]):  # `map(str, ...)` only converts.
            return not (isinstance(function, ast.Name) and hasattr(builtins, function.id))
        case ast.Call(ast.Name("while_loop") | ast.Attribute(attr="while_loop")):
            return True
    return False
