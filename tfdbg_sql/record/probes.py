"""Small TensorFlow functions that summarise a tensor inside a graph.

Each is built once for a dtype, so that tracing a tensor adds a call to a graph, and not its ops.
They use only ops that have kernels for a GPU, and bring no large tensor to the host.
"""

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.measures import MEASURES, Sums
from tfdbg_sql.dump.modes import DIMS, FEW_ELEMENTS, LAYOUTS, NONFINITE, Mode
from tfdbg_sql.dump.projection import PERIOD, WEIGHTS
from tfdbg_sql.record import internals
from tfdbg_sql.record.summaries import CUT, FLOATS, LONGEST_STRING

op = tf.raw_ops

# Up to this size, the one slow pass of DebugNumericSummary costs less than several quick ones.
_KERNEL_SIZE = 8192
KERNEL_DTYPES = frozenset({tf.float32, tf.float64, tf.int32, tf.int64, tf.bool})
GPU_DTYPES = FLOATS | {tf.int32, tf.int64, tf.uint8, tf.bool, tf.complex64, tf.complex128}
_START = np.zeros(1, np.int64)
_COUNTABLE = 2**24  # A float32 counts no further.

Way = Literal["kernel", "quick", "wide"]


def way_for(size: int | None) -> Way | None:
    """How to measure a tensor. None leaves that until its size is known."""
    if size is None:
        return None
    return "kernel" if size <= _KERNEL_SIZE else "quick" if size <= _COUNTABLE else "wide"


def is_large(size: int | None) -> bool:
    return way_for(size) != "kernel"


def probe(build: Callable[..., Any], *dtypes: Any, is_inlined: bool = False) -> Any:
    """The concrete function, for tensors of any shape."""
    attributes = None if is_inlined else {"_noinline": True}
    with internals.unheard(), tf.init_scope(), tf.device(None):
        function = tf.function(build, autograph=False, experimental_attributes=attributes)
        return function.get_concrete_function(*(tf.TensorSpec(None, dtype) for dtype in dtypes))


@functools.cache
def summariser(mode: Mode, dtype: Any, way: Way | None) -> Any:
    """Gives the tensor of a trace. In TensorFlow's layouts, without the id that comes first."""

    def tfdbg_probe(x: Any) -> Any:
        if mode is Mode.NO_TENSOR:
            return tf.constant([], tf.float32)
        if mode is Mode.FULL_TENSOR:
            return _shortened(x)
        if mode is Mode.FULL_NUMERICS:
            return _described(x, _measure(x, way))
        return _arranged(mode, x, way)

    return probe(tfdbg_probe, dtype)


@functools.cache
def measurer(dtype: Any, way: Way | None) -> Any:
    """Gives a tensor's `Sums` where they are enough, and otherwise its MEASURES."""

    def tfdbg_probe(x: Any) -> Any:
        return _measure(x, way, may_give_sums=True)

    return probe(tfdbg_probe, dtype)


@functools.cache
def block_measurer(dtype: Any, way: Way | None) -> Any:
    """The same, of one block of a tensor that repeats it."""

    def tfdbg_probe(x: Any, like_block: Any) -> Any:
        dims, block_dims = (op.Shape(input=each, out_type=tf.int64) for each in (x, like_block))
        block_dims = tf.concat([tf.ones_like(dims), block_dims], 0)[-tf.rank(x) :]
        block = tf.slice(x, tf.zeros_like(dims), tf.minimum(block_dims, dims))
        return _measure(block, way, may_give_sums=True)

    return probe(tfdbg_probe, dtype, dtype)


@functools.cache
def projector(dtype: Any, is_short: bool) -> Any:
    """Gives a tensor's projection, as a vector of one. For a short one, folding does not pay."""

    def tfdbg_probe(x: Any) -> Any:
        x = _as_floats(x)
        size, weights = op.Shape(input=x, out_type=tf.int64), WEIGHTS.astype(x.dtype.as_numpy_dtype)
        if is_short:  # By its declared shape, which may be wrong.
            products = x * tf.slice(tf.tile(weights, size // PERIOD + 1), _START, size)
        else:
            products = _folded(x, size) * weights
        return _wide(op.Sum(input=products, axis=0)) / tf.sqrt(_wide(size))

    return probe(tfdbg_probe, dtype)


def _folded(x: Any, size: Any) -> Any:
    """The sum of a vector's periods. A GPU's MatMul would round too much."""
    whole = size // PERIOD * PERIOD
    periods, rest = tf.reshape(tf.slice(x, _START, whole), [-1, PERIOD]), size - whole
    last = tf.pad(tf.slice(x, whole, rest), (PERIOD - rest) * np.array([[0, 1]], np.int64))
    return op.BiasAddGrad(out_backprop=periods) + last  # The quickest sum of rows.


def _shortened(text: Any) -> Any:
    cut = tf.strings.substr(text, 0, LONGEST_STRING) + CUT
    return tf.where(tf.strings.length(text) > LONGEST_STRING, cut, text)


def _described(x: Any, measures: Any) -> Any:
    size = tf.size(x, tf.int64)
    flat = tf.reshape(tf.cast(x, tf.float32) if x.dtype == tf.uint8 else x, [-1])  # For a GPU.
    few = tf.slice(flat, _START, [tf.where(size > FEW_ELEMENTS, np.int64(0), size)])
    form = [np.array([x.dtype.as_datatype_enum], np.float64), [_wide(tf.rank(x))], _dims(x)]
    return tf.concat([measures, *form, _wide(few)], 0)


def _arranged(mode: Mode, x: Any, way: Way | None) -> Any:
    last_dims = tf.pad(_dims(x)[-len(DIMS) :], [[0, len(DIMS)]])
    facts = {"device": -1, "dtype": x.dtype.as_datatype_enum, "rank": tf.rank(x)}
    facts |= {"element_count": tf.size(x, tf.int64)}
    facts |= zip(DIMS, tf.unstack(_first(last_dims, len(DIMS)), len(DIMS)), strict=True)
    if mode is not Mode.SHAPE:
        facts |= zip(MEASURES, tf.unstack(_measure(x, way), len(MEASURES)), strict=True)
        facts["has_nonfinite"] = tf.add_n([facts[name] for name in NONFINITE]) > 0
    return tf.stack([_wide(facts[name]) for name in LAYOUTS[mode][1:]])


def _as_floats(x: Any) -> Any:
    x = tf.reshape(x, [-1])
    return tf.cast(x, tf.float32 if x.dtype.size < 4 or x.dtype == tf.float32 else tf.float64)


def _measure(x: Any, way: Way | None, may_give_sums: bool = False) -> Any:
    x = _as_floats(x)
    ways = {
        "kernel": lambda: _by_kernel(x),
        "quick": lambda: _by_sums(x, may_give_sums),
        "wide": lambda: _by_sums(_wide(x), may_give_sums),
    }
    if way:
        return ways[way]()
    size = tf.size(x, tf.int64)
    chosen = tf.cast(size > _KERNEL_SIZE, tf.int32) + tf.cast(size > _COUNTABLE, tf.int32)
    return tf.switch_case(chosen, list(ways.values()))


def _by_kernel(x: Any) -> Any:
    return _first(op.DebugNumericSummary(input=x, tensor_name="unused:0"), len(MEASURES))


def _by_sums(x: Any, may_give_them: bool) -> Any:
    """Few passes, all vectorised. They hold unless an element or a square is out of range."""
    size, signs = tf.cast(op.Size(input=x, out_type=tf.int64), x.dtype), op.Sign(x=x)
    low, high, mean = (each(input=x, axis=0) for each in (op.Min, op.Max, op.Mean))
    counted = op.Sum(input=signs, axis=0), op.L2Loss(t=signs)
    sums = Sums(size, low, high, mean, op.L2Loss(t=x), *counted)
    found = _wide(tf.stack(sums))
    # Far from zero, this way to the variance loses its digits. A NaN fails the test too.
    half_power, least = sums.half_squares / size, np.finfo(x.dtype.as_numpy_dtype).tiny * 1e12
    half_variance = half_power - op.L2Loss(t=mean)  # L2Loss is half the sum of squares.
    holds = half_variance > tf.maximum(half_power * 0.05, least)
    usual = (lambda: found) if may_give_them else (lambda: tf.stack(_unstacked(found).measures()))
    return tf.cond(holds, usual, lambda: _with_care(x, _unstacked(found)))


def _unstacked(sums: Any) -> Sums:
    return Sums(*tf.unstack(sums))


def _with_care(x: Any, sums: Sums) -> Any:
    known, is_finite = tf.stack(sums.measures()[:-2]), tf.math.is_finite(sums.mean)

    def with_moments(mean: Any, variance: Any) -> Any:
        return tf.concat([known, [mean, variance]], 0)

    def rescaled() -> Any:
        scale = tf.maximum(abs(sums.low), abs(sums.high))
        deviations = x / tf.cast(scale, x.dtype) - tf.cast(sums.mean / scale, x.dtype)
        squares = 2 * _wide(op.L2Loss(t=deviations)) * tf.square(scale)
        return with_moments(sums.mean, squares / sums.size)

    cases = [
        ((sums.low == sums.high) & is_finite, lambda: with_moments(sums.low, np.float64(0))),
        (is_finite, rescaled),
    ]
    return tf.case(cases, lambda: _of_any(_wide(x), sums.size))


def _of_any(x: Any, size: Any) -> Any:
    def count(flags: Any) -> Any:
        return tf.reduce_sum(_wide(flags))

    is_finite = tf.math.is_finite(x)
    kept = tf.where(is_finite, x, np.float64(0))
    finite, below, above = count(is_finite), count(kept < 0), count(kept > 0)
    mean = tf.reduce_sum(kept) / finite
    variance = 2 * op.L2Loss(t=tf.where(is_finite, x - mean, np.float64(0))) / finite
    low = tf.reduce_min(tf.where(is_finite, x, np.float64(np.inf)))
    high = tf.reduce_max(tf.where(is_finite, x, np.float64(-np.inf)))
    counts = [count(tf.math.is_nan(x)), count(x == -np.inf), below, finite - below - above, above]
    return tf.stack([np.float64(1), size, *counts, count(x == np.inf), low, high, mean, variance])


def _first(vector: Any, count: int) -> Any:
    return tf.slice(vector, [0], [count])


def _dims(x: Any) -> Any:
    return _wide(tf.shape(x, tf.int64))


def _wide(x: Any) -> Any:
    return tf.cast(x, tf.float64)
