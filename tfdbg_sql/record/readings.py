"""Figures that are no tensor of the program: a loss, a logged number, an update's norms.

In a graph a reading is only asked for. The function's twin takes it, and hands it to Python.
"""

import functools
import json
import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.probes import probe
from tfdbg_sql.record.writer import DumpWriter


class Meter(NamedTuple):
    """Turns tensors into so many float64 figures, eagerly or in a graph."""

    measure: Callable[..., Any]
    measure_in_xla: Callable[..., Any]
    finish: Callable[[Any], Any]  # In Python.
    length: int


class Reading(NamedTuple):
    kind: str  # loss, scalar, update, columns or row.
    about: dict[str, Any]
    meter: Meter
    tensors: list[tuple[Any, ...]]  # The meter takes each tuple in turn.
    listener: Callable[[list[float]], None] | None = None  # It gets the figures, and no dump does.

    @property
    def length(self) -> int:
        return self.meter.length * len(self.tensors)


def _value(scalar: Any) -> Any:
    return tf.reshape(tf.cast(scalar, tf.float64), [1])


def _squares(before: Any, gradient: Any, after: Any) -> Any:
    """In float64, where the squares of an exploding or a vanishing gradient stay in range."""
    tensors = (tf.cast(each, tf.float64) for each in (before, gradient, after - before, after))
    return 2 * tf.stack([tf.raw_ops.L2Loss(t=each) for each in tensors])


def _squares_in_one_pass(before: Any, gradient: Any, after: Any) -> Any:
    """XLA makes several kernels of each plain sum, and takes a megabyte to compile each."""
    tensors = (tf.cast(each, tf.float64) for each in (before, gradient, after - before, after))
    rows = [tf.reshape(each * each, [1, -1]) for each in tensors]
    return tf.concat(internals.xla_reduce_rows(rows, [np.float64(0)] * 4, _adder()), 0)


@functools.cache
def _adder() -> Any:
    def tfdbg_probe(*both: Any) -> Any:
        return [both[at] + both[at + 4] for at in range(4)]

    return probe(tfdbg_probe, *[tf.float64] * 8, is_inlined=True)


VALUE = Meter(_value, _value, np.asarray, 1)
NORMS = Meter(_squares, _squares_in_one_pass, np.sqrt, 4)


@functools.cache
def as_probe(meter: Meter, dtypes: tuple[Any, ...], is_compiled: bool) -> Any:
    def tfdbg_probe(*tensors: Any) -> Any:
        return (meter.measure_in_xla if is_compiled else meter.measure)(*tensors)

    return probe(tfdbg_probe, *dtypes, is_inlined=is_compiled)


class Readings:
    def __init__(self, writer: DumpWriter) -> None:
        self.asked: dict[Any, list[Reading]] = defaultdict(list)  # By graph.
        self._writer = writer
        self._lock = threading.Lock()
        self._taken: list[tuple[Reading, Any]] = []

    def take(self, readings: list[Reading], figures: Any) -> list[Any]:
        """From a running twin. They wait for the record of its call."""
        ends = np.cumsum([reading.length for reading in readings])
        with self._lock:
            self._taken += zip(readings, np.split(np.array(figures), ends[:-1]), strict=True)
        return []

    def write_taken(self, when: str) -> None:
        """One call may run several batches. Its first loss comes again in each."""
        with self._lock:
            taken, self._taken = self._taken, []
        first_loss = next((reading for reading, _ in taken if reading.kind == "loss"), None)
        losses = 0
        for reading, figures in taken:
            losses += reading is first_loss
            self._write(when, reading, figures, max(losses - 1, 0))

    def write_now(self, when: str, reading: Reading) -> None:
        """Of eager tensors."""
        figures = [reading.meter.measure(*tensors).numpy() for tensors in reading.tensors]
        self._write(when, reading, np.concatenate(figures), 0)

    def _write(self, when: str, reading: Reading, figures: Any, batch: int) -> None:
        figures = reading.meter.finish(figures).tolist()
        if reading.listener:
            reading.listener(figures)
        else:
            said = {"kind": reading.kind, "batch": batch, "figures": figures}
            self._writer.annotate("reading", when, json.dumps(said | reading.about))
