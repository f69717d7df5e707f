"""The small functions with which compiled code measures tensors and fills its log.

XLA takes a megabyte and some 20 ms to compile a kernel. So many tensors are laid out in
rows of one matrix and measured together, and whatever numpy can finish is left to it. Counts are
rounded up to a power of two, so that such matrices share their kernels.
"""

import functools
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS
from tfdbg_sql.dump.projection import PERIOD, WEIGHTS
from tfdbg_sql.record import internals
from tfdbg_sql.record.probes import probe

HEAD_WORDS = 2
LOOP_WORDS = 1 << 21  # XLA needs the size of the log before it knows how long a loop runs.
MAX_RANK = 8
# The sums are of finite elements, less the tensor's first. That keeps the moments exact.
FIGURES = (
    "nan",
    "neg_inf",
    "pos_inf",
    "below",
    "above",
    "sum",
    "squares",
    "weighted",
    "min",
    "max",
)
MEASURED_WORDS = len(FIGURES) + FEW_ELEMENTS
ROW = 1024
_COUNTS = 5
_COUNT_BITS = 11  # A row's counts share one word.


@functools.cache
def empty_log() -> Any:
    def tfdbg_probe(capacity: Any) -> Any:
        return tf.pad(np.array([HEAD_WORDS, 0], np.int64), [[0, capacity]])

    return probe(tfdbg_probe, tf.int32, is_inlined=True)


@functools.cache
def appender(is_in_loop: bool) -> Any:
    def tfdbg_probe(log: Any, entry: Any) -> Any:
        at, in_loops, size = log[0], log[1], tf.size(entry, tf.int64)
        if is_in_loop:  # What does not fit is written all the same, and then written over.
            in_loops += size
            size = tf.where(in_loops <= LOOP_WORDS, size, np.int64(0))
        log = internals.xla_update_slice(log, entry, [at])
        return internals.xla_update_slice(log, tf.stack([at + size, in_loops]), [0])

    return probe(tfdbg_probe, tf.int64, tf.int64, is_inlined=True)


@functools.cache
def as_words(dtype: Any) -> Any:
    def tfdbg_probe(vector: Any) -> Any:
        return (
            tf.bitcast(_wide(vector), tf.int64) if dtype.is_floating else tf.cast(vector, tf.int64)
        )

    return probe(tfdbg_probe, dtype, is_inlined=True)


@functools.cache
def padded_dims() -> Any:
    """Where the rank is not known. -1 fills them up."""

    def tfdbg_probe(dims: Any) -> Any:
        return tf.slice(tf.pad(dims, [[0, MAX_RANK]], constant_values=-1), [0], [MAX_RANK])

    return probe(tfdbg_probe, tf.int32, is_inlined=True)


@functools.cache
def filler(dtype: Any) -> Any:
    """Gives the zeros that fill vectors of these lengths up to whole rows, and their counts."""

    def tfdbg_probe(lengths: Any) -> Any:
        heights = _heights(lengths)
        spare = _rounded_up(tf.reduce_sum(heights)) - tf.reduce_sum(heights)
        counts = tf.concat([heights[:-1], heights[-1:] + spare], 0) * ROW - lengths
        return tf.zeros([tf.reduce_sum(counts)], dtype), counts

    return probe(tfdbg_probe, tf.int32, is_inlined=True)


@functools.cache
def measurer(dtype: Any) -> Any:
    """Gives the `FIGURES` and the first elements of each vector, from the rows of them all.

    Where the size of a vector depends on values, its length is the bound that XLA knows.
    """

    def tfdbg_probe(flat: Any, lengths: Any, sizes: Any) -> Any:
        x, count = tf.reshape(flat, [-1, ROW]), tf.size(lengths)
        spare = [[0, _rounded_up(count) - count]]
        heights, sizes = tf.pad(_heights(lengths), spare), tf.pad(sizes, spare)
        rows, ends = tf.range(tf.shape(x)[0]), tf.cumsum(heights)
        starts = ends - heights
        firsts = _wide(tf.gather(x[:, :FEW_ELEMENTS], starts))
        centres = tf.where(tf.math.is_finite(firsts[:, 0]), firsts[:, 0], np.float64(0))
        is_own = (rows >= starts[:, None]) & (rows < ends[:, None])
        # A row has at most one owner, so this picks that one's. A gather would take more kernels.
        start, size, centre, _ = _reduce_rows(tf.transpose(is_own), [starts, sizes, *[centres] * 2])
        of_rows = _of_rows(_wide(x), (rows - start) * ROW, size, centre)
        figures = [each[:, None] for each in _reduce_rows(is_own, of_rows)]
        return tf.reshape(tf.concat([*figures, firsts], 1)[:count], [-1])

    return probe(tfdbg_probe, dtype, tf.int32, tf.int32, is_inlined=True)


def _of_rows(x: Any, before: Any, sizes: Any, centres: Any) -> list[Any]:
    """The `FIGURES` of each row, in one pass. `before` counts its vector's earlier elements."""
    columns, shifts = tf.range(ROW), _COUNT_BITS * np.arange(_COUNTS)
    kinds = [tf.math.is_nan(x), x == -np.inf, x == np.inf, x < 0, x > 0]
    code: Any = np.int64(0)
    for is_of_kind, shift in zip(kinds[::-1], shifts[::-1], strict=True):
        code = tf.where(is_of_kind, 1 << shift, code)
    is_finite = tf.math.is_finite(x)
    offset = tf.where(is_finite, x - centres[:, None], np.float64(0))
    weights = tf.gather(np.resize(WEIGHTS, PERIOD + ROW), (before % PERIOD)[:, None] + columns)
    ends = [tf.where(is_finite, x, np.float64(end)) for end in (np.inf, -np.inf)]
    is_element = columns < (sizes - before)[:, None]
    codes, *others = _reduce_rows(is_element, [code, offset, offset * offset, x * weights, *ends])
    counts = (tf.bitwise.right_shift(codes, shift) & (1 << _COUNT_BITS) - 1 for shift in shifts)
    return [*map(_wide, counts), *others]


def _reduce_rows(is_kept: Any, terms: list[Any]) -> list[Any]:
    """Sums each of the terms, but takes the least and the greatest of the last two."""
    dtypes = tuple(term.dtype for term in terms)
    values = [*[0] * (len(terms) - 2), np.inf, -np.inf]
    starts = [dtype.as_numpy_dtype(value) for dtype, value in zip(dtypes, values, strict=True)]
    kept = [tf.where(is_kept, term, start) for term, start in zip(terms, starts, strict=True)]
    return list(internals.xla_reduce_rows(kept, starts, _combiner(dtypes)))


@functools.cache
def _combiner(dtypes: tuple[Any, ...]) -> Any:
    def tfdbg_probe(*both: Any) -> Any:
        combine = [*[tf.add] * (len(dtypes) - 2), tf.minimum, tf.maximum]
        return [each(both[at], both[len(dtypes) + at]) for at, each in enumerate(combine)]

    return probe(tfdbg_probe, *dtypes * 2, is_inlined=True)


def _heights(lengths: Any) -> Any:
    return tf.maximum((lengths + ROW - 1) // ROW, 1)


def _rounded_up(count: Any) -> Any:
    powers = tf.constant(1 << np.arange(31), tf.int32)
    return tf.reduce_min(tf.where(powers >= count, powers, powers[-1]))


def _wide(x: Any) -> Any:
    return tf.cast(x, tf.float64)
