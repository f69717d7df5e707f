"""The loops that the user's source text shows, and the branches in them."""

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
        self._loops: dict[str | None, list[_Loop]] = {}
        self._branches: dict[str | None, list[range]] = {}
        for path, lines in code.user_texts.items():
            nodes = _nodes(lines)
            self._loops[path] = [
                _Loop(_lines(node, node), isinstance(node, _STATEMENTS))
                for node in nodes
                if isinstance(node, _LOOPS) or (isinstance(node, ast.Call) and _loops(node))
            ]
            self._branches[path] = [
                _lines(node.body[0], node) for node in nodes if isinstance(node, ast.If)
            ]

    def loops_around(self, frames: tuple[Frame, ...]) -> int:
        return sum(
            f.line in loop.lines for f in frames for loop in self._loops.get(f.file_path, ())
        )

    def depth(self, frames: tuple[Frame, ...]) -> tuple[int, int]:
        """In how many loops these frames stand, and in how many branches of an `if`."""
        branches = (
            f.line in lines for f in frames for lines in self._branches.get(f.file_path, ())
        )
        return self.loops_around(frames), sum(branches)

    def outermost(self, stack: Stack) -> Hashable:
        """The user's loop statement and the way to it; or the name of Keras's loop; or None."""
        for depth, frame in enumerate(stack.frames):
            if frame.is_keras_loop:
                return frame.func
            for loop in self._loops.get(frame.file_path, ()):
                if loop.is_statement and frame.line in loop.lines:
                    return stack.frames[:depth], frame.file_path, loop.lines
        return None


def _nodes(lines: list[str]) -> list[ast.AST]:
    """Outer ones first."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(ast.walk(ast.parse("\n".join(lines))))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _lines(first: ast.stmt | ast.expr, last: ast.stmt | ast.expr) -> range:
    return range(first.lineno, (last.end_lineno or 0) + 1)


def _loops(call: ast.Call) -> bool:
    match call:
        case ast.Call(ast.Name("map"), [function, *_]):  # `map(str, ...)` only converts.
            return not (isinstance(function, ast.Name) and hasattr(builtins, function.id))
        case ast.Call(ast.Name("while_loop") | ast.Attribute(attr="while_loop")):
            return True
    return False
