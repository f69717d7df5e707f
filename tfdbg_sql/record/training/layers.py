"""Tells which layers an op is made in, from the objects whose methods are on the stack."""

import contextlib
import inspect
import itertools
import json
import re
import sys
import uuid
import warnings
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, Literal

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.training.operations import Operations
from tfdbg_sql.record.writer import DumpWriter

Kind = Literal["model", "layer", "module"]

_LIBRARIES = ("keras", "tf_keras", "tensorflow")
_RUNS_A_LAYER = ("_call_layer", "call", "tf__call")  # The first is our hook on `__call__`.
_LONGEST_CONFIG = 4000


@dataclass(eq=False)
class Layer:
    id: str
    itself: Any  # A weak reference.
    stack: list[internals.Frame] = field(default_factory=list)  # That made it, if that was seen.
    is_named: bool = False  # By the user, and not by Keras.
    parts: list["Layer"] = field(default_factory=list)  # That a built-in layer made for itself.
    is_part: bool | None = None  # None if it was made before the recording.
    is_written: bool = False


Chain = tuple[Layer, ...]  # Outermost first, without parts.


def kind_of(anything: object) -> Kind | None:
    cls: type = type(anything)
    return _kind_of_class(cls)


@lru_cache(1024)
def _kind_of_class(cls: type) -> Kind | None:
    """Keras 2 has its metrics for layers, and its optimizers for modules."""
    bases = {each.__name__ for each in cls.__mro__ if _is_built_in(each)}
    if any("Metric" in name or "Optimizer" in name or "Container" in name for name in bases):
        return None
    kinds: tuple[Kind, ...] = ("model", "layer", "module")
    return next((kind for kind in kinds if kind.title() in bases), None)


class Layers:
    def __init__(self) -> None:
        self.operations = Operations()
        self.chains: dict[Chain, str] = {}  # Each with the name of the frame that stands for it.
        self._known: dict[int, Layer] = {}  # By the id of the object.
        self._ids = (f"{prefix}{n}" for prefix in [uuid.uuid4().hex[:4]] for n in itertools.count())
        self._depths: dict[int, list[int]] = {}  # Of the layers' frames, for each stack.

    def made(self, made: Any, is_named: bool) -> None:
        if not kind_of(made):
            return
        layer, owner = self._of(made), _built_in_maker(made)
        layer.stack, layer.is_named = _stack_that_makes(made), is_named
        layer.is_part = owner is not None
        if owner is not None:
            self._of(owner).parts.append(layer)

    def present(self, stack_key: int) -> Chain:
        """Those around the caller. Stacks of one key must be alike, this call included."""
        if stack_key not in self._depths:
            frames = enumerate(_frames(inspect.currentframe()))
            self._depths[stack_key] = [at for at, frame in frames if _runs_a_layer(frame)][::-1]
        if not (depths := self._depths[stack_key]):
            return ()
        chain, outer = [], None
        for depth in depths:
            running = sys._getframe(depth).f_locals.get("self")
            is_inner_self = running is getattr(outer, "_functional", outer)  # Of a Sequential.
            if running is not outer and not is_inner_self and kind_of(running):
                layer = self._of(running)
                if not (
                    _looks_like_a_part(running, outer) if layer.is_part is None else layer.is_part
                ):
                    chain.append(layer)
                outer = running
        return tuple(dict.fromkeys(chain))

    def is_innermost(self, running: Any, chain: Chain) -> bool:
        return bool(chain) and chain[-1].itself() is running

    def name_of(self, chain: Chain, writer: DumpWriter) -> str:
        """By which the dump knows it. Layers are written when new."""
        if chain not in self.chains:
            self.chains[chain] = "/".join(layer.id for layer in chain)
            for layer in chain:
                self._write(layer, writer)
        return self.chains[chain]

    def _of(self, running: Any) -> Layer:
        if (key := id(running)) not in self._known:
            forget = weakref.ref(running, lambda _: self._known.pop(key, None))
            self._known[key] = Layer(next(self._ids), forget)
        return self._known[key]

    def _write(self, layer: Layer, writer: DumpWriter) -> None:
        if layer.is_written or (itself := layer.itself()) is None:
            return
        layer.is_written = True
        said = {
            "name": _name(itself),
            "class": type(itself).__name__,
            "is_named": layer.is_named,
            "parts": [_name(part) for part in _parts(layer)],
            "stack": writer.frame_ids(layer.stack),
            "config": _config(itself),
        }
        writer.annotate("layer", layer.id, json.dumps(said))


def _frames(frame: Any) -> Iterator[Any]:
    while frame:
        yield frame
        frame = frame.f_back


def _self_of(frame: Any) -> Any:
    code = frame.f_code
    return frame.f_locals.get("self") if "self" in code.co_varnames[: code.co_argcount] else None


def _runs_a_layer(frame: Any) -> bool:
    """A module has no one method that runs it. `fit` and `train_step` do not run a model."""
    name, is_library = frame.f_code.co_name, _in_library(frame.f_globals.get("__name__", ""))
    if is_library and name not in _RUNS_A_LAYER:  # As most are. To look at locals is slow.
        return False
    if (kind := kind_of(_self_of(frame))) == "module":
        return name != "__init__" and not is_library
    return kind is not None and name in _RUNS_A_LAYER


def _stack_that_makes(made: Any) -> list[internals.Frame]:
    """Without its own `__init__`, which all of its class share."""
    own = {
        internals.original_line(frame)
        for frame in _frames(inspect.currentframe())
        if (code := frame.f_code).co_name == "__init__" and code.co_argcount
        if frame.f_locals.get(code.co_varnames[0]) is made
    }
    return [frame for frame in internals.present_stack() if frame[:2] not in own]


def _built_in_maker(made: Any) -> Any:
    """The built-in layer whose own code is making this one, if there is one."""
    for frame in _frames(inspect.currentframe()):
        module, running = frame.f_globals.get("__name__", ""), _self_of(frame)
        if running is made or module.startswith("tfdbg_sql."):
            continue
        if not _in_library(module):
            return None
        if kind := kind_of(running):
            return running if kind == "layer" else None
    return None


def _looks_like_a_part(inner: Any, outer: Any) -> bool:
    return kind_of(outer) == "layer" and _is_built_in(type(outer)) and _is_built_in(type(inner))


def _parts(layer: Layer) -> Iterator[Any]:
    for part in layer.parts:
        if (itself := part.itself()) is not None:
            yield from (itself, *_parts(part))


def _is_built_in(cls: type) -> bool:
    return _in_library(cls.__module__)


@cache
def _in_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES


def _name(layer: Any) -> str:
    """A module that skips its base class's `__init__` has none."""
    unnamed = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(layer).__name__).lower()
    return str(getattr(layer, "name", unnamed))


def _config(layer: Any) -> str | None:
    """A model's would repeat all its layers."""
    if kind_of(layer) == "layer":
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            with internals.unnoticed(), tf.init_scope():
                text = json.dumps(layer.get_config(), default=repr, allow_nan=False)
            return text if len(text) <= _LONGEST_CONFIG else None
    return None
