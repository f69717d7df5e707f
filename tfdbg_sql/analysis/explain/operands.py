"""The tensors that an op took, this time that it ran: the edges that lineage shows too."""

import math
from collections import defaultdict
from functools import cached_property
from typing import Literal, NamedTuple

from tfdbg_sql.analysis.explain.coverage import Coverage
from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.tensors import Tensor, Tensors
from tfdbg_sql.model.edges import BY_ORDER
from tfdbg_sql.store.sql_text import literal

# Why the dump does not show an input.
Gap = Literal[
    "argument",  # Of a function called from Python; no recorded op made it.
    "python",  # The same, of an eager op.
    "nested",  # It crosses a call within a graph, which has no record.
    "missing",  # The record of its op is not in the dump.
    "dropped",  # Its op has traces, but this one is not in the dump.
]

_TENSORS_EACH_WAY = 500  # How far around a tensor the first window reaches.


class Input(NamedTuple):
    position: int
    tensor: Tensor | None
    gap: Gap | None = None
    op: Op | None = None  # Where the records end, such as the argument's Placeholder.
    via: tuple[Op, ...] = ()  # Untraced ops between the tensor and its taker.
    is_guess: bool = False
    tf_id: int | None = None  # Of an eager tensor that no recorded op made.


class Write(NamedTuple):
    tensor: Tensor  # The op at that moment.
    inputs: list[Input]


class _Operand(NamedTuple):
    """A row of queries/model/_operands.sql."""

    op_id: int
    tensor_id: int | None
    anchor_id: int | None
    execution_id: int | None
    position: int
    source_tensor_id: int | None
    source_op_id: int | None
    purpose: str
    basis: str
    choice: str | None
    via_op_ids: list[int]
    is_argument: bool
    tf_tensor_id: int | None


class Operands:
    """Resolves edges for a window of time at once, since a whole run may have millions."""

    def __init__(self, program: Program, tensors: Tensors, coverage: Coverage) -> None:
        self._program = program
        self._tensors = tensors
        self._windows: list[_Window] = []
        self._span = coverage.seconds_for(_TENSORS_EACH_WAY)

    def of(self, tensor: Tensor) -> list[Input]:
        """The inputs of a non-finite tensor whose values can reach it."""
        if tensor.op.op_id is None:
            return [Input(0, None, "missing")]
        rows = self._around(tensor).by_tensor.get(tensor.tensor_id, [])
        untraced = [row for row in rows if row.purpose == "untraced call"]
        if tensor.op.is_call and not rows:
            return [Input(0, None, "missing")]
        return [self._input(row) for row in untraced or rows]

    def writes(self, op: Op, near: Tensor) -> list[Write]:
        """The times that an op wrote a variable, from about when a tensor was made."""
        found = self._around(near).by_write[op.op_id]
        self._tensors.load(anchor for anchor, _ in found if anchor is not None)
        writes = (self._write(op, *key, rows) for key, rows in found.items())
        return sorted(writes, key=lambda write: write.tensor.moment)

    def last_write(self, read: Tensor) -> tuple[int | None, Write | None]:
        """The variable that a tensor was read from, and the last write to it before that."""
        window = self._around(read)
        variable, last = window.recent_writes.get(read.tensor_id, (None, None))
        if last is None:
            variable, last = window.all_writes.get(read.tensor_id, (None, None))
        if last is None:
            return variable, None
        op, key = self._program.ops[last["op_id"]], (last["anchor_id"], last["execution_id"])
        tensor = self._write(op, *key, []).tensor
        return variable, self._write(op, *key, self._around(tensor).by_write[op.op_id][key])

    def writes_in_call(self, variable: int | None, read: Tensor) -> list[Write]:
        """The writes to a variable in the call of a read, by earlier ops of other graphs."""
        ops = self._program.ops
        writers = {a.op_id for a in self._program.accesses_of(variable, "write")}
        return [
            write
            for op_id in sorted(writers)
            if op_id < (read.op.op_id or 0) and ops[op_id].graph_id not in (None, read.op.graph_id)
            for write in self.writes(ops[op_id], read)
            if write.tensor.execution_id == read.execution_id
        ]

    def elements(self, batch: Tensor) -> list[Tensor]:
        """The results of a tf.data function that a tensor holds, going by their order."""
        rows = self._program.sql(
            f"SELECT source_tensor_id FROM internal.element_edges({self._program.run_id}) "
            f"WHERE tensor_id = {batch.tensor_id} ORDER BY 1"
        )
        self._tensors.load(tensor_id for (tensor_id,) in rows)
        return [self._tensors[tensor_id] for (tensor_id,) in rows]

    def _write(self, op: Op, anchor: int | None, call: int | None, rows: list[_Operand]) -> Write:
        near = self._tensors.execution(call or 0) if anchor is None else self._tensors[anchor]
        return Write(near.for_op(op), [self._input(row) for row in rows])

    def _input(self, row: _Operand) -> Input:
        ops = self._program.ops
        source = None if row.source_op_id is None else ops[row.source_op_id]
        via = tuple(ops[op_id] for op_id in row.via_op_ids)
        found = Input(row.position, None, None, source, via, row.basis == BY_ORDER)
        if row.source_tensor_id is not None:
            return found._replace(tensor=self._tensors[row.source_tensor_id])
        if row.is_argument:
            return found._replace(gap="argument" if source else "python", tf_id=row.tf_tensor_id)
        if row.choice is None:
            is_nested = source is not None and source.type == "Placeholder"
            return found._replace(gap="nested" if is_nested else "missing")
        # Behind an untraced op it may not have run at all, like the items of an empty list.
        return found if via or row.choice in ("all", "mirrored") else found._replace(gap="dropped")

    def _around(self, tensor: Tensor) -> "_Window":
        time = tensor.wall_time
        for window in self._windows:
            if window.first <= time <= window.last:
                return window
        # Each is twice as wide as the one before, so that a long trail needs only a few.
        span = self._span * 2 ** min(len(self._windows), 8)
        self._windows.append(_Window(self._program, self._tensors, time - span, time + span))
        return self._windows[-1]


_WriteKey = tuple[int | None, int | None]  # Its anchor and its execution.
_LastWrites = dict[int | None, tuple[int, dict[str, int] | None]]


class _Window:
    """The operands of the non-finite tensors, and of the writes, between two wall times."""

    def __init__(self, program: Program, tensors: Tensors, first: float, last: float) -> None:
        if math.isfinite(last - first):  # A call that reaches into it must be seen whole.
            [(first, last)] = program.sql(
                f"FROM internal.whole_passes({program.run_id}, {literal(first)}, {literal(last)})"
            )
        self.first, self.last = first, last
        self._program = program
        self._within = f"wall_time BETWEEN {literal(first)} AND {literal(last)}"
        rows = program.sql(
            f"SELECT {', '.join(_Operand._fields)} FROM internal.operands({program.run_id}, "
            f"{literal(self.first)}, {literal(self.last)}, 'nonfinite') WHERE {self._within} "
            "AND carries_values AND kind <> 'variable' ORDER BY position, source_tensor_id, operand"
        )
        self.by_tensor: dict[int | None, list[_Operand]] = defaultdict(list)
        self.by_write: dict[int | None, dict[_WriteKey, list[_Operand]]] = defaultdict(
            lambda: defaultdict(list)
        )
        operands = list(map(_Operand._make, rows))
        for row in operands:
            self.by_tensor[row.tensor_id].append(row)
            if row.tensor_id is None:
                self.by_write[row.op_id][row.anchor_id, row.execution_id].append(row)
        tensors.load(row.source_tensor_id for row in operands if row.source_tensor_id is not None)

    @cached_property
    def recent_writes(self) -> _LastWrites:
        return self._last_writes(self.first)

    @cached_property
    def all_writes(self) -> _LastWrites:
        return self.recent_writes if self.first == -math.inf else self._last_writes(-math.inf)

    def _last_writes(self, since: float) -> _LastWrites:
        rows = self._program.sql(
            f"SELECT tensor_id, variable_id, write FROM internal.last_writes({self._program.run_id}"
            f", {literal(since)}, {literal(self.last)}) WHERE {self._within} ORDER BY ALL"
        )
        return {tensor_id: (variable, write) for tensor_id, variable, write in rows}
