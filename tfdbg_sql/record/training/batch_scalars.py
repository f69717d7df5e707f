"""The loss and the metrics of each batch of a `fit`. Keras reports the epoch's mean so far."""

import contextlib
import json
import math
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tfdbg_sql.record import internals
from tfdbg_sql.record.training.variables import unwrapped
from tfdbg_sql.record.writer import DumpWriter

_ASKING_FACTOR = 1.25  # So a schedule is asked some 50 times in 100,000 steps.
_LONGEST_WAIT = 5  # Seconds, so that the curves of a run with slow steps are live too.


class BatchScalars:
    """A mean keeps a total and a count. What a batch adds to them gives its own mean."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._counts_rows = _is_keras(type(model).train_step)
        self._names: list[str] | None = None  # Of the means. Metrics are built in the first batch.
        self._variables: list[Any] = []  # Their totals and counts, in turn.
        self._before: list[float] | None = None
        self._scheduled: dict[str, float] = {}
        self._batches, self._next_asking = 0, 0.0
        self.rows: float | None = None  # Of the last batch.

    def forget(self) -> None:
        """Keras is about to reset its means, or has."""
        self._before = None

    def batch_begins(self) -> None:
        """As a rule, the means are as the last batch left them."""
        if self._before is None:
            self._before = self._read(self._variables)
        self._scheduled = self._ask_schedule()

    def of_batch(self, logs: Mapping[str, Any]) -> dict[str, float]:
        """With the learning rate, if it is known. One read serves all."""
        if self._names is None:
            means = dict(_means(self._model.metrics))
            self._names, self._variables = list(means), [v for both in means.values() for v in both]
            self._before = None
        before, rate = self._before or [0.0] * len(self._variables), unwrapped(self._rate)
        has_rate, scalars = internals.eager_handle(rate) is not None, {}
        self._before = after = self._read(self._variables + [rate] * has_rate)
        for at, name in enumerate(self._names):
            total, count = (after[i] - before[i] for i in (2 * at, 2 * at + 1))
            if name in logs and count > 0:
                is_told = _shows(before[2 * at], total, 0 if name == "loss" else count / 1e4)
                scalars[name] = total / count if is_told else None
                self.rows = count if name == "loss" and self._counts_rows else self.rows
        known = {name: value for name, value in scalars.items() if value is not None}
        known |= numbers({name: logs[name] for name in logs if name not in scalars})
        return known | ({"learning_rate": after[-1]} if has_rate else self._scheduled)

    @property
    def _optimizer(self) -> Any:
        return getattr(self._model.optimizer, "inner_optimizer", self._model.optimizer)

    @property
    def _rate(self) -> Any:
        return getattr(self._optimizer, "_learning_rate", None)

    def _ask_schedule(self) -> dict[str, float]:
        """A schedule works it out within the step. Keras's own are asked too, ever more rarely."""
        self._batches, rate = self._batches + 1, self._rate
        if self._batches < self._next_asking or not (callable(rate) and _is_keras(type(rate))):
            return {}
        self._next_asking = self._batches * _ASKING_FACTOR
        return numbers({"learning_rate": rate(self._optimizer._iterations)})

    @staticmethod
    def _read(variables: list[Any]) -> list[float]:
        if not variables:
            return []
        handles = list(map(internals.eager_handle, variables))
        values = internals.read_variables(handles, [each.dtype for each in variables])
        return [float(internals.elements(each)) for each in values]


class ScalarRows:
    """Writes the scalars of many steps in one annotation, which keeps a long run's dump small."""

    def __init__(self, steps_at_once: int) -> None:
        self._steps_at_once = steps_at_once
        self._rows: list[tuple[int, dict[str, float]]] = []
        self._due_at = 0.0

    def add(self, writer: DumpWriter, step: int, scalars: dict[str, float]) -> None:
        self._rows.append((step, scalars))
        if (now := time.monotonic()) >= self._due_at:
            self._due_at = now + _LONGEST_WAIT
            self.write(writer)
            writer.flush()
        elif len(self._rows) >= self._steps_at_once:
            self.write(writer)

    def write(self, writer: DumpWriter) -> None:
        rows, self._rows = self._rows, []
        if rows:
            write_scalars(writer, "train", rows)


def write_scalars(writer: DumpWriter, split: str, rows: list[tuple[int, dict[str, float]]]) -> None:
    names = dict.fromkeys(name for _, scalars in rows for name in scalars)
    columns = {name: [_short(scalars.get(name)) for _, scalars in rows] for name in names}
    said = {"steps": [step for step, _ in rows], "values": columns}
    writer.annotate("batches", split, json.dumps(said, separators=(",", ":")))


def _is_keras(code: Any) -> bool:
    return bool(code.__module__.startswith(("keras.", "tf_keras.")))


def numbers(logs: Mapping[str, Any]) -> dict[str, float]:
    """Those that are scalars."""
    found = ((name, as_number(value)) for name, value in logs.items())
    return {name: number for name, number in found if number is not None}


def as_number(value: Any) -> float | None:
    with contextlib.suppress(Exception):  # A program may log anything.
        array = np.asarray(value)
        if array.size == 1 and (array.dtype.kind in "fiub" or "float" in array.dtype.name):
            return float(array.item())
    return None


def _shows(before: float, added: float, tolerance: float) -> bool:
    """Whether a float32 total still tells what was added to it, to a fiftieth."""
    if not math.isfinite(added):
        return math.isfinite(before)
    return not before or float(np.spacing(np.float32(abs(before)))) <= abs(added) / 50 + tolerance


def _short(value: float | None) -> float | None:
    return value and float(f"{value:.9g}")  # All that a float32 holds.


def _means(metrics: Any) -> Iterator[tuple[str, list[Any]]]:
    for metric in metrics:
        is_mean = any(each.__name__ == "Mean" for each in type(metric).__mro__)
        if not is_mean:
            yield from _means(
                inner for inner in getattr(metric, "metrics", ()) if inner is not metric
            )
        elif type(metric).result.__qualname__ in ("Mean.result", "Reduce.result"):
            both = [unwrapped(metric.total), unwrapped(metric.count)]
            if all(internals.eager_handle(each) is not None for each in both):
                yield metric.name, both
