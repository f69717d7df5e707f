"""Keras 3 wraps TensorFlow's variables, and has the better name for each."""

import inspect
from collections.abc import Iterable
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


def path_in_the_making() -> str | None:
    """Of the Keras variable that is making a variable of TensorFlow's now."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "_initialize":
            maker = frame.f_locals.get("self")
            return str(maker.path) if maker is not None and is_keras_variable(maker) else None
    return None
