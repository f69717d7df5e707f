"""Writes the log that a compiled function returned as ordinary traces."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS, NUMERICS, Mode
from tfdbg_sql.dump.projection import MARK
from tfdbg_sql.record import summaries
from tfdbg_sql.record.rewrite.compiled import HEAD_WORDS, LOOP_WORDS, NUMERICS_WORDS, Logged
from tfdbg_sql.record.writer import DumpWriter

_SIZE, _RANK = NUMERICS.index("element_count"), NUMERICS.index("rank")


class LogReader:
    def __init__(self, mode: Mode, writer: DumpWriter) -> None:
        self._mode = mode
        self._writer = writer
        self.stretches: list[list[Logged]] = []

    def write(self, function_name: str, device: str, log: Any) -> None:
        for (graph_id, output, _, is_whole, is_projected), words in self._tensors(log):
            mode, dtype, array = self._kept(output, words[int(is_projected) :], is_whole)
            if is_projected:
                array = np.concatenate([[MARK], words[:1].view(np.float64), array])
            self._writer.trace(graph_id, output.op_name, output.slot, device, mode, dtype, array)
        if log[1] > LOOP_WORDS:
            self._writer.note("loop_cut", function_name)

    def _tensors(self, log: Any) -> Iterator[tuple[Logged, Any]]:
        at, end = HEAD_WORDS, int(log[0])
        while at < end:
            stretch, at = self.stretches[log[at]], at + 1
            for logged in stretch:
                yield logged, log[at : at + logged.words]
                at += logged.words

    def _kept(self, output: Any, words: Any, is_whole: bool) -> tuple[Mode, Any, Any]:
        mode, dtype = self._mode, output.dtype
        if mode is Mode.NO_TENSOR:
            return mode, tf.float32, np.zeros(0, np.float32)
        if not is_whole:
            values = words.view(np.float64)
            size = int(values[_SIZE])
            few = values[NUMERICS_WORDS:][: size if size <= FEW_ELEMENTS else 0]
            numerics = np.concatenate([values[: len(NUMERICS) + int(values[_RANK])], few])
            return mode, tf.float64, summaries.of_numerics(mode, numerics, output.tensor_id)
        values = words.view(np.float64) if dtype.is_floating else words
        array = values.astype(dtype.as_numpy_dtype).reshape(output.shape.as_list())
        if mode is Mode.FULL_NUMERICS:
            return Mode.FULL_TENSOR, dtype, array
        return mode, tf.float64, summaries.of_array(mode, dtype, array, output.tensor_id)
