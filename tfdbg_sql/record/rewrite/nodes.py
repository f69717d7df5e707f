"""Adds nodes to the definition of a function."""

import functools
import itertools
import re
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals

PREFIX = "tfdbg_probe"  # Of all nodes and functions that a twin gains.
_SUFFIX = re.compile(r"_tfdbg_twin\d+")
# These would let TensorFlow run another function in a twin's place.
_ALIASES = ["api_implements", "api_preferred_device", "_implements"]
_ALIASES += ["forward_function_name", "backward_function_name"]
_numbers = itertools.count()


def twin_name(name: str) -> str:
    return f"{name}_tfdbg_twin{next(_numbers)}"


def original_name(text: str) -> str:
    """With the name of the program's function in place of each twin's."""
    return _SUFFIX.sub("", text)


class Nodes:
    def __init__(self, definition: Any) -> None:
        self.definition = definition

    def rename(self, name: str) -> None:
        self.definition.signature.name = name
        for alias in _ALIASES:
            self.definition.attr.pop(alias, None)

    def redirect(self, references: dict[str, str]) -> None:
        """Lets whatever takes one of these tensors take the other."""
        for node in self.definition.node_def:
            if not references.keys().isdisjoint(node.input):
                node.input[:] = [references.get(each, each) for each in node.input]
        for result, reference in list(self.definition.ret.items()):
            self.definition.ret[result] = references.get(reference, reference)

    def run_at_the_end(self, *waits: str) -> None:
        """Makes these nodes effects of the function, which run though no result needs them.

        It is not marked as stateful for that: tf.data would refuse to save its iterators.
        """
        name = f"{PREFIX}_done"
        self.definition.control_ret[name] = self.add("NoOp", *waits).name
        self.definition.signature.control_output.append(name)

    def add(self, op: str, *inputs: str, device: str = "", **attributes: Any) -> Any:
        name = f"{PREFIX}/{len(self.definition.node_def)}"
        node = self.definition.node_def.add(name=name, op=op, input=inputs, device=device)
        for key, value in attributes.items():
            _set(node.attr[key], value)
        return node

    def add_like(self, template: Any, *inputs: str) -> Any:
        node = self.add("", *inputs)
        node.MergeFrom(template)
        return node

    def call(self, probe: Any, *inputs: str) -> str:
        """Adds a call of a concrete function, and returns the reference to its one result."""
        signature = _signature(probe)
        node = self.add(signature.name, *inputs)
        return f"{node.name}:{signature.output_arg[0].name}:0"

    def inline(self, probe: Any, *inputs: str) -> str:
        """The same by PartitionedCall: XLA misses a function that a branch names as an op."""
        takes, gives = ([each.dtype for each in side] for side in (probe.inputs, probe.outputs))
        node = self.add("PartitionedCall", *inputs, Tin=takes, Tout=gives)
        node.attr["f"].func.name = probe.name
        return f"{node.name}:output:0"

    def constant(self, value: Any) -> str:
        tensor = tf.make_tensor_proto(value)
        node = self.add("Const", dtype=tf.as_dtype(tensor.dtype))
        node.attr["value"].tensor.CopyFrom(tensor)
        return f"{node.name}:output:0"

    def join(self, pieces: list[str], dtype: Any) -> str:
        if len(pieces) == 1:
            return pieces[0]
        node = self.add(
            "ConcatV2", *pieces, self.constant(0), N=len(pieces), T=dtype, Tidx=tf.int32
        )
        return f"{node.name}:output:0"


def template(op: str, attributes: dict[str, Any]) -> Any:
    """For a node that is added often: to copy attributes is quicker than to set them."""
    node = Nodes(internals.FunctionDef()).add(op, **attributes)
    node.ClearField("name")
    return node


@functools.cache
def _signature(probe: Any) -> Any:
    return probe.function_def.signature


def _set(attribute: Any, value: Any) -> None:
    if isinstance(value, list):
        attribute.list.SetInParent()
        attribute.list.s.extend(each.encode() for each in value if isinstance(each, str))
        attribute.list.type.extend(
            each.as_datatype_enum for each in value if not isinstance(each, str)
        )
    elif isinstance(value, str):
        attribute.s = value.encode()
    elif isinstance(value, int):
        attribute.i = value
    else:
        attribute.type = value.as_datatype_enum
