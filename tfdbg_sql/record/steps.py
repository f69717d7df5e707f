"""Knows which training step is running, from the program's markers or from Keras."""

import functools
import inspect
import operator
from typing import Any, SupportsIndex

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.record.patches import Patches


class StepClock:
    running: "StepClock | None" = None  # The clock of the recording that is on.

    def __init__(self) -> None:
        self.step = 0
        self.source: str | None = None  # "keras" or "marker", once real steps are in use.
        self.batches_done = 0
        self.call_length = 1  # In batches, of the last call.
        self.is_in_fit = False
        self._first_batch_of_call = 0

    @property
    def given_step(self) -> int | None:
        """If the program or a running `fit` says which it is."""
        return self.step if self.source == "marker" or self.is_in_fit else None

    def mark(self, step: int) -> None:
        self.step, self.source = step, "marker"

    def follow_keras(self, callback_list_class: type, patches: Patches) -> None:
        """Listens in on the callbacks of every `fit`, without joining the program's own."""
        for event, listener in (
            ("on_train_batch_begin", self._batch_begins),
            ("on_train_batch_end", self._batch_ends),
            ("on_test_begin", self._training_pauses),
            ("on_train_end", self._training_ends),
        ):
            patches.wrap(callback_list_class, event, functools.partial(_tell_first, listener))

    def _batch_begins(self, _callbacks: Any, batch: int, *_: Any, **__: Any) -> None:
        self._first_batch_of_call, self.is_in_fit = int(batch), True
        self._set_from_keras(self.batches_done)

    def _batch_ends(self, callbacks: Any, batch: int, *_: Any, **__: Any) -> None:
        end = int(batch) + 1  # With steps_per_execution, `batch` is the last of several.
        if end > self._first_batch_of_call + 1:
            end -= _batches_beyond_the_data(callbacks, end)
        self.call_length = max(end - self._first_batch_of_call, 1)
        self.batches_done += self.call_length
        self._set_from_keras(self.batches_done - 1)

    def _training_pauses(self, *_: Any, **__: Any) -> None:
        # Keras learns that an epoch of unknown length is over by beginning one batch too many.
        if self.batches_done:
            self._set_from_keras(self.batches_done - 1)

    def _training_ends(self, *_: Any, **__: Any) -> None:
        self.is_in_fit = False

    def _set_from_keras(self, step: int) -> None:
        if self.source != "marker":
            self.step, self.source = step, "keras"


def _batches_beyond_the_data(callbacks: Any, end: int) -> int:
    """Keras 3 counts a short call as whole. While data lasts, it runs past `steps_per_epoch`."""
    iterator = arguments_of_fit().get("epoch_iterator")
    if getattr(iterator, "steps_per_epoch", None) and hasattr(iterator, "_steps_seen"):
        seen = getattr(iterator, "_steps_seen", 0)
        return max(int(seen - (getattr(iterator, "_num_batches", None) or seen)), 0)
    epoch_length = (getattr(callbacks, "params", None) or {}).get("steps")
    return max(end - int(epoch_length or end), 0)


def arguments_of_fit() -> dict[str, Any]:
    """And the other local names of the `fit` that is running."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name == "fit":
            return dict(frame.f_locals)
    return {}


def _tell_first(listener: Any, original: Any, *args: Any, **kwargs: Any) -> Any:
    listener(*args, **kwargs)
    return original(*args, **kwargs)


def mark_step(step: SupportsIndex) -> None:
    """Says that what runs from now on belongs to this step. Does nothing unless recording.

    Call it in the Python loop, outside any `tf.function`.
    """
    clock = StepClock.running
    if clock is None:
        return
    try:
        number = operator.index(step.numpy() if hasattr(step, "numpy") else step)
    except (TypeError, NotImplementedError):
        number = -1
    if not 0 <= number < 2**63:
        raise TfdbgSqlError(
            f"mark_step needs a whole number from 0 up, outside any tf.function, not {step!r}"
        )
    clock.mark(number)
