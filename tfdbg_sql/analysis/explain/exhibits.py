"""Picks, of all that was kept, what belongs to the origin."""

from typing import NamedTuple

import numpy as np

from tfdbg_sql.analysis.evidence import Array, Moment, Part, moments, nonfinite
from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.tensors import Tensor
from tfdbg_sql.dump.tensors import to_array


class Exhibit(NamedTuple):
    moment: Moment | None = None
    op: Part | None = None
    input_name: str | None = None  # If the tensor is part of the batch.
    elements: Array | None = None  # Of the tensor, or of a replay that is bad in the same places.


def exhibit_of(program: Program, tensor: Tensor, is_given: bool) -> Exhibit:
    """A replay counts only if it agrees with the tensor's own record."""
    table = "eager_tensors" if tensor.op.is_eager else "graph_tensors"
    where = f"tensor_id = {tensor.tensor_id or -1}"
    dtype, shape, blob_id = (program.rows("dtype, shape, blob_id", table, where) or [[None] * 3])[0]
    blobs = [] if blob_id is None else program.rows("content", "blobs", f"blob_id = {blob_id}")
    stored = to_array(dtype, shape, blobs[0][0]) if blobs else None
    health = tensor.health
    counts = (health.nan_count, health.pos_inf_count, health.neg_inf_count)

    def agrees(array: Array) -> bool:
        tests = (np.isnan, np.isposinf, np.isneginf) if array.dtype.kind == "f" else ()
        return list(array.shape) == shape and counts == tuple(test(array).sum() for test in tests)

    kept = moments(program)
    of_step = [each for each in kept if each.step == tensor.step]
    for moment in [*of_step, *kept] if is_given else ():
        for name, array in moment.batch.arrays.items():
            if agrees(array) and nonfinite(array).any():
                return Exhibit(moment, None, name, array)
    for moment in of_step:
        for op in ops_at(program, moment, tensor.op, tensor.tensor_id):
            if (output := op.arrays.get(f"output_{tensor.slot or 0}")) is not None:
                is_sure = agrees(output) and op.said.get("is_repeatable") and stored is None
                return Exhibit(moment, op, None, output if is_sure else stored)
    own = (each for each in of_step if each.execution_id == tensor.execution_id)
    return Exhibit(next(own, None), elements=stored)


def ops_at(program: Program, moment: Moment, op: Op, tensor_id: int | None) -> list[Part]:
    """An eager op is known by TensorFlow's id of its first output."""
    key = op.graph_id, op.op_name
    if op.is_eager:
        of_tensor = f"SELECT execution_id FROM internal.outputs WHERE tensor_id = {tensor_id or -1}"
        first = f"position = 0 AND execution_id IN ({of_tensor} AND run_id = {program.run_id})"
        key = None, next((str(i) for (i,) in program.rows("tf_tensor_id", "outputs", first)), None)
    return [each for each in moment.ops if (each.said.get("graph"), each.said.get("name")) == key]
