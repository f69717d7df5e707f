"""The small functions with which compiled code measures tensors and fills its log.

XLA compiles a kernel for each step of each measuring. So the tensors of a stretch are laid out in
rows of one matrix, and measured together.
"""

import functools
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS, NUMERICS
from tfdbg_sql.dump.projection import PERIOD, WEIGHTS
from tfdbg_sql.record import internals
from tfdbg_sql.record.probes import probe

HEAD_WORDS = 2
LOOP_WORDS = 1 << 21  # XLA needs the size of the log before it knows how long a loop runs.
MAX_RANK = 8
MEASURED_WORDS = NUMERICS.index("dtype")
FORM_WORDS = 1 + MAX_RANK
_ROW = 1024
_COUNT_BITS = 11  # A row's five counts share one word.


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
def elements(dtype: Any) -> Any:
    def tfdbg_probe(x: Any) -> Any:
        x = tf.reshape(x, [-1])
        return _bits(x) if dtype.is_floating else tf.cast(x, tf.int64)

    return probe(tfdbg_probe, dtype, is_inlined=True)


@functools.cache
def form(dtype: Any, with_elements: bool, is_projected: bool) -> Any:
    """Gives the rank and the dimensions, and then what else is asked for. Each is padded."""

    def tfdbg_probe(tensor: Any) -> Any:
        x = tf.cast(tf.reshape(tensor, [-1]), tf.float64)
        dims = tf.concat([[tf.rank(tensor)], _padded(tf.shape(tensor), MAX_RANK)], 0)
        parts = [tf.cast(dims, tf.float64)]
        parts += [_padded(x, FEW_ELEMENTS)] if with_elements else []
        parts += [[_projection(x)]] if is_projected else []
        return _bits(tf.concat(parts, 0))

    return probe(tfdbg_probe, dtype, is_inlined=True)


@functools.cache
def rows(dtype: Any, has_fixed_size: bool) -> Any:
    """Gives the elements in whole rows, filled up with NaN; and the count of both."""

    def tfdbg_probe(tensor: Any) -> Any:
        x = tf.cast(tf.reshape(tensor, [-1]), tf.float64)
        size, x = tf.size(x), x if has_fixed_size else _at_full_length(x, np.nan)
        height = tf.size(x) // _ROW + 1
        x = tf.pad(x, [[0, height * _ROW - tf.size(x)]], constant_values=np.nan)
        return x, tf.stack([size, height])

    return probe(tfdbg_probe, dtype, is_inlined=True)


@functools.cache
def measurer() -> Any:
    """Gives the start of `modes.NUMERICS` for each tensor, from the `rows` of them all."""

    def tfdbg_probe(flat: Any, counts: Any) -> Any:
        sizes, heights = tf.unstack(tf.reshape(counts, [-1, 2]), 2, axis=1)
        x, count = tf.reshape(flat, [-1, _ROW]), tf.size(sizes)
        ends = tf.cumsum(heights)
        owners = tf.reduce_sum(tf.cast(tf.range(tf.shape(x)[0])[:, None] >= ends, tf.int32), 1)
        # The moments are taken around a tensor's first element, which keeps them exact.
        firsts = tf.gather(x[:, 0], ends - heights)
        centres = tf.where(tf.math.is_finite(firsts), firsts, np.float64(0))
        sums, lows, highs = _of_rows(x, tf.gather(centres, owners))
        totals = tf.math.unsorted_segment_sum(sums, owners, count)
        nan, neg_inf, pos_inf, below, above, total, squares = tf.unstack(totals, 7, axis=1)
        size = tf.cast(sizes, tf.float64)
        nan -= tf.cast(heights * _ROW, tf.float64) - size
        finite = size - nan - neg_inf - pos_inf
        shift = total / finite
        measured = [tf.ones_like(size), size, nan, neg_inf, below, finite - below - above, above]
        measured += [pos_inf, tf.math.unsorted_segment_min(lows, owners, count)]
        measured += [tf.math.unsorted_segment_max(highs, owners, count), centres + shift]
        measured += [tf.maximum(squares / finite - shift * shift, np.float64(0))]
        return _bits(tf.reshape(tf.stack(measured, 1), [-1]))

    return probe(tfdbg_probe, tf.float64, tf.int32, is_inlined=True)


def _of_rows(x: Any, centres: Any) -> tuple[Any, Any, Any]:
    """In one pass: five counts and two moments; the least finite element; and the greatest."""
    zero, infinity, is_finite = np.float64(0), np.float64(np.inf), tf.math.is_finite(x)
    shifts = _COUNT_BITS * np.arange(5)
    kinds = [tf.math.is_nan(x), x == -infinity, x == infinity, x < 0, x > 0]
    code: Any = np.int64(0)
    for is_of_kind, shift in zip(kinds[::-1], shifts[::-1], strict=True):
        code = tf.where(is_of_kind, 1 << shift, code)
    offset = tf.where(is_finite, x - centres[:, None], zero)
    ends = [tf.where(is_finite, x, infinity), tf.where(is_finite, x, -infinity)]
    starts = [np.int64(0), zero, zero, infinity, -infinity]
    codes, total, squares, lows, highs = internals.xla_reduce_rows(
        [code, offset, offset * offset, *ends], starts, _combiner()
    )
    counts = tf.bitwise.right_shift(codes[:, None], shifts) % (1 << _COUNT_BITS)
    return tf.concat([tf.cast(counts, tf.float64), tf.stack([total, squares], 1)], 1), lows, highs


@functools.cache
def _combiner() -> Any:
    def tfdbg_probe(*both: Any) -> Any:
        combine = [tf.add, tf.add, tf.add, tf.minimum, tf.maximum]
        return [each(both[at], both[len(combine) + at]) for at, each in enumerate(combine)]

    return probe(tfdbg_probe, *[tf.int64, *[tf.float64] * 4] * 2, is_inlined=True)


def _projection(x: Any) -> Any:
    size, x = tf.cast(tf.size(x), tf.float64), _at_full_length(x, 0)
    return tf.reduce_sum(x * tf.gather(WEIGHTS, tf.range(tf.size(x)) % PERIOD)) / tf.sqrt(size)


def _at_full_length(vector: Any, filler: float) -> Any:
    """Where a size depends on values, XLA knows a bound, and can do little else with it."""
    full = internals.xla_at_full_length(vector)
    return tf.where(tf.range(tf.size(full)) < tf.size(vector), full, np.float64(filler))


def _padded(vector: Any, length: int) -> Any:
    return tf.slice(tf.pad(vector, [[0, length]]), [0], [length])


def _bits(x: Any) -> Any:
    return tf.bitcast(tf.cast(x, tf.float64), tf.int64)
