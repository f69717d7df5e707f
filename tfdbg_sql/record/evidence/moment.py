"""What is kept of one step, and how it is written."""

import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tfdbg_sql.record import internals
from tfdbg_sql.record.watch.snapshots import Values
from tfdbg_sql.record.writer import DumpWriter

Array = Any
Arrays = dict[str, Array]

_MOST_BYTES = 64 << 20  # Of the weights, of the batch, and of all ops together.


class KeptOp(NamedTuple):
    type: str
    attributes: dict[str, Any]
    inputs: list[Array]
    outputs: list[Array]  # None of an op that raised.
    is_repeatable: bool = True  # Whether the same elements are bad with other random numbers.


@dataclass
class Moment:
    weights: Values
    nth: int = 0  # Which of its call's batches it is.
    batch: Arrays = field(default_factory=dict)
    positions: list[int | None] = field(default_factory=list)  # Of its rows, in the data.
    # By a graph's id and a name; or by None and the id of an eager op's first output.
    ops: dict[tuple[str | None, str], KeptOp] = field(default_factory=dict)
    _room: int = _MOST_BYTES

    def keep(self, key: tuple[str | None, str], op: KeptOp) -> None:
        """The first time of each op."""
        size = sum(each.nbytes for each in op.inputs + op.outputs)
        if key not in self.ops and size <= self._room:
            self._room -= size
            self.ops[key] = op._replace(inputs=_copies(op.inputs), outputs=_copies(op.outputs))

    def write(self, writer: DumpWriter, execution: int, is_exact: bool = True) -> None:
        """`execution` counts from 1, and is the call, or an eager op of the step."""

        def part(role: str, arrays: Arrays, **said: object) -> None:
            fitting, file = _fitting(arrays), io.BytesIO()
            np.savez(file, *map(_plain, fitting.values()))
            said |= {"role": role, "nth": self.nth, "is_exact": is_exact, "names": list(fitting)}
            said["dtypes"] = [each.dtype.name for each in fitting.values()]
            said["left_out"] = len(arrays) - len(fitting)
            writer.annotate("evidence", execution, json.dumps(said), file.getvalue())

        part("weights", self._named_weights())
        part("batch", self.batch, positions=self.positions)
        for (graph_id, name), op in self.ops.items():
            arguments, attributes = _call_of(op)
            arrays = {f"input_{at}": each for at, each in enumerate(op.inputs)}
            arrays |= {f"output_{at}": each for at, each in enumerate(op.outputs)}
            about = {"graph": graph_id, "name": name, "is_repeatable": op.is_repeatable}
            part("op", arrays, type=op.type, arguments=arguments, attributes=attributes, **about)
        writer.flush()

    def _named_weights(self) -> Arrays:
        """The trainable ones first, in case that not all fit."""
        named: Arrays = {}
        for variable in sorted(self.weights, key=lambda each: (not each.is_trainable, each.name)):
            if (value := self.weights[variable]) is not None and value.dtype.is_numpy_compatible:
                named[unused_name(variable.name, named)] = as_array(value)
        return named


def is_birth(inputs: Sequence[Array], outputs: Sequence[Array]) -> bool:
    """Whether an op made a NaN from none, or an infinity from finite input."""
    made = max(map(_badness, outputs), default=0)
    return bool(made) and made > max(map(_badness, inputs), default=0)


def as_array(tensor: Any) -> Array:
    return np.asarray(internals.elements(tensor))


def unused_name(name: str, taken: Arrays) -> str:
    names = (f"{name}_{number}" if number else name for number in range(len(taken) + 1))
    return next(each for each in names if each not in taken)


def is_finite(array: Array) -> bool:
    return "float" not in array.dtype.name or bool(np.isfinite(array).all())


def _badness(array: Array) -> int:
    return 0 if is_finite(array) else 1 + bool(np.isnan(array).any())


def _copies(arrays: Iterable[Array]) -> list[Array]:
    return [np.array(each) for each in arrays]


def _fitting(arrays: Arrays) -> Arrays:
    room, fitting = _MOST_BYTES, {}
    for name, array in arrays.items():
        if array.nbytes <= room:
            room -= array.nbytes
            fitting[name] = array
    return fitting


def _plain(array: Array) -> Array:
    """In a type that numpy alone can load: strings are objects, and bfloat16 is an extension."""
    return array.astype({"O": np.bytes_, "V": np.float32}.get(array.dtype.kind, array.dtype))


def _call_of(op: KeptOp) -> tuple[dict[str, int | None], dict[str, Any]]:
    """As `tf.raw_ops` takes it: each argument, with its length if it is a list; and the attributes
    that do not follow from those."""
    arguments, attributes = {}, dict(op.attributes)
    for each in internals.op_definition(op.type).input_arg:
        types = op.attributes.get(each.type_list_attr)
        arguments[each.name] = len(types) if types else op.attributes.get(each.number_attr)
        for implied in (each.type_attr, each.number_attr, each.type_list_attr):
            attributes.pop(implied, None)
    return arguments, attributes
