"""Tensors that need no pass of their own, since they equal, rearrange, negate or repeat another."""

from typing import Any, NamedTuple

from tfdbg_sql.dump.modes import FEW_ELEMENTS
from tfdbg_sql.record.rewrite.functions import Output, Step, typed_outputs
from tfdbg_sql.record.summaries import FLOATS

REARRANGING = (
    "Identity",
    "IdentityN",
    "Reshape",
    "Transpose",
    "Squeeze",
    "ExpandDims",
    "StopGradient",
)
REPEATING = ("Tile", "BroadcastTo")  # As in the gradient of every sum and mean.
SCALING = ("Mul", "RealDiv")


class Block(NamedTuple):
    """A tensor with the shape of the block that another repeats."""

    reference: str
    size: int | None


class Likeness:
    def __init__(self) -> None:
        self._originals: dict[str, str] = {}
        self._reshaped: dict[str, str] = {}
        self._opposites: dict[str, str] = {}
        self._blocks: dict[str, Block] = {}
        self._constants: dict[tuple[bytes, str], str] = {}
        self._equals: dict[str, str] = {}

    def note(self, step: Step) -> None:
        """In the program's order."""
        if step.node is None:
            return
        op, inputs = step.op, step.node.input
        if op.type == "Const" and not inputs and op.outputs[0].shape.num_elements() <= FEW_ELEMENTS:
            reference, value = f"{step.name}:output:0", step.node.attr["value"].SerializeToString()
            self._equals[reference] = self._constants.setdefault((value, op.device), reference)
        elif op.type in REARRANGING or _sums_nothing(op):
            for (reference, _), source in zip(typed_outputs(step.node), inputs, strict=False):
                self._originals[reference] = self.original(source)
                if op.type != "Transpose":
                    self._reshaped[reference] = self.in_same_order(source)
        elif op.type == "Neg" and op.outputs[0].dtype in FLOATS:
            self._opposites[f"{step.name}:y:0"] = self.original(inputs[0])
        elif op.type in REPEATING and op.outputs[0].dtype in FLOATS and op.outputs[0].shape.rank:
            block = Block(inputs[0], op.inputs[0].shape.num_elements())
            self._blocks[f"{step.name}:output:0"] = block
        elif op.type in SCALING and inputs[0] in self._blocks and op.inputs[1].shape.rank == 0:
            self._blocks[f"{step.name}:z:0"] = self._blocks[inputs[0]]

    def first_equal(self, reference: str) -> str:
        """A third of all ops are constants, with few distinct values."""
        return self._equals.get(reference, reference)

    def original(self, reference: str) -> str:
        """The same for tensors that differ only in their arrangement."""
        return self._originals.get(reference, reference)

    def in_same_order(self, reference: str) -> str:
        """The same for tensors that differ only in their shape."""
        return self._reshaped.get(reference, reference)

    def opposite(self, reference: str) -> str | None:
        return self._opposites.get(reference)

    def block(self, output: Output) -> Block | None:
        return self._blocks.get(output.reference)


def _sums_nothing(op: Any) -> bool:
    """As in the gradient of a broadcast that did not happen."""
    size = op.inputs[0].shape.num_elements() if op.type == "Sum" else None
    return size is not None and size == op.outputs[0].shape.num_elements()
