"""Writes the log that a compiled function returned as ordinary traces."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS, NUMERICS, Mode
from tfdbg_sql.dump.projection import MARK
from tfdbg_sql.record import summaries
from tfdbg_sql.record.rewrite import compiled_probes as probes
from tfdbg_sql.record.rewrite.compiled import Logged
from tfdbg_sql.record.writer import DumpWriter

_SIZE = NUMERICS.index("element_count")


class LogReader:
    def __init__(self, mode: Mode, writer: DumpWriter) -> None:
        self._mode = mode
        self._writer = writer
        self.stretches: list[list[Logged]] = []

    def write(self, function_name: str, device: str, log: Any) -> None:
        for logged, words, measured in self._tensors(log):
            output = logged.output
            kept = self._kept(logged, words, measured)
            self._writer.trace(logged.graph_id, output.op_name, output.slot, device, *kept)
        if log[1] > probes.LOOP_WORDS:
            self._writer.note("loop_cut", function_name)

    def _tensors(self, log: Any) -> Iterator[tuple[Logged, Any, Any]]:
        """Each with its own words, and with what was measured in its stretch."""
        at, end = probes.HEAD_WORDS, int(log[0])
        while at < end:
            stretch, at = self.stretches[log[at]], at + 1
            count = len({each.measured for each in stretch} - {None})
            measured = log[at + sum(each.words for each in stretch) :]
            measured = measured[: count * probes.MEASURED_WORDS].view(np.float64)
            for logged in stretch:
                yield logged, log[at : at + logged.words], measured
                at += logged.words
            at += len(measured)

    def _kept(self, logged: Logged, words: Any, measured: Any) -> tuple[Mode, Any, Any]:
        mode, output, dtype = self._mode, logged.output, logged.output.dtype
        if mode is Mode.NO_TENSOR:
            return mode, tf.float32, np.zeros(0, np.float32)
        if logged.measured is not None:
            own = measured.reshape(-1, probes.MEASURED_WORDS)[logged.measured]
            numerics = _numerics(logged, words.view(np.float64), own)
            return mode, tf.float64, summaries.of_numerics(mode, numerics, output.tensor_id)
        values = words.view(np.float64) if dtype.is_floating else words
        array = values.astype(dtype.as_numpy_dtype).reshape(output.shape.as_list())
        if mode is Mode.FULL_NUMERICS:
            return Mode.FULL_TENSOR, dtype, array
        return mode, tf.float64, summaries.of_array(mode, dtype, array, output.tensor_id)


def _numerics(logged: Logged, form: Any, measured: Any) -> Any:
    size, dtype = int(measured[_SIZE]), logged.output.dtype.as_datatype_enum
    few = form[probes.FORM_WORDS :][: size if size <= FEW_ELEMENTS else 0]
    order = [MARK, form[-1]] if logged.is_projected else []
    return np.concatenate([order, measured, [dtype], form[: 1 + int(form[0])], few])
