"""What an optimizer does to each weight: its norms, its gradient's and its change's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.readings import NORMS, VALUE, Reading
from tfdbg_sql.record.training.tensor_names import is_at_hand
from tfdbg_sql.record.training.variables import unwrapped


class Weight(NamedTuple):
    variable: Any
    before: Any
    gradient: Any


class Update:
    """In a graph it adds reads that nothing needs, so they run only in the function's twin."""

    def __init__(self, optimizer: Any, gradients: list[Any], variables: list[Any]) -> None:
        self.rate: Any = None  # If a schedule gives it.
        self._optimizer = optimizer
        self._scale = getattr(optimizer, "loss_scale_factor", None) or 1
        pairs = zip(gradients, map(unwrapped, variables), strict=False)
        self.weights = [
            Weight(variable, _read(variable), _dense(gradient, variable))
            for gradient, variable in pairs
            if gradient is not None and internals.eager_handle(variable) is not None
            if variable.dtype.is_floating
        ]

    def readings(self) -> Iterator[Reading]:
        """Once the optimizer has done its work."""
        ids = [internals.tensor_id(each.variable.handle) for each in self.weights]
        tensors = [(each.before, each.gradient, _read(each.variable)) for each in self.weights]
        if tensors:
            yield Reading("update", {"variables": ids, "scale": self._scale}, NORMS, tensors)
        if (rate := self._rate()) is not None:
            about = {"name": "learning_rate", "source": id(self._optimizer)}
            yield Reading("scalar", about, VALUE, [(rate,)])

    def _rate(self) -> Any:
        for name in ("_current_learning_rate", "_learning_rate", "learning_rate"):
            variable = unwrapped(vars(self._optimizer).get(name))
            if internals.eager_handle(variable) is not None:
                return _read(variable)
        return self.rate if is_at_hand(self.rate) else None


def _read(variable: Any) -> Any:
    with tf.device(variable.device):
        return internals.read_variable(variable.handle, internals.stored_dtype(variable))


def _dense(gradient: Any, variable: Any) -> Any:
    """The slices of a sparse gradient may repeat, and then add up."""
    if isinstance(gradient, tf.IndexedSlices):
        return tf.math.unsorted_segment_sum(gradient.values, gradient.indices, variable.shape[0])
    return gradient if is_at_hand(gradient) else tf.identity(gradient)
