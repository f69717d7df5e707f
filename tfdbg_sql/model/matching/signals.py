"""The tensors by which `diff` compares two models; see `signal_links`."""

from collections.abc import Iterator
from typing import NamedTuple

from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.layers import Chain, layer_columns
from tfdbg_sql.model.training import Noted, Training
from tfdbg_sql.store.rows import Row

_SPLITS = {"evaluate": "evaluate", "test_on_batch": "evaluate"}
_SPLITS |= {"predict": "predict", "predict_on_batch": "predict"}


class Lesson(NamedTuple):
    """What a run takes gradients of, and the data that it holds its predictions against."""

    ops: frozenset[Op | EagerOp] = frozenset()
    targets: tuple[tuple[Op | EagerOp, int], ...] = ()


def signal_rows(
    training: Training, dataflow: Dataflow, lesson: Lesson, rehearsal: set[Op | EagerOp]
) -> Iterator[Row]:
    flow = dataflow.graph_flow
    for each in training.given_and_returned("output", flow):
        yield _row("output", _split(each.op, lesson, rehearsal), each)
    firsts: dict[str, Chain] = {}  # What later ones take is no data, but has met a layer.
    for each in training.given_and_returned("input", flow):
        split = _split(each.op, lesson, rehearsal)
        if firsts.setdefault(split, each.layers) == each.layers:
            yield _row("input", split, each)
    for position, (op, slot) in enumerate(lesson.targets):
        yield _row("target", "train", Noted((), position, op, slot))


def _split(op: Op | EagerOp, lesson: Lesson, rehearsal: set[Op | EagerOp]) -> str:
    if op in rehearsal:
        return "build"
    calls = [frame.func or "" for frame in op.stack.frames if frame.is_keras]
    is_trained = op in lesson.ops or "fit" in calls
    return next(filter(None, map(_SPLITS.get, calls)), "train" if is_trained else "call")


def _row(kind: str, split: str, noted: Noted) -> Row:
    output = {"position": noted.position, "op_id": noted.op.op_id, "output_slot": noted.slot}
    return {"kind": kind, "split": split, **layer_columns(noted.layers), **output}
