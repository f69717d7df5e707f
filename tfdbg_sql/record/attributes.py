"""What TensorFlow's records leave out of an op: its attributes and control edges."""

import contextlib
import json
from collections.abc import Iterable, Sequence
from typing import Any

import tensorflow as tf

from tfdbg_sql.record import internals
from tfdbg_sql.record.summaries import LONGEST_STRING


def of_ops(ops: Iterable[tuple[Any, Any]]) -> str:
    """The JSON of an annotation of the kind `ops`, from each op and its NodeDef."""
    described = (
        {
            "name": op.name,
            "attributes": of_node(node),
            "after": [each.name for each in op.control_inputs] if _waits(node) else [],
        }
        for op, node in ops
    )
    return _json(list(described))


def of_node(node: Any) -> dict[str, Any]:
    return _attributes(node.attr.items())


def of_eager_op(op_type: str, flat: Sequence[Any]) -> dict[str, Any]:
    """Names and values alternate in `flat`."""
    definition = internals.op_definition(op_type)
    types = {each.name: each.type for each in (definition.attr if definition else ())}
    attributes = []
    for name, value in zip(flat[::2], flat[1::2], strict=True):
        if value is not None and (kind := types.get(name, "")) in _EAGER_TYPES:
            with contextlib.suppress(
                TypeError, ValueError
            ):  # Eager ops accept more than graphs do.
                given = list(value) if kind.startswith("list") else value
                attributes.append((name, internals.attribute(given, kind, name)))
    return _attributes(attributes)


def at_place(attributes: dict[str, Any], location: Any) -> str:
    """The JSON of an annotation of the kind `eager_op`."""
    return _json({"stack": list(location.stack_frame_ids), "attributes": attributes})


def _waits(node: Any) -> bool:
    return bool(node.input) and node.input[-1].startswith("^")


def _attributes(attributes: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Without TensorFlow's private ones, and without a constant's value, which is traced."""
    return {
        name: _value(each, kind)
        for name, each in sorted(attributes, key=lambda pair: pair[0])
        if name[0] != "_" and (kind := each.WhichOneof("value")) in (*_READERS, "list")
    }


def _value(attribute: Any, kind: str) -> Any:
    if kind != "list":
        return _READERS[kind](getattr(attribute, kind))
    lists = attribute.list.ListFields()
    return [_READERS[f.name](each) for f, values in lists if f.name in _READERS for each in values]


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


_READERS: dict[str, Any] = {
    "s": lambda text: text[:LONGEST_STRING].decode(errors="backslashreplace"),
    "i": int,
    "f": lambda number: float(f"{number:.7g}"),  # The digits that a float32 has.
    "b": bool,
    "type": lambda code: tf.as_dtype(code).name,
    "shape": lambda shape: None if shape.unknown_rank else [dim.size for dim in shape.dim],
    "func": lambda function: function.name,
}
_EAGER_TYPES = {
    form.format(each)
    for each in ("string", "int", "float", "bool", "type", "shape")
    for form in ("{}", "list({})")
}
