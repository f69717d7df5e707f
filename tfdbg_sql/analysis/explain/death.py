"""The exception that ended a program: where it arose, and what it failed on."""

import operator
import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from tfdbg_sql.analysis.evidence import Array, Moment, Part, moments
from tfdbg_sql.analysis.explain.culprits import examples
from tfdbg_sql.analysis.explain.exhibits import ops_at
from tfdbg_sql.analysis.explain.facts import Death, Example
from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.tensors import Tensor

_LONGEST_MESSAGE = 500
# What TensorFlow, AutoGraph and Keras put around a message.
_WRAPPING = re.compile(
    r"""\x1b\[\d*m | \{\{function_node\ \S*\}\} | \[\[.?.?node\ (?s:.*) | \[Op:\S*\](\ name:.*)?
    | ^Graph\ execution\ error: | ^Detected\ at\ node\ .* | ^<stack\ traces.* | ^Node:\ '.*
    | ^in\ user\ code: | ^(?P<indent>\ +)File\ ".*(\n(?P=indent)\ +\S.*)* | Label\ values:.*
    | (?<=\n)Traceback\ \(most(?s:.*)""",
    re.VERBOSE | re.MULTILINE,
)
_BAD_LABEL = re.compile(r"label value of (?P<value>-?\d+) which is outside .* \[0, (?P<end>\d+)\)")
_BAD_INDEX = re.compile(
    r"indices\[(?P<at>[\d,]*)\] = (?P<value>-?\d+) is not in \[0, (?P<end>\d+)\)"
)
_OF_SHAPES = re.compile(r"(?i)shape|dimension|size|broadcast")


class DeathRow(NamedTuple):
    error_type: str
    message: str
    first_message: str | None
    step: int | None
    execution_id: int | None
    op_id: int | None
    op_type: str | None
    file_path: str | None
    line: int | None
    code: str | None
    layer: str | None
    layer_path: str | None
    layer_class: str | None


class Fatality(NamedTuple):
    death: Death
    tensor: Tensor  # The op that raised, or else only a place, at that moment.
    examples: list[Example]
    moment: Moment | None
    op: Part | None


def fatality_of(program: Program) -> Fatality | None:
    """Ctrl-C is none."""
    rows = program.records(DeathRow, "death_links")
    if not rows or (row := rows[0]).error_type == "KeyboardInterrupt":
        return None
    place = {name: getattr(row, name) for name in DeathRow._fields[6:]}
    op = program.ops.get(row.op_id or -1) or Op(op_name=row.op_type, **place)
    if op.line is None:
        op = op._replace(file_path=row.file_path, line=row.line, code=row.code)
    since = (each for each in moments(program) if each.execution_id >= (row.execution_id or 0))
    moment = next(since, None)
    is_of_call = moment and moment.execution_id == row.execution_id and row.op_id is not None
    step = row.step
    if step is not None and row.op_id is not None:  # The call may have run several batches.
        in_call = f"step_source = 'recorded' AND execution_id = {row.execution_id or -1}"
        [(traced,)] = program.rows("max(step)", "graph_tensors", in_call)
        step = max(step, traced or 0, moment.step if moment and is_of_call else 0)
    death, guilty = Death(type=row.error_type, message=gist(row.error_type, row.message)), []
    if row.first_message:
        death["first_message"] = gist(row.error_type, row.first_message)
    message = death.get("first_message", death["message"])
    kept = next(iter(ops_at(program, moment, op, None)), None) if moment and is_of_call else None
    if kept:
        death["shapes"] = [list(each.shape) for each in kept.named("input")]
    if found := _BAD_LABEL.search(message) or _BAD_INDEX.search(message):
        value, limit = int(found["value"]), int(found["end"])
        death["outside"] = "label" if found.re is _BAD_LABEL else "index", value, limit
        guilty = _holding(moment, found, kept) if moment else []
    if _OF_SHAPES.search(message):
        sizes = _batch_sizes(program, moment, step or 0) if moment else None
        if sizes := sizes or _traced_sizes(program):
            death["batch_rows"] = sizes
    return Fatality(death, Tensor(None, op, 0, 0.0, row.execution_id, step), guilty, moment, kept)


def gist(error_type: str, message: str) -> str:
    """On one line, without stacks."""
    text = " ".join(_WRAPPING.sub(" ", message).split()).removeprefix(f"{error_type}: ")
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:_LONGEST_MESSAGE]}..."


def _holding(moment: Moment, found: re.Match[str], kept: Part | None) -> list[Example]:
    """The rows that are out of range, if just one input can be what the op took."""
    value, limit = int(found["value"]), int(found["end"])

    def was_taken(array: Array) -> bool:
        if found.re is _BAD_INDEX:
            at = tuple(int(each) for each in found["at"].split(",") if each)
            is_within = len(at) == array.ndim and all(map(operator.lt, at, array.shape))
            return is_within and bool(array[at] == value)
        if kept and (inputs := kept.named("input")):
            return np.array_equal(array.ravel(), inputs[-1].ravel())
        return np.array_equal(array, array.round()) and bool((array == value).any())

    arrays = (each for each in moment.batch.arrays.values() if each.ndim and each.size)
    arrays = (each for each in arrays if each.dtype.kind in "fiu")
    if len(holders := list(filter(was_taken, arrays))) != 1:
        return []
    rows = holders[0].reshape(len(holders[0]), -1)
    guilty = np.flatnonzero(((rows == value) | (rows >= limit)).any(axis=1)).tolist()
    return examples(moment, guilty, len(rows))


def _batch_sizes(program: Program, moment: Moment, step: int) -> tuple[int, int] | None:
    """Of this batch and of most before it, if none of those was of its size."""
    shape = next((list(each.shape) for each in moment.batch.arrays.values() if each.ndim), [0])
    enters = "(internal.is_iterator_read_op(op_type) OR op_type IN ('Placeholder', '_EagerConst'))"
    alike = f"{enters} AND step < {step} AND len(shape) > 0 AND shape[2:] = {shape[1:]}::BIGINT[]"
    sizes = Counter(
        rows
        for table in ("graph_tensors", "eager_tensors")
        for (rows,) in program.rows("shape[1]", table, alike)
    )
    return (shape[0], sizes.most_common(1)[0][0]) if sizes and shape[0] not in sizes else None


def _traced_sizes(program: Program) -> tuple[int, int] | None:
    """The same, if the error came as a function was traced anew for this batch."""
    noted = program.rows("value", "annotations", "kind = 'error' AND key = 'batch_rows'")
    sizes = noted[0][0].split() if noted else None
    return (int(sizes[0]), int(sizes[1])) if sizes else None
