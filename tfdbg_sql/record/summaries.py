"""What is kept of a tensor in each mode, and how numpy works that out from its elements."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import (
    DIMS,
    FEW_ELEMENTS,
    LAYOUTS,
    NONFINITE,
    NUMERICS,
    STATISTICS,
    Mode,
)
from tfdbg_sql.dump.projection import MARK, project
from tfdbg_sql.record import internals

LONGEST_STRING = 256  # In bytes. A longer one may be a whole file of the data set.
CUT = b"..."
FLOATS = frozenset({tf.float16, tf.bfloat16, tf.float32, tf.float64})
REALS = FLOATS | {tf.bool, tf.int8, tf.int16, tf.int32, tf.int64}
REALS |= {tf.uint8, tf.uint16, tf.uint32, tf.uint64}


@functools.lru_cache(1024)
def mode_for(mode: Mode, dtype: Any, size: int | None) -> Mode | None:
    """The mode in which a recording keeps a tensor, if it does. Its size may be unknown."""
    if not dtype.is_numpy_compatible or dtype != dtype.base_dtype:
        return None
    if mode is Mode.FULL_NUMERICS:
        if size is not None and size <= FEW_ELEMENTS:
            return Mode.FULL_TENSOR
        return mode if dtype in REALS else Mode.SHAPE
    if mode in (Mode.NO_TENSOR, Mode.FULL_TENSOR):
        return mode
    return mode if dtype in (REALS if mode is Mode.SHAPE else FLOATS) else None


def of_eager_tensor(recording: Mode, mode: Mode, tensor: Any) -> Any:
    """A TensorProto. No op runs, so no gradient tape or other callback notices."""
    dtype = tensor.dtype
    if mode is Mode.SHAPE:
        return as_proto(tf.float64, arrange(mode, _form(dtype, tuple(tensor.shape))))
    value = internals.elements(tensor)
    if mode is not Mode.FULL_TENSOR:
        return as_proto(tf.float64, of_array(mode, dtype, value))
    if dtype != tf.string:
        return as_proto(dtype, value)
    if recording is not Mode.FULL_TENSOR:
        value = np.frompyfunc(_shortened, 1, 1)(value)
    return tf.make_tensor_proto(value, dtype)


def as_proto(dtype: Any, array: Any) -> dict[str, Any]:
    """The fields of a TensorProto of numbers."""
    shape = {"dim": [{"size": size} for size in array.shape]}
    return {
        "dtype": dtype.as_datatype_enum,
        "tensor_shape": shape,
        "tensor_content": array.tobytes(),
    }


def of_array(mode: Mode, dtype: Any, array: Any, tensor_id: int = -1) -> Any:
    facts = _form(dtype, array.shape) | _measure(array.ravel(), mode is Mode.FULL_NUMERICS)
    if mode is not Mode.FULL_NUMERICS:
        return arrange(mode, facts, tensor_id)
    few = array.ravel().astype(np.float64) if array.size <= FEW_ELEMENTS else ()
    order = (MARK, *project(array.reshape(1, array.size))) if array.size > FEW_ELEMENTS else ()
    return np.array([*order, *(facts[name] for name in NUMERICS), *array.shape, *few], np.float64)


def of_numerics(mode: Mode, numerics: Any, tensor_id: int) -> Any:
    """The summary of any mode, from that of FULL_NUMERICS."""
    if mode is Mode.FULL_NUMERICS:
        return numerics
    facts = dict(zip(NUMERICS, numerics, strict=False))
    facts |= _last_dims(numerics[len(NUMERICS) :][: int(facts["rank"])])
    facts["has_nonfinite"] = any(facts[name] for name in NONFINITE)
    return arrange(mode, facts, tensor_id)


def arrange(mode: Mode, facts: dict[str, Any], tensor_id: int = -1) -> Any:
    """In a layout of TensorFlow's."""
    facts = facts | {"tf_tensor_id": tensor_id, "device": -1}
    return np.array([facts[name] for name in LAYOUTS[mode]], np.float64)


def _shortened(text: bytes) -> bytes:
    return text if len(text) <= LONGEST_STRING else text[:LONGEST_STRING] + CUT


def _form(dtype: Any, shape: Sequence[int]) -> dict[str, Any]:
    facts = {"is_initialized": 1, "dtype": dtype.as_datatype_enum, "rank": len(shape)}
    return facts | {"element_count": math.prod(shape)} | _last_dims(shape)


def _last_dims(shape: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(DIMS, (*shape[-len(DIMS) :], *[0] * len(DIMS)), strict=False))


def _measure(values: Any, with_statistics: bool) -> dict[str, float]:
    with np.errstate(all="ignore"):
        if values.itemsize < 4:
            values = values.astype(np.float32)
        facts: dict[str, Any] = dict.fromkeys((*NONFINITE, "has_nonfinite"), 0.0)
        is_finite = np.isfinite(values)
        if not is_finite.all():
            bad, values = values[~is_finite], values[is_finite]
            kinds = (bad < 0, bad > 0, np.isnan(bad))
            facts.update(zip(NONFINITE, map(np.count_nonzero, kinds), strict=True), has_nonfinite=1)
        below, above = np.count_nonzero(values < 0), np.count_nonzero(values > 0)
        facts.update(neg_count=below, zero_count=values.size - below - above, pos_count=above)
        facts.update(dict.fromkeys(STATISTICS, np.nan))
        if with_statistics and values.size:
            mean = values.sum(dtype=np.float64) / values.size
            deviations = np.subtract(values, mean, dtype=np.float64)
            variance = np.square(deviations, out=deviations).sum() / values.size
            facts.update(
                min_value=values.min(), max_value=values.max(), mean=mean, variance=variance
            )
    return facts
