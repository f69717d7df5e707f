"""Notices a NaN or an infinity where there was none before.

A false alarm costs only a replay, after which `explain` judges. A place raises at most two.
"""

import functools
import operator
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import tensorflow as tf

from tfdbg_sql.record.variables import Handle, Variable
from tfdbg_sql.record.watch.effects import READS_VARIABLE
from tfdbg_sql.record.watch.journal import Call, EagerOp, is_scalar
from tfdbg_sql.record.watch.kinds import Kinds
from tfdbg_sql.record.watch.snapshots import Values


class Alarm(NamedTuple):
    what: str
    variables: Values  # Those that raised it.


class Alarms:
    def __init__(self) -> None:
        self._seen: dict[Hashable, Kinds] = {}
        self.is_lost = False  # Once a weight has turned NaN, all that follows is no news.

    def check(self, calls: list[Call], ops: list[EagerOp], values: Values) -> Alarm | None:
        """Of calls, the eager ops after them, and the variables' values after all of those."""
        if self.is_lost:
            return None
        found = [what for call in calls for what in self._in_call(call)]
        found += self._in_ops(ops)
        variables = {v: value for v, value in values.items() if self._in_variable(v, value)}
        found += [f"the variable {v.name} holds {_words(self._seen[v])}" for v in variables]
        return Alarm(found[0], variables) if found else None

    def is_new_failure(self, call: Call, error: BaseException | None) -> bool:
        """The end of a dataset is none."""
        is_failure = isinstance(error, tf.errors.OpError) and call.error != "OutOfRangeError"
        return is_failure and self._is_news((call.series, call.error), Kinds.NAN)

    def excuse_if_new(self, values: Values) -> None:
        """A variable that the program has not used may be left from another, as in a notebook."""
        for variable, value in values.items():
            self._seen.setdefault(variable, Kinds.of(value))

    def _in_call(self, call: Call) -> Iterator[str]:
        yield from self._in_ops(call.before)
        for variable, value in call.values.items():
            if variable not in self._seen:  # An infinity that it begins with is a mask or a limit.
                self._seen[variable] = Kinds.of(value) & Kinds.INF
        for at, held in enumerate(call.held):
            place, kinds = (call.series, at), Kinds.of(held)
            if held is None or not is_scalar(held):
                self._seen.setdefault(place, kinds & Kinds.INF)
            if self._is_news(place, kinds):
                call.is_harmed = True
                yield f"{call.series.label} returned {_words(kinds)}"

    def _in_ops(self, ops: list[EagerOp]) -> Iterator[str]:
        for op in ops:
            for at, output in enumerate(op.outputs):
                if not isinstance(output, Handle) and is_scalar(output):
                    kinds = Kinds.of(output)
                    if kinds and self._is_news((op.op_type, id(op.location), at), kinds):
                        yield f"{op.op_type} gave {_words(kinds)}"

    def _in_variable(self, variable: Variable, value: Any) -> bool:
        kinds = Kinds.of(value)
        was_finite = self._seen.get(variable) is Kinds.NONE
        if was_finite and kinds is Kinds.NONE:  # As nearly always.
            return False
        self.is_lost |= was_finite and variable.is_trainable and Kinds.NAN in kinds
        self._seen.setdefault(variable, kinds & Kinds.INF)
        return self._is_news(variable, kinds)

    def _is_news(self, place: Hashable, kinds: Kinds) -> bool:
        before = self._seen.get(place, Kinds.NONE)
        self._seen[place] = before | kinds
        return kinds not in before


def assigns_a_fault(ops: list[EagerOp]) -> bool:
    """Whether the last one stores a NaN, or an infinity that is computed and so no given mask."""
    if not ops or ops[-1].op_type != "AssignVariableOp":
        return False
    kinds = _kinds(ops[-1].inputs)
    computing = (op for op in ops if not READS_VARIABLE.fullmatch(op.op_type))
    computed = (_kinds(op.outputs) and not _kinds(op.inputs) for op in computing)
    return Kinds.NAN in kinds or bool(kinds and any(computed))


def _kinds(tensors: list[Any]) -> Kinds:
    values = (Kinds.of(each) for each in tensors if not isinstance(each, Handle))
    return functools.reduce(operator.or_, values, Kinds.NONE)


def _words(kinds: Kinds) -> str:
    return "NaN" if Kinds.NAN in kinds else "an infinity"
