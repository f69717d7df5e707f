"""Notes the settings, epochs and scalars of Keras's `fit`."""

import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.steps import StepClock
from tfdbg_sql.record.training import hyperparameters
from tfdbg_sql.record.training.batch_scalars import BatchScalars, ScalarRows, numbers, write_scalars
from tfdbg_sql.record.training.notetaker import Notetaker

_WATCHED_STEPS_AT_ONCE = 32
_KERAS_BATCH_SIZE = 32  # For arrays, if none is given.


class Fits:
    def __init__(self, notes: Notetaker, clock: StepClock, is_sampled: bool) -> None:
        self.data: Callable[[], Any] = lambda: None  # The first array of the last one.
        self.validation_batches: range | None = None  # Those that the present call may run.
        self._at_once = 1
        self._notes = notes
        self._clock = clock
        self._scalars: BatchScalars | None = None
        self._callbacks = 0  # The id of the running one's.
        self._is_distributed = False
        self._rows = ScalarRows(_WATCHED_STEPS_AT_ONCE if is_sampled else 1)

    @property
    def is_running(self) -> bool:
        return self._scalars is not None

    def begins(self, callbacks: Any, arguments: Mapping[str, Any]) -> None:
        if (model := callbacks.model) is None:
            return
        self._callbacks = id(callbacks)
        first = next(iter(tf.nest.flatten(arguments.get("x"))), None)
        is_array = hasattr(first, "shape") and hasattr(first, "__array__")
        self.data = _held_weakly(first) if is_array else lambda: None
        self._notes.set(hyperparameters.of_fit(arguments))
        if is_array:
            self._notes.set(
                [("batch_size", _KERAS_BATCH_SIZE), ("shuffle", arguments.get("shuffle"))]
            )
        settings: dict[str, Any] = dict(hyperparameters.of_model(model))
        self._notes.set(settings.items())
        self._at_once = settings["steps_per_execution"] or 1
        self._scalars = BatchScalars(model)
        self._is_distributed = model.distribute_strategy.num_replicas_in_sync > 1

    def epoch_begins(self, epoch: int) -> None:
        if self._scalars:
            self._scalars.forget()
        if self._clock.source != "marker":
            self._notes.writer.annotate("epoch", self._clock.batches_done, epoch)

    def batch_begins(self) -> None:
        if self._scalars and not self._is_distributed:
            with internals.unheard():
                self._scalars.batch_begins()

    def batch_ends(self, logs: Mapping[str, Any]) -> None:
        if self._scalars and not self._is_distributed:
            with internals.unheard():
                scalars = self._scalars.of_batch(logs)
            self._rows.add(self._notes.writer, self._clock.step, scalars)
            if "batch_size" not in self._notes.settings and self._scalars.rows:
                self._notes.set(
                    [("batch_size", round(self._scalars.rows / self._clock.call_length))]
                )

    def validation_batch_begins(self, batch: int) -> None:
        if self.is_running:
            self.validation_batches = range(int(batch), int(batch) + self._at_once)

    def validated(self, callbacks: Any, logs: Mapping[str, Any]) -> None:
        self.validation_batches = None
        if self._scalars:
            self._scalars.forget()
        # And not a callback's own `evaluate`.
        if self._scalars and id(callbacks) == self._callbacks:
            write_scalars(self._notes.writer, "validation", [(self._clock.step, numbers(logs))])

    def ends(self) -> None:
        self._scalars = self.validation_batches = None
        self.write_rows()

    def write_rows(self) -> None:
        self._rows.write(self._notes.writer)


def _held_weakly(array: Any) -> Callable[[], Any]:
    """A slice such as `x[300:]` is gone when `fit` returns, but can be cut again from its base."""
    base = array.base if isinstance(array, np.ndarray) and array.size else None
    if not (isinstance(base, np.ndarray) and base.flags.c_contiguous) or base.dtype.hasobject:
        return weakref.ref(array)
    whole, offset = weakref.ref(base), array.ctypes.data - base.ctypes.data
    shape, dtype, strides = array.shape, array.dtype, array.strides

    def cut_again() -> Any:
        held = whole()
        return None if held is None else np.ndarray(shape, dtype, held, offset, strides)

    return cut_again
