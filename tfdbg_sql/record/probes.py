"""Small TensorFlow functions that summarise a tensor inside a graph.

Each is built once for a dtype, so that tracing a tensor adds a call to a graph, and not its ops.
They use only ops that have kernels for a GPU, and bring no large tensor to the host.
"""

import functools
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import DIMS, FEW_ELEMENTS, LAYOUTS, NONFINITE, NUMERICS, Mode
from tfdbg_sql.dump.projection import MARK, PERIOD, WEIGHTS
from tfdbg_sql.record import internals
from tfdbg_sql.record.summaries import CUT, FLOATS, LONGEST_STRING

op = tf.raw_ops

# Up to this size, the one slow pass of DebugNumericSummary costs less than several quick ones.
_KERNEL_SIZE = 8192
KERNEL_DTYPES = frozenset({tf.float32, tf.float64, tf.int32, tf.int64, tf.bool})
GPU_DTYPES = FLOATS | {tf.int32, tf.int64, tf.uint8, tf.bool, tf.complex64, tf.complex128}
_COUNTABLE = 2**24  # A float32 counts no further.
_MEASURED = NUMERICS.index("dtype")  # Those before it depend on the elements.
_IS_COUNT = np.array([name.endswith("_count") for name in NUMERICS[:_MEASURED]])

Way = Literal["kernel", "quick", "wide"]


def way_for(size: int | None) -> Way | None:
    """How to measure a tensor. None leaves that until its size is known."""
    if size is None:
        return None
    return "kernel" if size <= _KERNEL_SIZE else "quick" if size <= _COUNTABLE else "wide"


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
            return _described(x, _measure(x, way), way in (None, "kernel"))
        return _arranged(mode, x, way)

    return probe(tfdbg_probe, dtype)


@functools.cache
def resummariser(dtype: Any, is_negated: bool) -> Any:
    """Gives the FULL_NUMERICS of a tensor, from those of another with the same elements."""

    def tfdbg_probe(x: Any, numerics: Any) -> Any:
        measured = _first(numerics, _MEASURED)
        return _described(x, _negated(measured) if is_negated else measured, may_be_small=True)

    return probe(tfdbg_probe, dtype, tf.float64)


@functools.cache
def summariser_of_repeats(dtype: Any, way: Way | None) -> Any:
    """Gives the FULL_NUMERICS of a tensor that repeats a block of some shape, from one block."""

    def tfdbg_probe(x: Any, like_block: Any) -> Any:
        dims = tf.shape(x, tf.int64)
        block_dims = tf.concat([tf.ones_like(dims), tf.shape(like_block, tf.int64)], 0)
        block_dims = tf.minimum(block_dims[-tf.rank(x) :], dims)
        block = tf.slice(x, tf.zeros_like(dims), block_dims)
        repeats = _wide(tf.size(x, tf.int64) // tf.maximum(tf.size(block, tf.int64), 1))
        factors = tf.where(_IS_COUNT, repeats, np.float64(1))
        return _described(x, _measure(block, way) * factors, may_be_small=True)

    return probe(tfdbg_probe, dtype, dtype)


@functools.cache
def projector(dtype: Any) -> Any:
    """Puts the projection of a tensor before its FULL_NUMERICS."""

    def tfdbg_probe(x: Any, numerics: Any) -> Any:
        return tf.concat([[np.float64(MARK), _projection(_as_floats(x))], numerics], 0)

    return probe(tfdbg_probe, dtype, tf.float64)


def _projection(x: Any) -> Any:
    """Of a vector of floats. It is folded first: a GPU's MatMul would round too much."""
    size = tf.size(x, tf.int64)
    rest = size - size // PERIOD * PERIOD
    periods = tf.reshape(tf.slice(x, np.zeros(1, np.int64), [size - rest]), [-1, PERIOD])
    last = tf.pad(tf.slice(x, [size - rest], [rest]), [[np.int64(0), PERIOD - rest]])
    folded = op.BiasAddGrad(out_backprop=periods) + last  # The quickest sum of rows.
    total = op.Sum(input=folded * WEIGHTS.astype(x.dtype.as_numpy_dtype), axis=0)
    return _wide(total) / tf.sqrt(_wide(size))


def _negated(measured: Any) -> Any:
    names = NUMERICS[:_MEASURED]
    swaps = {"neg_inf_count": "pos_inf_count", "neg_count": "pos_count", "min_value": "max_value"}
    swaps |= {second: first for first, second in swaps.items()}
    signs = np.array([-1.0 if name in ("min_value", "max_value", "mean") else 1 for name in names])
    return tf.gather(measured, [names.index(swaps.get(name, name)) for name in names]) * signs


def _shortened(text: Any) -> Any:
    cut = tf.strings.substr(text, 0, LONGEST_STRING) + CUT
    return tf.where(tf.strings.length(text) > LONGEST_STRING, cut, text)


def _described(x: Any, measured: Any, may_be_small: bool) -> Any:
    parts = [
        measured,
        np.array([x.dtype.as_datatype_enum], np.float64),
        [_wide(tf.rank(x))],
        _dims(x),
    ]
    if may_be_small:
        size = tf.size(x, tf.int64)
        count = tf.where(size > FEW_ELEMENTS, np.int64(0), size)
        flat = tf.reshape(tf.cast(x, tf.float32) if x.dtype == tf.uint8 else x, [-1])  # For a GPU.
        parts.append(_wide(tf.slice(flat, np.zeros(1, np.int64), [count])))
    return tf.concat(parts, 0)


def _arranged(mode: Mode, x: Any, way: Way | None) -> Any:
    last_dims = tf.pad(_dims(x)[-len(DIMS) :], [[0, len(DIMS)]])
    facts = {"device": -1, "dtype": x.dtype.as_datatype_enum, "rank": tf.rank(x)}
    facts |= {"element_count": tf.size(x, tf.int64)}
    facts |= zip(DIMS, tf.unstack(_first(last_dims, len(DIMS)), len(DIMS)), strict=True)
    if mode is not Mode.SHAPE:
        facts |= zip(NUMERICS, tf.unstack(_measure(x, way), _MEASURED), strict=False)
        facts["has_nonfinite"] = tf.add_n([facts[name] for name in NONFINITE]) > 0
    return tf.stack([_wide(facts[name]) for name in LAYOUTS[mode][1:]])


def _as_floats(x: Any) -> Any:
    x = tf.reshape(x, [-1])
    return tf.cast(x, tf.float32 if x.dtype.size < 4 or x.dtype == tf.float32 else tf.float64)


def _measure(x: Any, way: Way | None) -> Any:
    x = _as_floats(x)
    ways = {
        "kernel": lambda: _by_kernel(x),
        "quick": lambda: _if_finite(x),
        "wide": lambda: _if_finite(_wide(x)),
    }
    if way:
        return ways[way]()
    size = tf.size(x, tf.int64)
    chosen = tf.cast(size > _KERNEL_SIZE, tf.int32) + tf.cast(size > _COUNTABLE, tf.int32)
    return tf.switch_case(chosen, list(ways.values()))


def _by_kernel(x: Any) -> Any:
    return _first(op.DebugNumericSummary(input=x, tensor_name="unused:0"), _MEASURED)


def _if_finite(x: Any) -> Any:
    """Few passes, all vectorised. They hold unless an element or a square is out of range."""
    size, signs = _wide(tf.size(x, tf.int64)), op.Sign(x=x)
    centre = op.Mean(input=x, axis=0)
    found = [op.Min(input=x, axis=0), op.Max(input=x, axis=0), centre, op.L2Loss(t=x)]
    found += [op.Sum(input=signs, axis=0), op.L2Loss(t=signs)]
    low, high, mean, squares, lead, nonzero = tf.unstack(_wide(tf.stack(found)))  # L2Loss halves.
    counts = [nonzero - lead / 2, size - 2 * nonzero, nonzero + lead / 2]
    known = tf.stack([np.float64(1), size, *np.zeros(2), *counts, np.float64(0), low, high])
    power, least = 2 * squares / size, np.finfo(x.dtype.as_numpy_dtype).tiny * 1e12

    def with_moments(mean: Any, variance: Any) -> Any:
        return tf.concat([known, [mean, variance]], 0)

    def rescaled() -> Any:
        scale = tf.maximum(abs(found[0]), abs(found[1]))
        squares = _wide(op.L2Loss(t=x / scale - centre / scale)) * tf.square(_wide(scale))
        return with_moments(mean, 2 * squares / size)

    def with_care() -> Any:
        is_finite = tf.math.is_finite(mean)
        cases = [
            ((low == high) & is_finite, lambda: with_moments(low, np.float64(0))),
            (is_finite, rescaled),
        ]
        return tf.case(cases, lambda: _of_any(_wide(x), size))

    # Far from zero, this way to the variance loses its digits. A NaN fails the test too.
    variance = power - mean * mean
    holds = variance > tf.maximum(power / 20, least)
    return tf.cond(holds, lambda: with_moments(mean, variance), with_care)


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
