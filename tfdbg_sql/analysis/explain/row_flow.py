"""Whether the rows of a tensor are those of the batch, in their order."""

import math
from collections import defaultdict
from typing import Literal, NamedTuple

from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.tensors import Tensor
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.op_traits import Trait

Output = tuple[int, int]  # An op's id, and a slot.
Effect = Literal["keeps", "drops", "moves"]  # What an op does with the rows of an input.

# Keras promises that these keep the rows, though within them time may come first.
_BY_CONTRACT = Trait("*LSTM* GRU *RNN Bidirectional TimeDistributed *Attention EinsumDense")
_PASSING = traits.CONTROL_FLOW | traits.PLACEHOLDER | traits.ALIAS
# Their conditions and indices have rows too, where those of other ops are shapes or axes.
_STEERED = traits.SELECT | traits.COMPARING | Trait("OneHot SparseSoftmaxCrossEntropyWithLogits")
_PICKING = Trait("StridedSlice Slice GatherV2")
_WEIGHT = traits.READ | traits.CONSTANT | Trait("Cast")


class Seen(NamedTuple):
    shape: list[int]
    zero_count: int | None
    min_value: float | None


class RowFlow:
    """The edges between ops, with the shapes of one step."""

    def __init__(self, program: Program, step: int | None) -> None:
        self._ops = program.ops
        columns, now = "op_id, output_slot, shape, zero_count, min_value", f"step = {step or 0}"
        # TensorFlow makes a Python number into a tensor only once.
        reused = f"op_type = '_EagerConst' AND rank = 0 AND step < {step or 0}"
        found = [
            ((op_id, slot), Seen(*seen))
            for table, when in (("graph_tensors", now), ("eager_tensors", f"({now} OR {reused})"))
            for op_id, slot, *seen in program.rows(
                columns, table, f"{when} AND shape IS NOT NULL", by="tensor_id"
            )
        ]
        # All that an eager op takes from Python is of one op: first the data, and last its axes.
        self._last = dict(found)
        self._seen = dict(sorted(found, key=lambda each: math.prod(each[1].shape)))
        self._edges: dict[int, list[tuple[int | None, int | None, Output]]] = defaultdict(list)
        columns = "op_id, position, output_slot, source_op_id, source_slot"
        for op_id, at, slot, source, its_slot in program.rows(columns, "edge_links"):
            self._edges[op_id].append((at, slot, (source, its_slot)))

    def batch_of(self, tensor: Tensor) -> list[Output]:
        """The tensors of the batch whose rows it has. None, if some rows may have moved."""
        start = tensor.op.op_id or -1, tensor.slot or 0
        if start not in self._seen or not self._seen[start].shape or _is_by_contract(tensor.op):
            return []
        leading, found = self._seen[start].shape[0], []
        due, visited = [(start, False)], set()
        while due:
            output, has_moved = here = due.pop()
            if here in visited:
                continue
            visited.add(here)
            if not self._is_batch(output):
                due += self._inputs(output, has_moved)
            elif (rows := self.rows(output)) > 1 and leading % rows == 0:
                if has_moved:
                    return []
                found.append(output)
        return found if len(set(map(self.rows, found))) == 1 else []

    def rows(self, output: Output) -> int:
        return next(iter(self._shape(output) or ()), 0)

    def _shape(self, output: Output) -> list[int] | None:
        return self._seen[output].shape if output in self._seen else None

    def _is_batch(self, output: Output) -> bool:
        """Where it enters: from a dataset, as an argument, from numpy, or cut from a larger one."""
        op, edges = self._ops[output[0]], self._edges[output[0]]
        if op.type in traits.ITERATOR_READ:
            return not op.is_gradient
        if op.type in traits.PLACEHOLDER:
            return op.role in ("function", "top") and all(
                self._ops[e[2][0]].is_eager for e in edges
            )
        is_cut = op.type in _PICKING and any(self.rows(e[2]) > self.rows(output) for e in edges)
        return op.is_eager and (op.type in traits.CONSTANT or is_cut)

    def _inputs(self, output: Output, has_moved: bool) -> list[tuple[Output, bool]]:
        effects = (
            (source, "keeps" if at is None else self._effect(output, at, source))
            for at, slot, source in self._edges[output[0]]
            if slot in (None, output[1])
        )
        return [(s, has_moved or effect == "moves") for s, effect in effects if effect != "drops"]

    def _effect(self, output: Output, at: int, source: Output) -> Effect:
        op, given, made = self._ops[output[0]], self._shape(source), self._shape(output)
        if op.type in traits.SHAPE_READER or op.type in traits.CONSTANT or given == []:
            return "drops"
        if op.type in _PASSING or _is_by_contract(op):
            return "keeps"
        if op.type in ("ResourceGather", "GatherV2") and at == 1:
            return "keeps"  # Each index picks its own row, as in an embedding.
        if not traits.carries_values(op.type, at) and op.type not in _STEERED:
            return "drops"
        if given is None or made is None:
            return "keeps" if op.type in traits.ROW_WISE or op.type == "Reshape" else "moves"
        if not made or given[0] <= 1:
            return "drops"
        if op.type == "Reshape":
            return (
                "keeps" if max(given[0], made[0]) % max(min(given[0], made[0]), 1) == 0 else "moves"
            )
        return self._effect_on_axes(output, at, given, made)

    def _effect_on_axes(self, output: Output, at: int, given: list[int], made: list[int]) -> Effect:
        op, is_level = self._ops[output[0]], given[0] == made[0]
        is_told_by_shape = is_level and given.count(given[0]) == 1
        if op.type == "StridedSlice":
            strides = self._input(output, 3)
            is_forwards = strides and (strides.min_value or 0) > 0
            is_plain = is_told_by_shape or len(made) >= len(given)  # Or it may be one row.
            return "keeps" if is_level and is_forwards and is_plain else "moves"
        if op.type in traits.ROW_WISE:
            is_broadcast = len(given) < len(made) and op.type not in ("ExpandDims", "OneHot")
            return "drops" if is_broadcast else "keeps" if is_level else "moves"
        if op.type in traits.ALONG_AXES:
            return "keeps" if is_level and self._spares_rows(output) else "drops"
        if op.type == "MatMul":
            by_weight = any(self._ops[e[2][0]].type in _WEIGHT for e in self._edges[output[0]])
            return "keeps" if at == 0 and is_level and (is_told_by_shape or by_weight) else "drops"
        if op.type in ("Transpose", "Einsum", "Pack", "Unpack"):
            return "keeps" if is_told_by_shape else "moves"
        return "drops" if op.is_gradient else "moves"

    def _input(self, output: Output, position: int) -> Seen | None:
        sources = (source for at, _, source in self._edges[output[0]] if at == position)
        return next(((self._last if position else self._seen).get(s) for s in sources), None)

    def _spares_rows(self, output: Output) -> bool:
        """Whether the axes of a reduction leave out the first."""
        given, axes = self._input(output, 0), self._input(output, 1)
        if given is None or axes is None or axes.min_value is None:
            return False
        return axes.zero_count == 0 and axes.min_value > -len(given.shape)


def _is_by_contract(op: Op) -> bool:
    return (op.layer_class or "") in _BY_CONTRACT
