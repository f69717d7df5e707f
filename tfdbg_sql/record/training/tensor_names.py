"""How a note names the tensors that it is about."""

from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals


def named(tensors: Iterable[Any], graph_id: str | None) -> dict[str, Any]:
    """By their names in the graph that is being built, or else by their ids."""
    at_hand = list(filter(is_at_hand, tensors))
    if tf.executing_eagerly():
        return {"tensors": list(map(internals.tensor_id, at_hand))}
    return {"graph": graph_id, "tensors": [each.name for each in at_hand]}


def is_at_hand(tensor: Any) -> bool:
    """Whether it belongs to the graph that is being built, or is eager where none is."""
    if not isinstance(tensor, tf.Tensor):
        return False
    if tf.executing_eagerly():
        return not tf.is_symbolic_tensor(tensor)
    return tf.is_symbolic_tensor(tensor) and tensor.graph is tf.compat.v1.get_default_graph()
