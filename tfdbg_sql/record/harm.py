"""Notices, while the program runs, a non-finite value that can only be harm.

`explain` judges with hindsight. Here a false alarm would end a healthy run, so only what the
program keeps is watched: its variables, and a function's one scalar result.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.eager_ops import is_call
from tfdbg_sql.record.variables import Variable


@dataclass
class _Variable:
    variable: Variable
    may_hold_nan: bool = False
    may_hold_inf: bool = False


class HarmWatch:
    def __init__(self) -> None:
        self._variables: dict[int, _Variable] = {}  # By the id of the handle.
        self._gave_finite_result: set[str] = set()

    def watch(self, variable: Variable) -> None:
        if variable.value_dtype.is_floating:
            watched = self._variables[internals.tensor_id(variable)] = _Variable(variable)
            _excuse(watched, _read(variable))

    def harm_of(self, op_type: str, inputs: Any, outputs: Any) -> str | None:
        """What an eager op or a call that has just run did wrong, in words."""
        if outputs and not is_call(op_type):  # Ops that write a variable have no outputs.
            return None
        for tensor in inputs:
            if variable := self._variables.get(internals.tensor_id(tensor)):
                value = _read(variable.variable)
                if op_type == "AssignVariableOp" and _is_sentinel(value):
                    _excuse(variable, value)
                if harm := _harm_in(variable, value):
                    return harm
        return self._harm_in_result(op_type, inputs, outputs)

    def _harm_in_result(self, function: str, inputs: Any, outputs: Any) -> str | None:
        # Among several results, or from bad arguments, a scalar may be the norm of gradients that
        # loss scaling is about to skip. One that was never finite may be a "best so far".
        if len(outputs) != 1 or not outputs[0].dtype.is_floating or outputs[0].shape.rank != 0:
            return None
        result = float(outputs[0].numpy())
        if np.isfinite(result):
            self._gave_finite_result.add(function)
            return None
        arguments = (tensor.numpy() for tensor in inputs if tensor.dtype.is_floating)
        is_new = np.isnan(result) or function in self._gave_finite_result
        if is_new and all(np.isfinite(argument).all() for argument in arguments):
            name = function.removeprefix("__inference_").rpartition("_")[0]
            return f"{name} returned {result}"
        return None


def _read(variable: Variable) -> Any:
    try:
        with internals.unheard(), tf.init_scope():
            return tf.raw_ops.ReadVariableOp(
                resource=variable.tensor(), dtype=variable.value_dtype
            ).numpy()
    except tf.errors.OpError:  # Made inside a function, and not initialised yet.
        return np.zeros(0)


def _is_sentinel(value: Any) -> bool:
    """As in `best.assign(np.inf)`: a scalar infinity, set from Python."""
    return bool(np.ndim(value) == 0 and np.isinf(value))


def _excuse(variable: _Variable, value: Any) -> None:
    """What the program put there on purpose is no harm when it is seen again."""
    variable.may_hold_nan |= bool(np.isnan(value).any())
    variable.may_hold_inf |= bool(np.isinf(value).any())


def _harm_in(watched: _Variable, value: Any) -> str | None:
    if np.isfinite(value).all():
        return None
    if np.isnan(value).any() and not watched.may_hold_nan:
        return f"the variable {watched.variable.name} holds NaN"
    # Masks and running minima live in variables that are not trainable.
    if np.isinf(value).any() and watched.variable.is_trainable and not watched.may_hold_inf:
        return f"the variable {watched.variable.name} holds an infinity"
    return None
