"""What is kept of the last calls and eager ops, so that they can still be written."""

import functools
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.variables import Variable
from tfdbg_sql.record.watch.effects import Effects
from tfdbg_sql.record.watch.kinds import Kinds
from tfdbg_sql.record.watch.snapshots import Values
from tfdbg_sql.record.watch.tapes import Tape

STEPS = 8  # Of a segment. `explain` looks so far back for growth.
_SIZEABLE = 1 << 21  # From so many elements of variables on, a segment has that many steps again,
_LARGE = 1 << 24  # and again for each of these,
_MOST_STEPS = 64  # up to here.


class EagerOp(NamedTuple):
    op_type: str
    attrs: Any
    inputs: list[Any]  # Tensors, and in place of some their `Handle`.
    outputs: list[Any]
    location: Any
    step: int | None  # None unless Keras or the program has said it.


class Result(NamedTuple):
    """An output of a call. A large one is held only if it is not finite."""

    held: Any
    tensor_id: int

    @classmethod
    def of(cls, tensor: Any) -> "Result":
        is_held = is_scalar(tensor) or (
            tensor.dtype.is_floating
            and not np.isfinite(tf.reduce_sum(tensor).numpy())  # Which copies nothing from a GPU,
            and Kinds.of(tensor)  # but may only have overflowed.
        )
        return cls(tensor if is_held else None, internals.tensor_id(tensor))


def is_scalar(tensor: Any) -> bool:
    dtype = tensor.dtype
    return (dtype.is_floating or dtype.is_integer or dtype.is_bool) and not internals.rank(tensor)


class Series(NamedTuple):
    """The calls of one Python function, through all its traces."""

    label: str
    definition: Hashable
    keras_loop: str | None  # Keras 3 trains, validates and predicts by one Python function.


class Place(NamedTuple):
    """Where a call stands in the run."""

    number: int  # Among all calls.
    step: int
    step_before: int  # That of the call before.
    changed_count: int  # How many variables had ever been written.


@dataclass(eq=False)
class Call:
    place: Place
    invocation: internals.Invocation  # With a `Handle` in place of each resource.
    series: Series
    location: Any
    effects: Effects
    before: list[EagerOp]  # Since the call before.
    values: Values  # That a replay must set first.
    validation_batches: range | None = None
    is_wanted: bool = False
    is_written: bool = False
    is_harmed: bool = False  # Whether a result of it raised an alarm, or it failed.
    taped: dict[Tape, list[Any]] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    unwrapped: list[Any] = field(default_factory=list)  # Its results, if it returned an Optional,
    wrapped_types: list[Any] = field(default_factory=list)  # and their types.
    error: str | None = None  # The type of what it raised.

    def end(
        self, taped: dict[Tape, list[Any]], outputs: list[Any], error: BaseException | None
    ) -> None:
        self.taped, self.results = taped, list(map(Result.of, outputs))
        self.error = None if error is None else type(error).__name__

    def unwrap(self, optional: Any, contents: list[Any]) -> None:
        if [internals.tensor_id(optional)] == [result.tensor_id for result in self.results]:
            self.unwrapped = [each if is_scalar(each) else None for each in contents]
            self.wrapped_types = [each.dtype for each in contents]

    @property
    def step(self) -> int:
        return self.place.step

    @functools.cached_property
    def written(self) -> list[Variable]:
        inputs = map(self.invocation.inputs.__getitem__, self.effects.written)
        return [each for each in inputs if type(each) is Variable]

    @property
    def held(self) -> list[Any]:
        """Its results, with None for those that are not held."""
        return self.unwrapped or [result.held for result in self.results]


class Segment:
    """Calls in a row that can be replayed by themselves."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.is_sound = False  # Whether it ended, and raised no alarm.
        self._counts: Counter[Series] = Counter()
        self._first_steps: dict[Series, int] = {}
        self._elements = 0  # Of the variables' values that it holds,
        self._first_elements = 0  # and of those that it holds for the first call of each function.

    def add(self, call: Call) -> None:
        elements = sum(internals.size(each) for each in call.values.values() if each is not None)
        self._elements += elements
        self._first_elements += 0 if self._counts[call.series] else elements
        self.calls.append(call)
        self._counts[call.series] += 1
        self._first_steps.setdefault(call.series, call.step)

    def has_room(self, series: Series, step: int) -> bool:
        """Large variables are copied less often. Those that Python sets anew end a segment soon."""
        if self._elements > _LARGE + self._first_elements:
            return False
        elements = self._first_elements
        steps = min(STEPS * (1 + (elements >= _SIZEABLE) + elements // _LARGE), _MOST_STEPS)
        return max(self._counts[series], step - self._first_steps.get(series, step)) < steps
