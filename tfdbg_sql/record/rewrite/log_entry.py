"""One entry of a compiled function's log: what is kept of the tensors between two calls.

A step has thousands of tensors, and XLA's cost grows with every node. So each tensor adds little
more than a Reshape, and those of one type are joined before anything is done to them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS
from tfdbg_sql.record.readings import Reading
from tfdbg_sql.record.rewrite import compiled_probes as probes
from tfdbg_sql.record.rewrite.functions import Output
from tfdbg_sql.record.rewrite.likeness import Likeness
from tfdbg_sql.record.rewrite.nodes import Nodes

# Of the tensors that are measured together, and so are in memory together.
_MOST_TENSORS = 256
_MOST_ROWS = 1 << 12
_MEASURED = "measured"
_WHOLE = "whole"

Part = tuple[str, Any]  # What is done to some tensors, and the dtype in which they are joined.


class Span(NamedTuple):
    """Some words of a part of an entry."""

    part: Part
    start: int
    length: int


class Logged(NamedTuple):
    graph_id: str
    output: Output
    words: Span  # Its elements, or what was measured of them.
    dims: Span | None = None  # Unless its shape is known.

    @property
    def is_measured(self) -> bool:
        return self.words.part[0] == _MEASURED


class Layout(NamedTuple):
    logged: list[Logged]
    readings: list[tuple[list[Reading], Span]]
    lengths: dict[Part, int]  # In the order of the entry.


class Entry:
    def __init__(self, nodes: Nodes, likeness: Likeness) -> None:
        self.layout = Layout([], [], defaultdict(int))
        self._nodes = nodes
        self._likeness = likeness
        self._vectors: dict[Part, list[str]] = defaultdict(list)
        self._unmeasured: dict[Any, list[str]] = defaultdict(list)  # By dtype.
        self._rows: Counter[Any] = Counter()  # That they fill.
        self._unbounded: set[str] = set()  # Vectors whose size may depend on values.
        self._kept_whole: dict[str, Span] = {}
        self._measured_as: dict[str, Span] = {}
        self._constants: dict[str, str] = {}

    def add(self, graph_id: str, output: Output) -> None:
        if output.size is not None and output.size <= FEW_ELEMENTS:
            logged = Logged(graph_id, output, self._whole(output))
        else:
            logged = Logged(graph_id, output, self._measured(output), self._dims(output))
        self.layout.logged.append(logged)

    def add_readings(self, readings: list[Reading], figures: str) -> None:
        length = sum(reading.length for reading in readings)
        self.layout.readings.append((readings, self._append((_WHOLE, tf.float64), figures, length)))

    def words(self) -> Iterator[str]:
        """The int64 vectors that it consists of."""
        for dtype in list(self._unmeasured):
            self._measure(dtype)
        for part in self.layout.lengths:
            dtype = part[1] if part[0] == _WHOLE else tf.float64
            joined = self._nodes.join(self._vectors[part], dtype)
            yield self._nodes.inline(probes.as_words(dtype), joined)

    def _whole(self, output: Output) -> Span:
        same = self._likeness.in_same_order(self._likeness.first_equal(output.reference))
        if same not in self._kept_whole:
            part = _WHOLE, output.dtype
            self._kept_whole[same] = self._append(part, self._flat(output), output.size or 0)
        return self._kept_whole[same]

    def _measured(self, output: Output) -> Span:
        same = self._likeness.in_same_order(output.reference)
        shows_order = output.is_landmark or output.size is None
        alike = same if shows_order else self._likeness.original(output.reference)
        if known := self._measured_as.get(same) or self._measured_as.get(alike):
            return known
        dtype = tf.float32 if output.dtype.size < 4 or output.dtype == tf.float32 else tf.float64
        vector = self._flat(output)
        if dtype != output.dtype:
            vector = f"{self._nodes.add('Cast', vector, SrcT=output.dtype, DstT=dtype).name}:y:0"
        if output.size is None:
            self._unbounded.add(vector)
        is_full = len(self._unmeasured[dtype]) == _MOST_TENSORS
        if self._rows[dtype] and (is_full or self._rows[dtype] + _rows(output) > _MOST_ROWS):
            self._measure(dtype)
        self._rows[dtype] += _rows(output)
        self._unmeasured[dtype].append(vector)
        self._measured_as[same] = self._span((_MEASURED, dtype), probes.MEASURED_WORDS)
        return self._measured_as[same]

    def _dims(self, output: Output) -> Span | None:
        if output.size is not None:
            return None
        dims, rank = self._output("Shape", output.reference, T=output.dtype), output.shape.rank
        if rank is None:
            dims, rank = self._nodes.inline(probes.padded_dims(), dims), probes.MAX_RANK
        return self._append((_WHOLE, tf.int32), dims, rank)

    def _measure(self, dtype: Any) -> None:
        vectors, self._rows[dtype] = self._unmeasured.pop(dtype), 0
        nodes, count = self._nodes, len(vectors)
        full = [
            self._output("XlaRemoveDynamicDimensionSize", vector, self._constant(0), T=dtype)
            if vector in self._unbounded
            else vector
            for vector in vectors
        ]
        lengths = self._sizes(full, dtype)
        sizes = lengths if full == vectors else self._sizes(vectors, dtype)
        zeros = nodes.inline(probes.filler(dtype), lengths)
        counts = zeros.removesuffix(":0") + ":1"
        split = nodes.add(
            "SplitV", zeros, counts, self._constant(0), num_split=count, T=dtype, Tlen=tf.int32
        )
        rows = [each for at, one in enumerate(full) for each in (one, f"{split.name}:output:{at}")]
        measured = nodes.inline(probes.measurer(dtype), nodes.join(rows, dtype), lengths, sizes)
        self._vectors[_MEASURED, dtype].append(measured)

    def _sizes(self, vectors: list[str], dtype: Any) -> str:
        name = self._nodes.add("ShapeN", *vectors, N=len(vectors), T=dtype).name
        return self._nodes.join([f"{name}:output:{at}" for at in range(len(vectors))], tf.int32)

    def _append(self, part: Part, vector: str, length: int) -> Span:
        self._vectors[part].append(vector)
        return self._span(part, length)

    def _span(self, part: Part, length: int) -> Span:
        self.layout.lengths[part] += length
        return Span(part, self.layout.lengths[part] - length, length)

    def _flat(self, output: Output) -> str:
        if output.shape.rank == 1:
            return output.reference
        return self._output("Reshape", output.reference, self._constant([-1]), T=output.dtype)

    def _output(self, op: str, *inputs: str, **attributes: Any) -> str:
        return f"{self._nodes.add(op, *inputs, **attributes).name}:output:0"

    def _constant(self, value: Any) -> str:
        if str(value) not in self._constants:
            self._constants[str(value)] = self._nodes.constant(np.int32(value))
        return self._constants[str(value)]


def _rows(output: Output) -> int:
    """A guess, if its size is not known."""
    return _MOST_ROWS // 64 if output.size is None else -(-output.size // probes.ROW)
