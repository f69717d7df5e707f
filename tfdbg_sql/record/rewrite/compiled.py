"""Traces a function that XLA compiles. It fills a log, which it returns as a further result.

The log is one int64 vector, handed through every call, branch and loop. Its first word is where
the next entry goes, and its second how many words the loops asked for. An entry is the number of
a stretch of ops, and then the bits of what was kept of each of their tensors.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS, NUMERICS, Mode
from tfdbg_sql.dump.projection import PERIOD, WEIGHTS
from tfdbg_sql.record import internals, summaries
from tfdbg_sql.record.probes import probe
from tfdbg_sql.record.rewrite.draft import Draft
from tfdbg_sql.record.rewrite.functions import CALLS, LOOPS, Function, Output, Step
from tfdbg_sql.record.rewrite.nodes import PREFIX

HEAD_WORDS = 2
LOOP_WORDS = 1 << 21  # XLA needs the size of the log before it knows how long a loop runs.
MAX_RANK = 8
NUMERICS_WORDS = len(NUMERICS) + MAX_RANK
_STRETCH = 64  # Tensors. XLA compiles many short concatenations sooner than a long one.
_INT64 = tf.int64.as_datatype_enum


class Logged(NamedTuple):
    graph_id: str
    output: Output
    words: int
    is_whole: bool  # Whether the words are its elements, and not its summary.
    is_projected: bool = False  # Whether its projection comes before that summary.


class CompiledTracer:
    def __init__(
        self, draft: Draft, mode: Mode, stretches: list[list[Logged]], is_in_loop: bool
    ) -> None:
        self._draft = draft
        self._mode = mode
        self._stretches = stretches
        self._is_in_loop = is_in_loop
        self._waiting: list[tuple[Logged, str]] = []
        self._log = f"{PREFIX}_log"
        self.words = 0  # Of its entries, with one turn of each loop.

    def trace(self, step: Step) -> None:
        for output in self._draft.outputs(step):
            size, dtype = output.size, output.dtype
            is_kept = summaries.mode_for(self._mode, dtype, size) and dtype in summaries.REALS
            if not is_kept or (output.shape.rank or 0) > MAX_RANK:
                continue
            is_whole = size is not None and size <= FEW_ELEMENTS
            words = NUMERICS_WORDS + (FEW_ELEMENTS if size is None else 0)
            is_projected = output.is_landmark and self._mode is Mode.FULL_NUMERICS and not is_whole
            words = (size or 0) if is_whole else words + is_projected
            build = _elements(dtype) if is_whole else _numerics(dtype, size is None, is_projected)
            logged = Logged(self._draft.function.graph_id, output, words, is_whole, is_projected)
            self._waiting.append((logged, self._call(build, output.reference)))
            if len(self._waiting) >= _STRETCH:
                self._append()

    def trace_verdict(self, condition: Function, goes_on: bool) -> None:
        """A loop's condition can return no log, but what it said is known. That parts the turns."""
        if (output := condition.verdict) and summaries.mode_for(self._mode, output.dtype, 1):
            word = self._draft.constant(np.array([goes_on], np.int64))
            self._waiting.append((Logged(condition.graph_id, output, 1, is_whole=True), word))

    def hand_through(self, node: Any, words: int) -> None:
        """To a node whose functions take the log and return it."""
        self._append()
        self.words += words
        node.input.insert(sum(not name.startswith("^") for name in node.input), self._log)
        if node.op not in LOOPS:  # A loop has one list of types for both.
            node.attr["Tin"].list.type.append(_INT64)
        self._log = add_result(node)

    def finish(self, is_entry: bool, has_loop: bool) -> None:
        """The function in which XLA begins makes the log, and the others take it."""
        self._append()
        draft, start = self._draft, f"{PREFIX}_log"
        if not is_entry:
            add_argument(draft.definition)
        else:
            empty = self._call(_empty_log(), draft.constant(self.words + has_loop * LOOP_WORDS))
            self._log = empty if self._log == start else self._log
            draft.redirect({start: empty})
        draft.definition.signature.output_arg.add(name=f"{PREFIX}_filled", type=_INT64)
        draft.definition.ret[f"{PREFIX}_filled"] = self._log

    def _call(self, probe: Any, *inputs: str) -> str:
        """By PartitionedCall. XLA does not find a function that a branch names as an op."""
        takes, gives = ([each.dtype for each in side] for side in (probe.inputs, probe.outputs))
        node = self._draft.add("PartitionedCall", *inputs, Tin=takes, Tout=gives)
        node.attr["f"].func.name = probe.name
        return f"{node.name}:output:0"

    def _append(self) -> None:
        if self._waiting:
            draft, (stretch, pieces) = self._draft, zip(*self._waiting, strict=True)
            entry = draft.join(
                [draft.constant(np.array([len(self._stretches)], np.int64)), *pieces], tf.int64
            )
            self._log = self._call(_appender(self._is_in_loop), self._log, entry)
            self._stretches.append(list(stretch))
            self.words += 1 + sum(logged.words for logged in stretch)
            self._waiting = []


def add_argument(definition: Any) -> None:
    definition.signature.input_arg.add(name=f"{PREFIX}_log", type=_INT64)
    if "_input_shapes" in definition.attr:
        definition.attr["_input_shapes"].list.shape.add(unknown_rank=True)


def add_result(node: Any) -> str:
    """Lets a node give the log too, and returns the reference to that."""
    types = node.attr["T" if node.op in LOOPS else "Tout"].list.type
    types.append(_INT64)
    for name in ("_output_shapes",) if node.op in CALLS else ("_output_shapes", "output_shapes"):
        if name in node.attr and len(node.attr[name].list.shape) == len(types) - 1:
            node.attr[name].list.shape.add(unknown_rank=True)
    node.ClearField("experimental_type")
    return f"{node.name}:output:{len(types) - 1}"


@functools.cache
def _empty_log() -> Any:
    def tfdbg_probe(capacity: Any) -> Any:
        return tf.pad(np.array([HEAD_WORDS, 0], np.int64), [[0, capacity]])

    return probe(tfdbg_probe, tf.int32, is_inlined=True)


@functools.cache
def _appender(is_in_loop: bool) -> Any:
    def tfdbg_probe(log: Any, entry: Any) -> Any:
        at, in_loops, size = log[0], log[1], tf.size(entry, tf.int64)
        if is_in_loop:  # What does not fit is written all the same, and then written over.
            in_loops += size
            size = tf.where(in_loops <= LOOP_WORDS, size, np.int64(0))
        log = internals.xla_update_slice(log, entry, [at])
        return internals.xla_update_slice(log, tf.stack([at + size, in_loops]), [0])

    return probe(tfdbg_probe, tf.int64, tf.int64, is_inlined=True)


@functools.cache
def _elements(dtype: Any) -> Any:
    def tfdbg_probe(x: Any) -> Any:
        x = tf.reshape(x, [-1])
        return _bits(x) if dtype.is_floating else tf.cast(x, tf.int64)

    return probe(tfdbg_probe, dtype, is_inlined=True)


@functools.cache
def _numerics(dtype: Any, with_elements: bool, is_projected: bool) -> Any:
    """As `modes.NUMERICS` has it, but with the dimensions and the elements padded to one length."""

    def tfdbg_probe(tensor: Any) -> Any:
        x = tf.cast(tf.reshape(tensor, [-1]), tf.float64)
        few = _padded(x, FEW_ELEMENTS)
        form = tf.stack([dtype.as_datatype_enum, tf.rank(tensor)])
        form = tf.concat([form, _padded(tf.shape(tensor), MAX_RANK)], 0)
        parts = [_measure(x, few[0]), tf.cast(form, tf.float64), *[few] * with_elements]
        return _bits(tf.concat([[_projection(x)], *parts] if is_projected else parts, 0))

    return probe(tfdbg_probe, dtype, is_inlined=True)


def _projection(x: Any) -> Any:
    """Without a slice, which XLA refuses where the size depends on values."""
    size = tf.size(x)
    weights = tf.gather(WEIGHTS, tf.range(size) % PERIOD)
    return tf.reduce_sum(x * weights) / tf.sqrt(tf.cast(size, tf.float64))


def _measure(x: Any, first: Any) -> Any:
    """In one pass. The moments are taken around the first element, which keeps them exact."""
    zero, infinity = np.float64(0), np.float64(np.inf)
    is_finite, centre = tf.math.is_finite(x), tf.where(tf.math.is_finite(first), first, zero)
    offset = tf.where(is_finite, x - centre, zero)
    flags = [tf.math.is_nan(x), x == -infinity, x == infinity, x < 0, x > 0]
    sums = [*(tf.cast(flag, tf.float64) for flag in flags), offset, offset * offset]
    ends = [tf.where(is_finite, x, infinity), tf.where(is_finite, x, -infinity)]
    starts = [*[zero] * len(sums), infinity, -infinity]
    found = internals.xla_reduce([*sums, *ends], starts, _combiner(len(starts)))
    nan, neg_inf, pos_inf, below, above, total, squares, low, high = found
    size = tf.cast(tf.size(x), tf.float64)
    finite, below, above = size - nan - neg_inf - pos_inf, below - neg_inf, above - pos_inf
    shift = total / finite
    moments = [centre + shift, tf.maximum(squares / finite - shift * shift, zero)]
    counts = [nan, neg_inf, below, finite - below - above, above, pos_inf]
    return tf.stack([np.float64(1), size, *counts, low, high, *moments])


@functools.cache
def _combiner(count: int) -> Any:
    def tfdbg_probe(*both: Any) -> Any:
        combine = [*[tf.add] * (count - 2), tf.minimum, tf.maximum]
        return [combine[at](both[at], both[count + at]) for at in range(count)]

    return probe(tfdbg_probe, *[tf.float64] * 2 * count, is_inlined=True)


def _padded(vector: Any, length: int) -> Any:
    return tf.slice(tf.pad(vector, [[0, length]]), [0], [length])


def _bits(x: Any) -> Any:
    return tf.bitcast(tf.cast(x, tf.float64), tf.int64)
