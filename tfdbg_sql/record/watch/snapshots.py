"""Keeps the values that variables had, and makes stand-ins that have them again."""

import itertools
from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.variables import Variable
from tfdbg_sql.record.watch.kinds import Kinds
from tfdbg_sql.record.watch.shelf import Shelf, as_tensor

Values = dict[Variable, Any]  # None where a variable had no value yet.


class Snapshots:
    """Reads a variable when a replay could not work out its value from the calls before."""

    def __init__(self) -> None:
        self.followed: set[Variable] = set()  # A replay of the segment so far gives their values.
        self._changed: dict[Variable, Any] = {}  # Since they were read; each with its handle.
        self._read: Values = {}
        self.shelf = Shelf()
        self.ever_changed: dict[Variable, None] = {}  # In order.

    def before_call(self, variables: set[Variable]) -> Values:
        """The values that a replay must set before this call."""
        needed = variables - self.followed
        self._refresh(each for each in needed if each in self._changed or each not in self._read)
        self.followed |= needed
        return {variable: self._read[variable] for variable in needed}

    def changed(self, variables: list[Variable], is_replayed: bool) -> None:
        for variable in itertools.filterfalse(self._changed.__contains__, variables):
            self._changed[variable] = variable.tensor()  # It must live to be looked at.
            self.ever_changed[variable] = None
        if not is_replayed:
            self.followed.difference_update(variables)

    def look_at(self, variables: list[Variable]) -> set[Variable]:
        """Has these read at the segment's end too. Returns those not known to have changed."""
        others = {v: v.tensor() for v in variables if v not in self._changed}
        self._changed |= {v: handle for v, handle in others.items() if handle is not None}
        return set(others)

    def begin_segment(self) -> Values:
        """Returns the values that have changed. A frozen variable is not read again."""
        self._read = {each: self._read[each] for each in self.followed - self._changed.keys()}
        self.followed = set()
        values = self._refresh(list(self._changed))
        values |= self.shelf.copied({v: x for v, x in values.items() if v in self.ever_changed})
        self._read |= values
        return values

    def _refresh(self, variables: Iterable[Variable]) -> Values:
        values = read({variable: variable.tensor() for variable in variables})
        for variable in values:
            self._changed.pop(variable, None)
        self._read |= values
        return values


def read(handles: dict[Variable, Any]) -> Values:
    """Into the host's memory. There TensorFlow copies a value only once it is written again."""
    values: Values = dict.fromkeys(handles)
    for device in {variable.device for variable in handles}:
        here = [each for each in handles if each.device == device and handles[each] is not None]
        try:
            values |= _read_together(here, handles)
        except tf.errors.OpError:
            has_value = tf.raw_ops.VarIsInitializedOp
            values |= _read_together([v for v in here if has_value(resource=handles[v])], handles)
    return values


def holding_nan(variables: list[Variable]) -> list[Variable]:
    """Reads one at a time, so that a device's variables are never all in the host's memory."""
    floats = (each for each in variables if each.value_dtype.is_floating)
    with tf.init_scope():
        return [v for v in floats if Kinds.NAN in Kinds.of(read({v: v.tensor()}).get(v))]


def _read_together(variables: list[Variable], handles: dict[Variable, Any]) -> Values:
    if not variables:
        return {}
    with tf.device(variables[0].device):
        dtypes = [variable.value_dtype for variable in variables]
        values = internals.read_variables([handles[variable] for variable in variables], dtypes)
    if "CPU" not in variables[0].device:
        with tf.device("CPU:0"):
            values = tf.raw_ops.IdentityN(input=values)
    # One that a function is about to initialise may read as empty, where others raise.
    has_value = tf.raw_ops.VarIsInitializedOp
    pairs = zip(variables, values, strict=True)
    return {v: x for v, x in pairs if internals.size(x) or has_value(resource=handles[v])}


def stand_in(variable: Variable, value: Any) -> Any:
    """The handle of a new variable like it, which goes when the handle does."""
    with tf.device(variable.device):
        handle = internals.anonymous_variable(variable.value_dtype, variable.value_shape)
        if value is not None:
            tf.raw_ops.AssignVariableOp(resource=handle, value=as_tensor(value))
    return handle
