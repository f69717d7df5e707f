"""Which calls can be watched, and which must be traced as they run."""

from collections import Counter
from typing import Any

from tfdbg_sql.record.settings import notify
from tfdbg_sql.record.variables import Variable
from tfdbg_sql.record.watch.effects import Effects, effects_of
from tfdbg_sql.record.watch.journal import STEPS
from tfdbg_sql.record.writer import DumpWriter


class Triage:
    def __init__(self, writer: DumpWriter) -> None:
        self._writer = writer
        self._effects: dict[str, Effects] = {}
        self._since_gradient: Counter[str] | None = None  # Calls, while the program is eager.
        self._is_watched: dict[str, bool] = {}  # Of the functions that have stateful random ops.
        self._said: set[str] = set()
        self.is_in_call = False  # Whether a watched call is under way.

    @property
    def is_eager(self) -> bool:
        """Whether the program has lately computed a gradient outside any function."""
        return self._since_gradient is not None

    def eager_gradient(self) -> None:
        self._since_gradient = Counter()

    def effects_if_watched(self, name: str, label: str, inputs: list[Any]) -> Effects | None:
        if self._since_gradient is not None:
            self._since_gradient[name] += 1
            if self._since_gradient[name] > STEPS:
                self._since_gradient = None
        effects = effects_of(name, self._effects)
        is_watched = not self.is_eager
        if effects.is_random:  # Its twin has kernels of its own, which would start the draws over.
            is_watched = self._is_watched.setdefault(name, is_watched)
        if is_watched and (obstacle := self._obstacle(effects, inputs)):
            self.cannot_watch(label, obstacle)
            return None
        return effects if is_watched else None

    def cannot_watch(self, what: str, why: str) -> None:
        if what not in self._said:
            self._said.add(what)
            self._writer.note("unwatched", f"{what}: {why}")
            notify(f"Cannot watch {what}, since {why}. It is recorded in full.")

    def _obstacle(self, effects: Effects, inputs: list[Any]) -> str | None:
        if effects.obstacle:
            return f"it has the op {effects.obstacle}"
        if not all(isinstance(inputs[at], Variable) for at in effects.variables):
            return "it takes a variable that the recorder did not see being made"
        return "another thread is calling a function too" if self.is_in_call else None
