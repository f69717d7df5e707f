"""Copies of functions that show Python each batch, and what each op takes and gives."""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import attributes, internals
from tfdbg_sql.record.evidence.moment import Array, KeptOp, is_birth
from tfdbg_sql.record.rewrite.functions import callees, source_of, typed_outputs
from tfdbg_sql.record.rewrite.nodes import Nodes, twin_name

BATCH_READS = ("IteratorGetNext", "IteratorGetNextSync", "OptionalGetValue")
_HOST = "/device:CPU:0"
_MOVES = {"Const", "Identity", "Reshape", "Transpose", "ExpandDims", "Squeeze", "Tile", "Fill"}


class Listener(Protocol):
    def batch_read(self, arrays: list[Array]) -> None: ...
    def op_failed(self, function_name: str, op_name: str, op: KeptOp) -> None: ...


class Spies:
    """`raising` is the name of the node that is known to raise, as its error has it."""

    def __init__(self, listener: Listener, raising: str | None) -> None:
        self.of = functools.cache(self._make)
        self._listener = listener
        self._raising = raising
        self._callbacks: list[object] = []  # PyFunc does not keep them alive.

    def _make(self, name: str) -> str:
        draft = Nodes(internals.function_definition(name))
        nodes = _needed(draft.definition)
        types = {each.name: each.type for each in draft.definition.signature.input_arg}
        types |= {ref: dtype for node in nodes for ref, dtype in _outputs(node).items()}
        spies = []
        for at, node in enumerate(nodes):
            internals.uncompile(node)
            for place in callees(node):
                place.name = self.of(place.name)
            # The gradient of a branch reads what was saved alike.
            if node.op in BATCH_READS and "gradient" not in node.name:
                given = [each for each in _outputs(node) if _is_array(types[each])]
                spies.append(self._spy(draft, types, given, self._listener.batch_read))
                for later in nodes[at + 1 :]:  # So the weights are read before they change.
                    later.input.append(spies[-1])
            elif not callees(node):
                spies += self._spy_on_op(draft, types, name, node)
        internals.uncompile(draft.definition)
        draft.run_at_the_end(*spies)
        draft.rename(twin_name(name))
        internals.define_function(draft.definition)
        return str(draft.definition.signature.name)

    def _spy_on_op(self, draft: Nodes, types: dict[str, Any], name: str, node: Any) -> list[str]:
        inputs, outputs = [each for each in node.input if each[0] != "^"], list(_outputs(node))
        raises = f"/{self._raising}".endswith(f"/{node.name}")
        gives_floats = any(tf.as_dtype(types[each]).is_floating for each in outputs)
        is_plain = all(_is_array(types.get(each)) for each in inputs + outputs)
        if not is_plain or not (raises or (gives_floats and node.op not in _MOVES)):
            return []

        def look(arrays: list[Array]) -> None:
            taken, given = arrays[: len(inputs)], arrays[len(inputs) :]
            if raises or is_birth(taken, given):
                op = KeptOp(node.op, attributes.of_node(node), taken, given)
                self._listener.op_failed(name, node.name, op)

        spy = self._spy(draft, types, inputs if raises else inputs + outputs, look)
        node.input.extend([spy] * raises)
        return [spy]

    def _spy(
        self, draft: Nodes, types: dict[str, Any], tensors: list[str], look: Callable[..., None]
    ) -> str:
        def callback(*arrays: Array) -> list[Any]:
            look(list(map(np.asarray, arrays)))
            return []

        self._callbacks.append(callback)
        token, dtypes = internals.python_function_token(callback), map(types.get, tensors)
        taken = list(map(tf.as_dtype, dtypes))
        return (
            f"^{draft.add('PyFunc', *tensors, device=_HOST, token=token, Tin=taken, Tout=[]).name}"
        )


def _needed(definition: Any) -> list[Any]:
    """A spy would make any other node run, which might raise."""
    nodes = {node.name: node for node in definition.node_def}
    due, needed = [*definition.ret.values(), *definition.control_ret.values()], set()
    while due:
        if (name := source_of(due.pop())[0]) in nodes and name not in needed:
            needed.add(name)
            due += nodes[name].input
    return [node for name, node in nodes.items() if name in needed]


def _outputs(node: Any) -> dict[str, Any]:
    return dict(typed_outputs(node)) if internals.op_definition(node.op) else {}


def _is_array(dtype: Any) -> bool:
    return dtype is not None and bool(tf.as_dtype(dtype).is_numpy_compatible)
