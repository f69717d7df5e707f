"""Looks up and compares Python values, without running any code of the program's."""

import inspect
import random
import types
from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.internals import is_a
from tfdbg_sql.record.training.hyperparameters import as_text
from tfdbg_sql.record.training.variables import is_keras_variable

MISSING = object()

_PLAIN = (bool, int, float, str, np.generic)
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_MOST_COPIED = 4096  # Elements. A larger array counts as changed only when it is replaced.


def follow(value: Any, steps: Iterable[tuple[bool, Any]]) -> tuple[Any, int]:
    """The first thing along the steps that a graph can fix, and how many steps lead to it."""
    count = 0
    for is_attribute, key in steps:
        if can_be_fixed(value) or draws(value):
            break
        value, count = _attribute(value, key) if is_attribute else _item(value, key), count + 1
    return value, count


def can_be_fixed(value: Any) -> bool:
    return is_a(value, (*_PLAIN, np.ndarray)) or _is_tensor(value) or _is_variable(value)


def draws(value: Any) -> bool:
    """Whether it is one of Python's or numpy's random generators, or a method of one."""
    is_method = is_a(value, (types.MethodType, types.BuiltinMethodType))
    return is_a(value.__self__ if is_method else value, _GENERATORS)


def kept(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray) and value.size <= _MOST_COPIED else value


def differs(old: Any, new: Any) -> bool:
    """A variable may change as it likes, until a number takes its place."""
    if old is new or not can_be_fixed(new):
        return False
    if _is_variable(old) or _is_variable(new):
        return not _is_variable(new)
    first, second = (np.asarray(_elements(each)) for each in (old, new))
    are_floats = first.dtype.kind == second.dtype.kind == "f"
    return not np.array_equal(first, second, equal_nan=are_floats)


def described(value: Any) -> str:
    if _is_variable(value):
        return "a variable"
    array = np.asarray(_elements(value))
    if array.size != 1:
        return f"an array of shape {list(array.shape)}"
    item = array.ravel()[0]
    return f"{item:.6g}" if array.dtype.kind == "f" else as_text(item)[:80]


def _attribute(owner: Any, name: str) -> Any:
    """A property stays one, and so ends the search."""
    return inspect.getattr_static(owner, name, MISSING)


def _item(owner: Any, key: Any) -> Any:
    if is_a(owner := internals.untracked(owner), dict):
        return dict.get(owner, key, MISSING)
    is_there = type(owner) in (list, tuple) and type(key) is int and 0 <= key < len(owner)
    return owner[key] if is_there else MISSING


def _elements(value: Any) -> Any:
    return internals.elements(value) if _is_tensor(value) else value


def _is_tensor(value: Any) -> bool:
    is_eager = is_a(value, tf.Tensor) and not tf.is_symbolic_tensor(value)
    return is_eager and bool(value.dtype.is_numpy_compatible)


def _is_variable(value: Any) -> bool:
    return internals.is_variable(value) or is_keras_variable(value)
