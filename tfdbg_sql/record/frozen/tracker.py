"""Keeps what each traced function read from Python, and compares it when the function is called."""

import functools
import inspect
import json
import sys
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tfdbg_sql.record import internals, user_frames
from tfdbg_sql.record.frozen import reads, values
from tfdbg_sql.record.writer import DumpWriter

# What Keras's own layers read at tracing, of the things that programs change while they train.
_OF_LAYERS = ("rate", "stddev", "_trainable")
_COMPARED_A_CALL = 8  # With more values than this, only some calls look.
_CALLS_OF_A_DRAW = 3  # By then it matters that a random number is always the same.


@dataclass
class Fixed:
    name: str
    stack: list[internals.Frame]  # That read it.
    value: Any
    look: Callable[[], Any]

    def change(self, calls: int) -> dict[str, Any] | None:
        if values.draws(self.value):
            return {"is_drawn": True} if calls >= _CALLS_OF_A_DRAW else None
        if not values.differs(self.value, now := self.look()):
            return None
        return {"was": values.described(self.value), "now": values.described(now)}


class _Scope(NamedTuple):
    """A function of the user's, as it ran during a trace."""

    path: str
    function: reads.Function
    own_names: dict[str, Any]
    global_names: dict[str, Any]


@dataclass
class _Trace:
    scopes: dict[tuple[int, int], _Scope | None] = field(default_factory=dict)
    lines: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    of_layers: list[Fixed] = field(default_factory=list)
    trains: bool = False


class FrozenValues:
    def __init__(self) -> None:
        self._traces: weakref.WeakKeyDictionary[Any, _Trace] = weakref.WeakKeyDictionary()
        self._fixed: dict[str, list[Fixed]] = {}  # By the name of the function.
        self._calls: dict[str, int] = defaultdict(int)
        self._depths: dict[int, list[int]] = {}  # Of the user's frames, for each stack.

    def op_made(self, graph: Any, stack_key: int) -> None:
        """Stacks of one key must be alike, this call included."""
        if stack_key not in self._depths:
            frames = enumerate(internals.frames_of_trace(inspect.currentframe()))
            self._depths[stack_key] = [at for at, each in frames if user_frames.is_users(each)]
        for depth in self._depths[stack_key]:
            frame = sys._getframe(depth)
            trace, code, names = self._trace_of(graph), frame.f_code, frame.f_locals
            path, line = internals.original_line(frame)
            trace.lines[path].add(line)
            if (key := (id(code), id(names.get("self")))) not in trace.scopes:
                function = reads.function_at(path, line, code.co_name == "<lambda>")
                trace.scopes[key] = (
                    _Scope(path, function, {**names}, frame.f_globals) if function else None
                )

    def layer_called(self, graph: Any, layer: Any, stack: list[internals.Frame]) -> None:
        settings, itself = vars(layer), weakref.ref(layer)
        for name in _OF_LAYERS:
            is_moot = name == "_trainable" and not layer.weights
            if isinstance(settings.get(name), int | float) and not is_moot:
                look = functools.partial(_setting, itself, name)
                fixed = Fixed(f"{layer.name}.{name.lstrip('_')}", stack, settings[name], look)
                self._trace_of(graph).of_layers.append(fixed)

    def differentiated(self, graph: Any) -> None:
        self._trace_of(graph).trains = True

    def function_defined(self, name: str, graph: Any) -> None:
        """Its trace has ended, so what the values are now is what the graph has."""
        if trace := self._traces.pop(graph, None):
            scopes = filter(None, trace.scopes.values())
            found = [each for scope in scopes for each in _fixed_in(scope, trace.lines[scope.path])]
            self._fixed[name] = found + (trace.of_layers if trace.trains else [])
            weakref.finalize(graph, self._fixed.pop, name, None)

    def called(self, name: str, writer: DumpWriter, step: int | None) -> None:
        if not (fixed := self._fixed.get(name)):
            return
        self._calls[name] = calls = self._calls[name] + 1
        if calls % (1 + len(fixed) // _COMPARED_A_CALL):
            return
        changes = [(each, change) for each in fixed if (change := each.change(calls))]
        for each, change in changes:
            fixed[:] = [other for other in fixed if other is not each]
            said = {"stack": writer.frame_ids(each.stack), "step": step or calls - 1}
            writer.annotate("frozen", each.name, json.dumps(said | change))

    def _trace_of(self, graph: Any) -> _Trace:
        """A branch or an inner function is part of the outermost."""
        while getattr(outer := getattr(graph, "outer_graph", None), "building_function", False):
            graph = outer
        return self._traces.get(graph) or self._traces.setdefault(graph, _Trace())


def _setting(layer: Callable[[], Any], name: str) -> Any:
    return getattr(layer(), "__dict__", {}).get(name)


def _fixed_in(scope: _Scope, lines_run: set[int]) -> Iterator[Fixed]:
    arguments, seen = reads.arguments_of(scope.function), set()
    finder = functools.cache(functools.partial(_finder, scope, arguments))
    for read in reads.reads_of(scope.function, lines_run):
        value, count = values.follow(finder(read.root)(), read.steps)
        name, is_given = read.text(count), read.root in arguments and not count
        if (
            (values.can_be_fixed(value) or (read.is_called and values.draws(value)))
            and not is_given
            and name not in seen
        ):
            seen.add(name)
            stack = [(scope.path, read.line, getattr(scope.function, "name", "<lambda>"))]
            look = functools.partial(_look, finder(read.root), read.steps[:count])
            yield Fixed(name, stack, values.kept(value), look)


def _look(find_root: Callable[[], Any], steps: Any) -> Any:
    return values.follow(find_root(), steps)[0]


def _finder(scope: _Scope, arguments: set[str], name: str) -> Callable[[], Any]:
    """Gives what a name stands for at present."""
    if name not in scope.own_names:
        return functools.partial(scope.global_names.get, name, values.MISSING)
    for frame in () if name in arguments else user_frames.running():
        code = frame.f_code
        if name in code.co_cellvars and code.co_filename == scope.path:
            return functools.partial(_in_running_function, code, name)
    return _held(scope.own_names[name])


def _held(value: Any) -> Callable[[], Any]:
    """Weakly if it can be, or a sweep would keep each trainer and its data."""
    return weakref.ref(value) if type(value).__weakrefoffset__ else lambda: value


def _in_running_function(code: Any, name: str) -> Any:
    """A closure's cell is out of reach, but the function that can rebind it is on the stack."""
    frame = next((each for each in user_frames.running() if each.f_code is code), None)
    return frame.f_locals.get(name, values.MISSING) if frame else values.MISSING
