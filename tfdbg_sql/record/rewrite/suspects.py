"""The tensors whose bad rows are worth finding: a batch, and what ordinary numbers can spoil."""

from collections.abc import Iterator
from typing import Any

from tfdbg_sql.record.readings import BAD_ROWS, Reading
from tfdbg_sql.record.rewrite.draft import Draft
from tfdbg_sql.record.rewrite.functions import Step
from tfdbg_sql.record.summaries import FLOATS

BATCH_SOURCES = frozenset({"Placeholder", "IteratorGetNext", "OptionalGetValue", "_EagerConst"})
_DIVISIONS = frozenset({"RealDiv", "Div", "Xdivy", "FloorMod"})
_LOGS = {"Log", "Log1p", "Xlogy", "Xlog1py", "Lgamma", "Acos", "Asin", "Acosh", "Atanh"}
_POWERS = {"Sqrt", "Rsqrt", "SqrtGrad", "RsqrtGrad", "Reciprocal", "Inv", "Pow", "Exp", "Expm1"}
_NORMALISERS = {"Softmax", "LogSoftmax", "SoftmaxCrossEntropyWithLogits"}
SUSPECTS = BATCH_SOURCES | _DIVISIONS | _LOGS | _POWERS | _NORMALISERS


def bad_row_readings(draft: Draft) -> Iterator[Reading]:
    sources = (step.op.outputs for step in draft.steps if step.op.type in BATCH_SOURCES)
    batch_sizes = {_rows(each) for outputs in sources for each in outputs} - {0}
    for step in filter(_is_suspect, draft.steps):
        for output in draft.outputs(step):
            tensor = step.op.outputs[output.slot]
            if output.dtype in FLOATS and _rows(tensor) in batch_sizes:
                about = {"op": f"{draft.function.graph_id} {tensor.name}"}
                yield Reading("bad_rows", about, BAD_ROWS, [(tensor,)])


def _is_suspect(step: Step) -> bool:
    """To divide by a scalar spoils all rows alike."""
    op = step.op
    return op.type in SUSPECTS and not (op.type in _DIVISIONS and op.inputs[1].shape.rank == 0)


def _rows(tensor: Any) -> int | None:
    """None if their number varies, and 0 if the tensor has no rows."""
    return tensor.shape[0] if tensor.shape.rank else 0
