"""The place of a tensor, as a fact."""

from typing import Any

from tfdbg_sql.analysis.explain.facts import Example, Named, Note, Place
from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.tensors import Tensor, Tensors

_OF_OP = ("op_id", "op_type", "op_name", "function_name", "is_gradient", "phase")
_OF_CALLER = ("file_path", "line", "code", "layer", "layer_path", "layer_class")
_OF_TENSOR = ("tensor_id", "step", "iteration", "device_name")


def place_of(
    program: Program,
    position: int,
    tensor: Tensor,
    note: Note | None = None,
    detail: str | int | None = None,
) -> Place:
    op = at = tensor.op
    if op.type == "Placeholder" and op.role == "function" and tensor.execution_id is not None:
        call = Tensors(program).execution(tensor.execution_id).op
        at = call if call.graph_id in (None, op.graph_id) else op  # This call, not the first.
    where: dict[str, Any] = {name: getattr(op, name) for name in _OF_OP}
    where |= {name: getattr(at, name) for name in _OF_CALLER}
    where |= {name: getattr(tensor, name) for name in _OF_TENSOR}
    where |= {"epoch": program.epoch(tensor.step, tensor.execution_id)}
    where |= {"rows": None, "data_rows": None}
    return Place(
        position=position, where=where, health=list(tensor.health), note=note, detail=detail
    )


def origin_place(program: Program, tensor: Tensor, guilty: list[Example]) -> Place:
    place = place_of(program, 0, tensor)
    data_rows = [each["data_row"] for each in guilty]
    place["where"]["rows"] = [each["row"] for each in guilty] or None
    place["where"]["data_rows"] = data_rows if guilty and None not in data_rows else None
    return place


def named(op: Op) -> Named:
    return Named(name=op.op_name, file_path=op.file_path, line=op.line)
