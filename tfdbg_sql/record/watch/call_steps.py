"""Gives each call its step. Where calls are left out of a dump, nobody can count them later."""

import inspect
from collections import Counter
from collections.abc import Hashable
from typing import Any

from tfdbg_sql.record.steps import StepClock
from tfdbg_sql.record.watch.journal import Series

_KERAS_LOOPS = {"fit", "evaluate", "predict", "train_on_batch", "test_on_batch", "predict_on_batch"}


class CallSteps:
    def __init__(self, clock: StepClock, definitions: dict[str, Hashable]) -> None:
        self._clock = clock
        self._definitions = definitions  # For each function, where Python defines it.
        self._counts: Counter[Series] = Counter()
        self._loops: dict[int, list[str]] = {}  # By the id of a code location.

    @property
    def are_given(self) -> bool:
        return self._clock.source is not None

    def now(self, location: Any) -> int | None:
        """The step that Keras or the program has said, if that holds for the present stack."""
        is_given = self._clock.source == "marker" or "fit" in self._keras_loops(location)
        return self._clock.step if is_given else None

    def of_call(self, name: str, location: Any) -> tuple[Series, int]:
        """Unless it is given, the step is how often the function was called before."""
        kind, _, label = name.removeprefix("__").rpartition("_")[0].partition("_")
        loop = next(iter(self._keras_loops(location)), None)
        if loop not in (None, "fit", "train_on_batch"):
            label += " (predict)" if "predict" in loop else " (evaluate)"
        series = Series(label, (kind == "backward", self._definitions.get(name)), loop)
        step, self._counts[series] = self._counts[series], self._counts[series] + 1
        given = self.now(location)
        return series, step if given is None else given

    def _keras_loops(self, location: Any) -> list[str]:
        """Innermost first."""
        if id(location) not in self._loops:
            loops, frame = [], inspect.currentframe()
            while frame := frame and frame.f_back:
                package = frame.f_globals.get("__name__", "").partition(".")[0]
                if frame.f_code.co_name in _KERAS_LOOPS and package in ("keras", "tf_keras"):
                    loops.append(frame.f_code.co_name)
            self._loops[id(location)] = loops
        return self._loops[id(location)]
