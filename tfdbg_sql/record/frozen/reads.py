"""What a function's source reads from outside itself, such as `rate` or `self.config["beta"]`."""

import ast
import functools
import linecache
import re
import warnings
from collections.abc import Collection, Iterator
from typing import NamedTuple

Function = ast.FunctionDef | ast.Lambda

_REPORTS = re.compile(r"(^|\.)(print|summary|logging|logger|debugging|name_scope)(\.|$)")


class Read(NamedTuple):
    root: str  # The name with which it begins.
    steps: tuple[tuple[bool, object], ...]  # Whether each is an attribute, and its name or key.
    line: int
    is_called: bool = False

    def text(self, step_count: int) -> str:
        steps = self.steps[:step_count]
        return self.root + "".join(f".{key}" if dot else f"[{key!r}]" for dot, key in steps)


def function_at(path: str, line: int, is_lambda: bool) -> Function | None:
    """The innermost function around a line."""
    around = [
        each
        for each in _functions("".join(linecache.getlines(path)))
        if each.lineno <= line <= (each.end_lineno or 0)
        and isinstance(each, ast.Lambda) == is_lambda
    ]
    return max(around, key=lambda each: each.lineno, default=None)


def reads_of(function: Function, lines_run: Collection[int]) -> list[Read]:
    """Without what it writes itself, only prints, or reads in a branch that made no op."""
    nodes = list(ast.walk(function))
    stores = (each for each in nodes if isinstance(getattr(each, "ctx", None), ast.Store))
    written = {read[:2] for read in map(_as_read, stores) if read}
    body = function.body if isinstance(function.body, list) else [function.body]
    return [
        read
        for node in body
        for read in _reads(node, lines_run)
        if not any((read.root, read.steps[:end]) in written for end in range(len(read.steps) + 1))
    ]


def arguments_of(function: Function) -> set[str]:
    return {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}


@functools.lru_cache(64)
def _functions(source: str) -> list[Function]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return [each for each in ast.walk(ast.parse(source)) if isinstance(each, Function)]
    except (SyntaxError, ValueError):  # The file has been edited since, or is a notebook's cell.
        return []


def _reads(node: ast.AST, lines_run: Collection[int]) -> Iterator[Read]:
    if read := _as_read(node):
        yield read
    elif not _is_aside(node):
        for child in _parts_run(node, lines_run):
            if child is getattr(node, "func", None) and (called := _as_read(child)):
                yield called._replace(is_called=True)
            else:
                yield from _reads(child, lines_run)


def _is_aside(node: ast.AST) -> bool:
    """An inner function is read for itself, if it runs."""
    if isinstance(node, ast.keyword):
        return node.arg == "seed"  # It is meant to be fixed.
    if isinstance(node, ast.Call):
        called = _as_read(node.func)
        return bool(called and _REPORTS.search(called.text(len(called.steps))))
    return isinstance(node, Function | ast.JoinedStr | ast.Assert | ast.Raise)


def _parts_run(node: ast.AST, lines_run: Collection[int]) -> list[ast.AST]:
    if not isinstance(node, ast.If):
        return list(ast.iter_child_nodes(node))
    parts: list[ast.AST] = [] if _only_reports(node) else [node.test]
    for branch in filter(None, (node.body, node.orelse)):
        if any(branch[0].lineno <= line <= (branch[-1].end_lineno or 0) for line in lines_run):
            parts += branch
    return parts


def _only_reports(node: ast.If) -> bool:
    statements = (each.value if isinstance(each, ast.Expr) else each for each in node.body)
    return not node.orelse and all(map(_is_aside, statements))


def _as_read(node: ast.AST) -> Read | None:
    match node:
        case ast.Name(id=name):
            return Read(name, (), node.lineno)
        case ast.Attribute(value=owner, attr=name) if read := _as_read(owner):
            return read._replace(steps=(*read.steps, (True, name)))
        case ast.Subscript(value=owner, slice=ast.Constant(value=key)) if read := _as_read(owner):
            return read._replace(steps=(*read.steps, (False, key)))
    return None
