"""The parts that write one file set, and the call of a function through its twin."""

import importlib.metadata
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.record import folders, internals
from tfdbg_sql.record.eager_ops import EagerOps
from tfdbg_sql.record.graph_ops import GraphOps
from tfdbg_sql.record.readings import Readings
from tfdbg_sql.record.rewrite.twins import Twins, hide_twins
from tfdbg_sql.record.settings import Settings, notify
from tfdbg_sql.record.tags import command_tag
from tfdbg_sql.record.training.layers import Layers
from tfdbg_sql.record.writer import KEEP_EVERYTHING, DumpWriter

FORMAT = 2  # Of the dump. Those of format 1 do not say so.
Run = Callable[[str, int], list[Any]]  # Takes a function's name, and how many extra results it has.


class Tracing:
    def __init__(
        self, settings: Settings, layers: Layers, on_failure: Callable[[Exception], None]
    ) -> None:
        self.writer = writer = DumpWriter(folders.claim(settings), layers)
        self.readings = readings = Readings(writer)
        self.graph_ops = GraphOps(settings, writer, on_failure)
        self.eager_ops = EagerOps(settings, writer, readings)
        mode = Mode[settings.mode]
        self.twins = Twins(mode, writer, readings, self.graph_ops.describe, on_failure)
        for key, value in (command_tag() | settings.tags).items():
            writer.annotate("tag", key, value)
        writer.note("version", importlib.metadata.version("tfdbg-sql"))
        writer.note("format", FORMAT)
        writer.note("mode", settings.mode)
        writer.note("circular_buffer_size", KEEP_EVERYTHING)
        writer.note("op_regex", settings.op_regex)
        if settings.is_sampled:
            writer.note("sampled", "watch" if settings.watch else "every")
            writer.note("every", settings.every)

    def call(self, name: str, run: Run) -> list[Any]:
        """Calls a function's twin in its place."""
        twin = self.twins.for_call(name)
        with self.graph_ops.writing():
            return self._call(name, twin, run)

    def _call(self, name: str, twin: tuple[str, bool] | None, run: Run) -> list[Any]:
        if twin is None:
            return run(name, 0)
        twin_name, has_log = twin
        try:
            with internals.optimised_briefly():
                results = run(twin_name, int(has_log))
        except tf.errors.OpError as error:
            hide_twins(error)
            # Only a refusal by XLA can be the twin's fault. If so, the function itself succeeds.
            if not has_log and "tf2xla conversion failed" not in error.message:
                raise
            why = error.message
        else:
            if has_log:
                log = results.pop()
                self.twins.write_log(name, log.numpy(), log.device)
            return results
        results = run(name, 0)
        self.twins.refuse(name, why)
        notify(f"Warning: {name} cannot be traced, and runs as it is from here on.")
        return results
