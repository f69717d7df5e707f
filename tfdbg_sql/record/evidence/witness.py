"""Holds on to what a traced call began with, until it is seen to have done no harm."""

import threading
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.evidence.inquest import Inquests
from tfdbg_sql.record.variables import Variable, held
from tfdbg_sql.record.watch import snapshots
from tfdbg_sql.record.watch.alarms import Alarms
from tfdbg_sql.record.watch.effects import Effects, effects_of
from tfdbg_sql.record.watch.journal import Call, Place, Series
from tfdbg_sql.record.watch.tapes import Tape

_MOST_ELEMENTS = 1 << 26  # Of the variables, which are copied for each call.


class Witness:
    def __init__(self, inquests: Inquests, variables: dict[int, Variable]) -> None:
        self._inquests = inquests
        self._variables = variables
        self._alarms = Alarms()
        self._effects: dict[str, Effects] = {}
        self._tapes: dict[str, frozenset[Tape]] = {}  # By the name of the program's function.

    def keeping(self, name: str, twin: str) -> str:
        """The function to run. It must stay the same, since random ops have their state in it."""
        if effects_of(name, self._effects).obstacle:
            return twin
        copy = self._inquests.copies.of(twin, "keeping")
        self._tapes[name] = copy.tapes
        return copy.name

    def begin(self, invocation: internals.Invocation, step: int) -> Call | None:
        """None if the call could not be run again, or need not."""
        name, inputs = invocation.name, held(invocation.inputs, self._variables, (tf.resource,))
        effects = effects_of(name, self._effects)
        variables = {each: each.tensor() for each in inputs if isinstance(each, Variable)}
        is_wanted = self._inquests.are_left and not self._alarms.is_lost
        is_possible = (
            threading.current_thread() is threading.main_thread()
            and not effects.obstacle
            and all(isinstance(inputs[at], Variable) for at in effects.variables)
            and sum(each.size for each in variables) <= _MOST_ELEMENTS
        )
        if not (is_wanted and is_possible):
            return None
        place, series = Place(0, step, 0, 0), Series(name, name, None)
        invocation, values = invocation._replace(inputs=inputs), snapshots.read(variables)
        return Call(place, invocation, series, None, effects, [], values)

    def end(
        self, name: str, call: Call | None, outputs: list[Any], error: BaseException | None
    ) -> None:
        taped = {tape: tape.take("keeping") for tape in self._tapes.get(name, ())}
        if call:
            call.end(taped, outputs, error)
            after = snapshots.read({each: each.tensor() for each in call.written})
            if self._alarms.check([call], [], after) or self._alarms.is_new_failure(call, error):
                self._inquests.hold(call, call.values)
