"""What is kept of a tensor in each mode: by numpy for an eager one, by added ops in a graph."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from tfdbg_sql.dump.modes import DIMS, FINITE, LAYOUTS, NONFINITE, STATISTICS, Mode

_FLOATS = frozenset({tf.float16, tf.bfloat16, tf.float32, tf.float64})

# The kernel of the first debugger, DebugNumericSummary, computes the counts and the statistics
# together and in float64, so in a graph FULL_NUMERICS only has to put its values in our order.
_KERNEL = ["_", "_", "nan_count", "neg_inf_count", *FINITE, "pos_inf_count", *STATISTICS]
_JOINED = ["device", *LAYOUTS[Mode.SHAPE], *_KERNEL]
_PICK = [_JOINED.index(name) for name in LAYOUTS[Mode.FULL_NUMERICS]]


def covers(mode: Mode, dtype: Any) -> bool:
    """Whether the mode has anything to say of tensors of this dtype."""
    if mode in (Mode.NO_TENSOR, Mode.FULL_TENSOR):
        return bool(dtype.is_numpy_compatible and dtype == dtype.base_dtype)
    if mode is Mode.SHAPE and (dtype.is_bool or (dtype.is_integer and "int4" not in dtype.name)):
        return bool(dtype == dtype.base_dtype and dtype.name not in ("int2", "uint2"))
    return dtype in _FLOATS


def of_eager_tensor(mode: Mode, tensor: Any) -> Any:
    """A TensorProto. No op runs, so no gradient tape or other callback notices."""
    if mode is Mode.FULL_TENSOR:
        return tf.make_tensor_proto(tensor.numpy())
    shape = tuple(tensor.shape)
    facts: dict[str, float] = dict(zip(DIMS, (*shape[-6:], *[0] * 6), strict=False))
    facts.update(tf_tensor_id=-1, device=-1, dtype=tensor.dtype.as_datatype_enum)
    facts.update(rank=len(shape), element_count=tensor.shape.num_elements())
    if mode is not Mode.SHAPE:
        facts.update(_measure(np.asarray(tensor.numpy()).ravel(), mode is Mode.FULL_NUMERICS))
    return tf.make_tensor_proto(np.array([facts[name] for name in LAYOUTS[mode]], np.float64))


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
            facts.update({name: np.nan for name in facts if math.isinf(facts[name])})  # Overflow.
    return facts


class GraphSummaries:
    """Adds the ops that summarise tensors to one graph."""

    def __init__(self, mode: Mode, graph: Any) -> None:
        self._mode = mode
        self._graph = graph
        self._constants: dict[str, Any] = {}

    def of(self, tensor: Any, tensor_id: int) -> Any:
        if self._mode is Mode.FULL_TENSOR:
            return tensor
        if self._mode is Mode.NO_TENSOR:
            return tf.constant([], tf.float32)
        if self._mode is Mode.FULL_NUMERICS:
            return self._numerics(tensor, tensor_id)
        return _built_in_summary(self._mode, tensor, tensor_id)

    def _numerics(self, tensor: Any, tensor_id: int) -> Any:
        op = tf.raw_ops
        wide = op.Cast(x=tensor, DstT=tf.float32) if tensor.dtype.size < 4 else tensor
        joined = op.ConcatV2(
            values=[
                self._constant("device", [-1.0], tf.float64),
                _built_in_summary(Mode.SHAPE, tensor, tensor_id),
                op.DebugNumericSummary(input=wide, tensor_name="unused:0"),
            ],
            axis=self._constant("axis", 0, tf.int32),
        )
        picked = op.Gather(params=joined, indices=self._constant("pick", _PICK, tf.int32))
        # With no finite element the kernel's min and max are infinite, and ours are NaN. The
        # remainder by infinity does that in one op, and leaves finite numbers as they are.
        return op.Mod(x=picked, y=self._constant("infinity", np.inf, tf.float64))

    def _constant(self, name: str, value: Any, dtype: Any) -> Any:
        if name not in self._constants:
            with self._graph.control_dependencies(None):  # Outside any branch or loop.
                self._constants[name] = tf.constant(value, dtype, name=name)
        return self._constants[name]


def _built_in_summary(mode: Mode, tensor: Any, tensor_id: int) -> Any:
    return tf.raw_ops.DebugNumericSummaryV2(
        input=tensor, tensor_id=tensor_id, tensor_debug_mode=int(mode), output_dtype=tf.float64
    )
