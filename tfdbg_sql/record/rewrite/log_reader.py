"""Writes the log that a compiled function returned as ordinary traces."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS, Mode
from tfdbg_sql.dump.projection import MARK
from tfdbg_sql.record import summaries
from tfdbg_sql.record.readings import Readings
from tfdbg_sql.record.rewrite import compiled_probes as probes
from tfdbg_sql.record.rewrite.log_entry import Layout, Logged, Part, Span
from tfdbg_sql.record.writer import DumpWriter


class LogReader:
    def __init__(self, mode: Mode, writer: DumpWriter, readings: Readings) -> None:
        self._readings = readings
        self._mode = mode
        self._writer = writer
        self.layouts: list[Layout] = []

    def write(self, function_name: str, device: str, log: Any) -> None:
        for layout, parts in self._entries(log):
            for logged in layout.logged:
                output, kept = logged.output, self._kept(logged, parts)
                self._writer.trace(logged.graph_id, output.op_name, output.slot, device, *kept)
            for readings, span in layout.readings:
                self._readings.take(readings, _words(span, parts))
        if log[1] > probes.LOOP_WORDS:
            self._writer.note("loop_cut", function_name)

    def _entries(self, log: Any) -> Iterator[tuple[Layout, dict[Part, Any]]]:
        at, end = probes.HEAD_WORDS, int(log[0])
        while at < end:
            layout, parts, at = self.layouts[log[at]], {}, at + 1
            for part, length in layout.lengths.items():
                words, at = log[at : at + length], at + length
                parts[part] = words.view(np.float64) if part[1].is_floating else words
            yield layout, parts

    def _kept(self, logged: Logged, parts: dict[Part, Any]) -> tuple[Mode, Any, Any]:
        mode, output, dtype = self._mode, logged.output, logged.output.dtype
        if mode is Mode.NO_TENSOR:
            return mode, tf.float32, np.zeros(0, np.float32)
        words = _words(logged.words, parts)
        if logged.is_measured:
            dims = _words(logged.dims, parts) if logged.dims else np.array(output.shape.as_list())
            is_projected = output.is_landmark and mode is Mode.FULL_NUMERICS
            numerics = _numerics(words, dtype, dims[dims >= 0], is_projected)
            return mode, tf.float64, summaries.of_numerics(mode, numerics, output.tensor_id)
        array = words.astype(dtype.as_numpy_dtype).reshape(output.shape.as_list())
        if mode is Mode.FULL_NUMERICS:
            return Mode.FULL_TENSOR, dtype, array
        return mode, tf.float64, summaries.of_array(mode, dtype, array, output.tensor_id)


def _words(span: Span, parts: dict[Part, Any]) -> Any:
    return parts[span.part][span.start : span.start + span.length]


@np.errstate(all="ignore")
def _numerics(measured: Any, dtype: Any, dims: Any, is_projected: bool) -> Any:
    figures, firsts = measured[: len(probes.FIGURES)], measured[len(probes.FIGURES) :]
    nan, neg_inf, pos_inf, below, above, total, squares, weighted, low, high = figures
    size = int(dims.prod())
    finite = size - nan - neg_inf - pos_inf
    centre, shift = firsts[0] if np.isfinite(firsts[0]) else 0, total / finite
    order = [MARK, weighted / np.sqrt(size)] if is_projected else []
    counts = [size, nan, neg_inf, below, finite - below - above, above, pos_inf]
    statistics = [low, high, centre + shift, np.maximum(squares / finite - shift * shift, 0)]
    form = [dtype.as_datatype_enum, len(dims), *dims]
    few = firsts[: size if size <= FEW_ELEMENTS else 0]
    return np.array([*order, 1, *counts, *statistics, *form, *few], np.float64)
