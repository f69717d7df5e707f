"""Copies of functions that show Python each batch, and what each op takes and gives."""

import functools
import heapq
from collections.abc import Callable
from graphlib import TopologicalSorter
from typing import Any, Protocol

import numpy as np
import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.evidence.moment import Array
from tfdbg_sql.record.rewrite.functions import callees, source_of, typed_outputs
from tfdbg_sql.record.rewrite.nodes import Nodes, twin_name

BATCH_READS = ("IteratorGetNext", "IteratorGetNextSync", "OptionalGetValue")
_HOST = "/device:CPU:0"
_MOVES = {"Const", "Identity", "Reshape", "Transpose", "ExpandDims", "Squeeze", "Tile", "Fill"}


class Listener(Protocol):
    def batch_read(self, arrays: list[Array]) -> None: ...
    def op_begins(self, function_name: str, node: Any, inputs: list[Array]) -> None: ...
    def op_ends(
        self, function_name: str, node: Any, inputs: list[Array], outputs: list[Array]
    ) -> None: ...


class Spies:
    """For a call that raises, the ops run one by one in their order, and are seen before that."""

    def __init__(self, listener: Listener, raises: bool) -> None:
        self.of = functools.cache(self._make)
        self._listener = listener
        self._raises = raises
        self._callbacks: list[object] = []  # PyFunc does not keep them alive.

    def _make(self, name: str) -> str:
        draft = Nodes(internals.function_definition(name))
        nodes = _needed(draft.definition)
        types = {each.name: each.type for each in draft.definition.signature.input_arg}
        types |= {ref: dtype for node in nodes for ref, dtype in _outputs(node).items()}
        spies = []
        for at, node in enumerate(nodes):
            internals.uncompile(node)
            node.input.extend([f"^{nodes[at - 1].name}"] if at and self._raises else [])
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
        gives_floats = any(tf.as_dtype(types[each]).is_floating for each in outputs)
        if not inputs or not all(_is_array(types.get(each)) for each in inputs + outputs):
            return []
        if self._raises:
            spy = self._spy(
                draft, types, inputs, functools.partial(self._listener.op_begins, name, node)
            )
            waits = [each for each in node.input if each[0] == "^"]
            draft.definition.node_def[-1].input.extend(waits)
            node.input.append(spy)
            return [spy]

        def look(arrays: list[Array]) -> None:
            self._listener.op_ends(name, node, arrays[: len(inputs)], arrays[len(inputs) :])

        is_able = gives_floats and node.op not in _MOVES
        return [self._spy(draft, types, inputs + outputs, look)] if is_able else []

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
    """In an order in which they can run. A spy would make any other run too, which might raise."""
    nodes = {node.name: node for node in definition.node_def}
    due, needed = [*definition.ret.values(), *definition.control_ret.values()], set()
    while due:
        if (name := source_of(due.pop())[0]) in nodes and name not in needed:
            needed.add(name)
            due += nodes[name].input
    sources = {name: {source_of(each)[0] for each in nodes[name].input} & needed for name in needed}
    sorter, places = TopologicalSorter(sources), {name: at for at, name in enumerate(nodes)}
    ready: list[tuple[int, str]] = []
    order = []
    sorter.prepare()
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, (places[name], name))
        order.append(heapq.heappop(ready)[1])
        sorter.done(order[-1])
    return [nodes[name] for name in order]


def _outputs(node: Any) -> dict[str, Any]:
    return dict(typed_outputs(node)) if internals.op_definition(node.op) else {}


def _is_array(dtype: Any) -> bool:
    return dtype is not None and bool(tf.as_dtype(dtype).is_numpy_compatible)
