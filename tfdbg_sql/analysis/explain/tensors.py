"""Reads single tensors of a run, however long the run is."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from tfdbg_sql.analysis.explain.health import BAD_SQL, Bad, Health
from tfdbg_sql.analysis.explain.program import Op, Program, Site
from tfdbg_sql.store.positions import file_id, file_of, set_of
from tfdbg_sql.store.sql_text import among

EXECUTIONS = "executions JOIN internal.execution_links USING (run_id, execution_id)"
_READ = f"wall_time, execution_id, step, iteration, {BAD_SQL}, {', '.join(Health._fields)}"


class Tensor(NamedTuple):
    """A trace, or an output of an execution. Without a `tensor_id`, an op that left neither."""

    tensor_id: int | None
    op: Op
    slot: int | None
    wall_time: float
    execution_id: int | None
    step: int | None
    iteration: int | None = None
    device_name: str | None = None
    bad: Bad = Bad.NONE
    health: Health = Health()
    site_id: int | None = None

    @property
    def type(self) -> str:
        return self.op.type

    @property
    def moment(self) -> tuple[float, float, bool, int]:
        """Orders tensors as they were made, also where the clock did not tick between them."""
        call = math.inf if self.execution_id is None else self.execution_id
        return self.wall_time, call, self.op.is_eager, self.tensor_id or 0

    def precedes(self, other: "Tensor") -> bool:
        """Whether the program makes it before another tensor.

        A loop, a branch or a call that uses a variable races with the traces around it. So between
        ops that do not repeat together, the order in which they were built counts.
        """
        one, two = self.op, other.op
        in_one_call = self.execution_id == other.execution_id and self.step == other.step
        in_one_function = one.root_graph_id == two.root_graph_id and one.graph_id != two.graph_id
        are_apart = one.loop_op_id is None or one.loop_op_id != two.loop_op_id
        is_repeated = any(t.iteration and not t.op.loop_op_id for t in (self, other))
        if in_one_call and in_one_function and are_apart and not is_repeated:
            return (one.is_eager, one.op_id or 0) < (two.is_eager, two.op_id or 0)
        return self.moment < other.moment

    def for_op(self, op: Op) -> "Tensor":
        """An op without a trace, that ran at about the same moment."""
        return self._replace(
            tensor_id=None, op=op, slot=0, bad=Bad.NONE, health=Health(), site_id=None
        )


def earlier_than(tensor: Tensor) -> str:
    """SQL that holds for the traces before a tensor."""
    is_no_later = f"wall_time <= '{tensor.wall_time!r}'::DOUBLE"
    if tensor.site_id is None:
        return is_no_later
    in_same_file = f"tensor_id BETWEEN {set_of(tensor.site_id)} AND {tensor.tensor_id} - 1"
    in_other_file = f"internal.set_of(tensor_id) <> {set_of(tensor.site_id)}"
    return f"({in_same_file} OR {is_no_later} AND {in_other_file})"


class Tensors:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._known: dict[int | None, Tensor] = {}

    def __getitem__(self, tensor_id: int) -> Tensor:
        if tensor_id not in self._known:
            self.load([tensor_id])
        return self._known[tensor_id]

    def load(self, ids: Iterable[int]) -> None:
        """Read many tensors at once, ahead of their use."""
        missing = {id_ for id_ in ids if id_ not in self._known}
        traces = {i for i in missing if file_of(i) == file_id(set_of(i), "graph_execution_traces")}
        if traces:
            self.traces(among("tensor_id", traces), limit=None)
        if outputs := missing - traces:
            columns = f"tensor_id, op_id, output_slot, device_name, {_READ}"
            rows = self._program.rows(columns, "eager_tensors", among("tensor_id", outputs))
            for id_, op_id, slot, device, *row in rows:
                self._add(id_, Site(self._program.ops[op_id], slot, device), None, row)

    def traces(self, condition: str, order: str = "", limit: int | None = 1) -> list[Tensor]:
        """The first traces that meet a condition; with `DESC`, the last. With no limit, all."""
        by = f"wall_time {order}, tensor_id {order} LIMIT {limit}" if limit else ""
        rows = self._program.rows(f"tensor_id, site_id, {_READ}", "traces", condition, by)
        return [self._add(id_, self._program.sites[site], site, row) for id_, site, *row in rows]

    def execution(self, execution_id: int) -> Tensor:
        """An execution itself, rather than one of its outputs."""
        call = f"execution_id = {execution_id}"
        [(op_id, time, step)] = self._program.rows("op_id, wall_time, step", EXECUTIONS, call)
        return Tensor(None, self._program.ops[op_id], 0, time, execution_id, step)

    def _add(self, tensor_id: int, site: Site, site_id: int | None, row: list[Any]) -> Tensor:
        time, call, step, iteration, kinds, *health = row
        when, held = (time, call, step, iteration), (Bad(kinds), Health(*health))
        tensor = Tensor(tensor_id, site.op, site.slot, *when, site.device_name, *held, site_id)
        self._known[tensor_id] = tensor
        return tensor
