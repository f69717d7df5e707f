"""Writes what is observed of training into the dump, as annotations and readings."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.readings import Reading
from tfdbg_sql.record.tracing import Tracing
from tfdbg_sql.record.training import hyperparameters
from tfdbg_sql.record.writer import DumpWriter


class _InThread(threading.local):
    is_measuring = False  # Whether the ops that are made now are the recorder's.


class Notetaker:
    """`open_dump` gives the dump, and `when` the key by which a reading finds its step."""

    def __init__(self, open_dump: Callable[[], Tracing], when: Callable[[], str]) -> None:
        self.thread = _InThread()
        self.settings: set[str] = set()  # The names of those that have been written.
        self._open = open_dump
        self._when = when

    @property
    def writer(self) -> DumpWriter:
        return self._open().writer

    def graph_id(self) -> str | None:
        """Of the graph that is being built, if there is one."""
        if tf.executing_eagerly():
            return None
        return self._open().graph_ops.id_of(tf.compat.v1.get_default_graph())

    def read(self, reading: Reading) -> None:
        readings = self._open().readings
        if tf.executing_eagerly():
            with internals.unnoticed():
                readings.write_now(self._when(), reading)
        else:
            readings.asked[tf.compat.v1.get_default_graph()].append(reading)

    def set(self, settings: Iterable[tuple[str, object]]) -> None:
        """The first value of a name stands."""
        for name, value in settings:
            if value is not None and name not in self.settings:
                self.settings.add(name)
                self.writer.annotate("hyperparameter", name, hyperparameters.as_text(value))

    @contextlib.contextmanager
    def measuring(self) -> Iterator[None]:
        """In a scope of its own, so that the program's ops keep their names."""
        self.thread.is_measuring = True
        try:
            with internals.untaped(), tf.name_scope("tfdbg_reading"):
                yield
        finally:
            self.thread.is_measuring = False
