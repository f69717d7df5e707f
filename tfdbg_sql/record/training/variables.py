"""Keras 3 wraps TensorFlow's variables, and has the better name for each."""

import gc
import inspect
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals


def unwrapped(variable: Any) -> Any:
    return variable if isinstance(variable, tf.Variable) else getattr(variable, "_value", None)


def handle_ids(variables: Iterable[Any]) -> set[int]:
    handles = (internals.eager_handle(unwrapped(each)) for each in variables)
    return {internals.tensor_id(each) for each in handles if each is not None}


def is_keras_variable(anything: Any) -> bool:
    cls = type(anything)
    return cls.__name__ == "Variable" and cls.__module__.startswith("keras.")


def earlier_variables() -> Iterator[tuple[Any, str | None]]:
    """TensorFlow's variables that are alive, first those with a path in Keras."""
    everything = gc.get_objects() if internals.has_run_ops() else []
    # There are a million objects, but few classes. A class may refuse to be hashed.
    one_of_each = dict(zip(map(id, map(type, everything)), everything, strict=True))
    wanted = {
        class_id
        for class_id, each in one_of_each.items()
        if is_keras_variable(each) or internals.is_variable(each)
    }
    found = list(compress(everything, map(wanted.__contains__, map(id, map(type, everything)))))
    yield from ((unwrapped(each), each.path) for each in found if is_keras_variable(each))
    yield from ((each, None) for each in found if internals.is_variable(each))


def path_in_the_making() -> str | None:
    """Of the Keras variable that is making a variable of TensorFlow's now."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "_initialize":
            maker = frame.f_locals.get("self")
            return str(maker.path) if maker is not None and is_keras_variable(maker) else None
    return None
