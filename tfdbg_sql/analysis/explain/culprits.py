"""The rows of the batch that are to blame, and what they hold."""

import numpy as np

from tfdbg_sql.analysis.evidence import Array, Moment, nonfinite
from tfdbg_sql.analysis.explain.exhibits import Exhibit
from tfdbg_sql.analysis.explain.facts import Example, Sample
from tfdbg_sql.analysis.explain.health import Health
from tfdbg_sql.analysis.explain.program import Program
from tfdbg_sql.analysis.explain.row_flow import Output, RowFlow
from tfdbg_sql.analysis.explain.tensors import Tensor

_MOST_ROWS = 32  # Whose inputs are shown.
_MOST_INPUTS = 6
_MOST_VALUES = 8
_OUTLIER = 4  # Times the largest magnitude of all earlier batches.


def guilty_examples(
    program: Program, tensor: Tensor, exhibit: Exhibit, cause: str
) -> list[Example]:
    """None where it cannot be told, and where so many rows fail that the fault is not theirs."""
    elements = exhibit.elements
    if elements is None or not elements.ndim or not _are_some(nonfinite(elements), len(elements)):
        return []
    flow = RowFlow(program, tensor.step)
    if not (batch := flow.batch_of(tensor)):
        return []
    # Once the weights have grown too large, some row is the first to overflow.
    if cause == "overflow" and not any(_stands_out(program, each, tensor.step) for each in batch):
        return []
    is_bad = nonfinite(elements).reshape(size := flow.rows(batch[0]), -1)
    rows = np.flatnonzero(is_bad.any(axis=1)).tolist() if _are_some(is_bad, size) else []
    return examples(exhibit.moment, rows, size)


def bad_labels(
    moment: Moment, loss: Health, logits: Health
) -> tuple[int, int, list[Example]] | None:
    """A label that is no class, the number of classes, and its rows, if just one input fits."""
    classes, holders = (logits.element_count or 0) // (loss.element_count or 1), []
    for array in moment.batch.arrays.values():
        if array.ndim and array.size == loss.element_count and array.dtype.kind in "fiu":
            is_outside = (array < 0) | (array >= classes)
            if is_outside.sum() == loss.nan_count and np.array_equal(array, array.round()):
                holders.append((int(array[is_outside][0]), is_outside.reshape(len(array), -1)))
    if len(holders) != 1:
        return None
    [(label, rows)] = holders
    return label, classes, examples(moment, np.flatnonzero(rows.any(axis=1)).tolist(), len(rows))


def examples(moment: Moment | None, rows: list[int], size: int) -> list[Example]:
    """Of a batch of so many rows."""
    arrays = moment.batch.arrays if moment else {}
    inputs = [(name, each) for name, each in arrays.items() if each.shape[:1] == (size,)]
    positions = moment.batch.said.get("positions", []) if moment and moment.is_training else []
    return [
        Example(
            row=row,
            data_row=positions[row] if len(positions) == size else None,
            samples=[
                _sample(name, each[row]) for name, each in inputs[:_MOST_INPUTS] if at < _MOST_ROWS
            ],
        )
        for at, row in enumerate(rows)
    ]


def bad_input(exhibit: Exhibit) -> tuple[str, list[int], int] | None:
    """Its name, the columns that hold a non-finite value, and how many columns it has."""
    elements = exhibit.elements
    if elements is None or exhibit.input_name is None:
        return None
    width = elements.shape[-1] if elements.ndim > 1 else 1
    columns = np.flatnonzero(nonfinite(elements).reshape(-1, width).any(axis=0))
    return exhibit.input_name, columns.tolist(), width


def _are_some(is_bad: Array, size: int) -> bool:
    return 0 < 2 * int(is_bad.reshape(size, -1).any(axis=1).sum()) <= size if is_bad.size else False


def _stands_out(program: Program, output: Output, step: int | None) -> bool:
    table = "eager_tensors" if program.ops[output[0]].is_eager else "graph_tensors"
    largest = "max(greatest(-min_value, max_value)) FILTER (step {} {})".format
    [(now, before)] = program.rows(
        f"{largest('=', step or 0)}, {largest('<', step or 0)}",
        table,
        f"op_id = {output[0]} AND output_slot = {output[1]}",
    )
    return now is not None and before is not None and now > _OUTLIER * before


def _sample(name: str, row: Array) -> Sample:
    flat = np.ravel(row)
    if flat.dtype.kind not in "fiu":
        texts = [
            each.decode(errors="replace") if isinstance(each, bytes) else str(each)
            for each in flat[:_MOST_VALUES]
        ]
        return Sample(name=name, values=texts, count=flat.size, extremes=None, nonfinite=0)
    finite = flat[~nonfinite(flat)]
    return Sample(
        name=name,
        values=flat[:_MOST_VALUES].tolist(),
        count=flat.size,
        extremes=(finite.min().item(), finite.max().item()) if finite.size else None,
        nonfinite=flat.size - finite.size,
    )
