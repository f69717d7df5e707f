"""Earlier non-finite tensors that may lie across a gap which no edge spans.

A hop that is chosen among these is stored in `bridge_links`, so that lineage shows it too.
"""

from bisect import bisect_left
from functools import cached_property

from tfdbg_sql.analysis.explain.nonfinite_counts import BadOutput
from tfdbg_sql.analysis.explain.program import Program
from tfdbg_sql.analysis.explain.tensors import EXECUTIONS, Tensor, Tensors, earlier_than
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.store.sql_text import among, literal

_MAX_CANDIDATES = 200


class Gaps:
    def __init__(self, program: Program, tensors: Tensors, outputs: list[BadOutput]) -> None:
        self._program = program
        self._tensors = tensors
        self._outputs = outputs

    def from_pipeline(self, taker: Tensor, is_first: bool) -> Tensor | None:
        """A non-finite element that a function of a tf.data pipeline gave out before."""
        results = [op for op in self._program.results if op.role == "data"]
        may_drop = any("_filter_" in (op.function_name or "") for op in results)
        if taker.op.role == "data":
            results = [op for op in results if (op.op_id or 0) < (taker.op.op_id or 0)]
        for graph_id in dict.fromkeys(op.graph_id for op in reversed(results)):
            sites = [
                site
                for op in results
                if op.graph_id == graph_id
                for site in self._program.results[op]
            ]
            condition = f"{among('site_id', sites)} AND has_nonfinite AND {earlier_than(taker)}"
            for found in self._tensors.traces(condition, "DESC" * (may_drop or not is_first)):
                return found
        return None

    def before_dataset(self, taker: Tensor) -> list[tuple[Tensor, bool]]:
        """Non-finite eager arrays that a dataset may hold, and whether one was seen to take each.

        Those come first. The others went to no op, and so perhaps through numpy.
        """
        if not self._outputs:
            return []
        before = f"internal.is_dataset_op(op_type) AND wall_time <= {literal(taker.wall_time)}"
        [(last,)] = self._program.rows("coalesce(max(execution_id), 0)", "executions", before)
        earlier = [output for output in reversed(self._outputs) if output.execution_id < last]
        taken = [o for o in earlier if o.dataset_id is not None and o.dataset_id <= last]
        spare = [o for o in earlier if o.is_left_over and not o.is_scalar]
        found = [(t, which is taken) for which in (taken, spare) for t in self._read(which)]
        return [pair for pair in found if not pair[0].op.is_gradient]

    def copied_from(self, taker: Tensor, tf_id: int) -> list[Tensor]:
        """The non-finite eager tensors that went to no op since the taker last ran, newest first.

        Eager tf.identity, or a trip through numpy, gives a tensor a new id and leaves no record.
        """
        end = taker.execution_id or 0
        last = bisect_left(self._outputs, end, key=lambda output: output.execution_id)
        recent = self._outputs[max(last - _MAX_CANDIDATES, 0) : last][::-1]
        recent = [o for o in recent if o.is_left_over and (o.tf_tensor_id or -1) < tf_id]
        if not recent:
            return []
        same_op = f"op_id = {self._tensors.execution(end).op.op_id} AND execution_id < {end}"
        [(since,)] = self._program.rows("max(execution_id)", "execution_links", same_op)
        return self._read([output for output in recent if output.execution_id >= (since or 0)])

    def earlier_in_call(self, taker: Tensor) -> list[Tensor]:
        """The non-finite traces that precede a tensor in its call and step, oldest first."""
        call = f"has_nonfinite AND execution_id IS NOT DISTINCT FROM {literal(taker.execution_id)}"
        if taker.execution_id is None and taker.step is not None:
            call += f" AND step = {taker.step}"
        before = self._tensors.traces(f"{call} AND {earlier_than(taker)}", "DESC", _MAX_CANDIDATES)
        after = self._tensors.traces(f"{call} AND NOT {earlier_than(taker)}", "", _MAX_CANDIDATES)
        return [other for other in before[::-1] + after if other.precedes(taker)]

    def leaves_its_graph(self, tensor: Tensor) -> bool:
        """Whether a nested call may have passed it on: as a result, or as an argument."""
        op = tensor.op
        if op.op_id is not None and not self._program.takers[op.op_id]:
            # Under a Session, the results of a loop or a branch are not marked either.
            return (
                op.graph_id in self._program.nested_graphs
                or self._program.roles[op.root_graph_id] == "top"
            )
        return tensor.site_id in self._result_sites

    def arguments(self, taker: Tensor) -> list[Tensor]:
        """The non-finite tensors given to the outermost call, which may have passed them on."""
        if taker.execution_id is None or not self._outputs:
            return []
        call = f"execution_id = {taker.execution_id}"
        [(given,)] = self._program.rows("input_tensor_ids", "executions", call)
        return self._read([output for output in self._outputs if output.tf_tensor_id in given])

    def untraced_writer(self, variable: int, write: Tensor | None, read: Tensor) -> Tensor | None:
        """The last untraced call between a write and a read that may have written too."""
        program = self._program
        writers = {a.call_op_id for a in program.accesses_of(variable, "write") if a.call_op_id}
        calls = writers | self._unknown_calls
        since = f"wall_time >= {literal(write.wall_time)}" if write else "true"
        [(last,)] = program.rows(
            "max(execution_id)",
            EXECUTIONS,
            f"{among('op_id', calls)} AND list_contains(input_tensor_ids, {variable}) AND {since} "
            f"AND wall_time <= {literal(read.wall_time)}",
        )
        if (
            last is None
            or last == read.execution_id
            or (write and last <= (write.execution_id or 0))
        ):
            return None
        is_traced = program.rows("1", "traces", f"execution_id = {last} LIMIT 1")
        return None if is_traced else self._tensors.execution(last)

    def other_takers(self, argument: int | None, taker: Tensor) -> list[Tensor]:
        """The tensors of the same call whose ops take the same argument, and hide nothing of it."""
        others = [op for op in self._program.takers[argument] if op != taker.op]
        sites = self._program.sites_of(
            (op.op_id, 0) for op in others if op.type in traits.REVEALING
        )
        if not sites or taker.execution_id is None:
            return []
        in_call = f"{among('site_id', sites)} AND execution_id = {taker.execution_id}"
        return self._tensors.traces(in_call, limit=len(sites))

    def _read(self, outputs: list[BadOutput]) -> list[Tensor]:
        ids = [output.tensor_id for output in outputs[:_MAX_CANDIDATES]]
        self._tensors.load(ids)
        return [self._tensors[tensor_id] for tensor_id in ids]

    @cached_property
    def _result_sites(self) -> set[int]:
        return {
            site
            for op, sites in self._program.results.items()
            if op.role != "data"
            for site in sites
        }

    @cached_property
    def _unknown_calls(self) -> set[int]:
        known = {row[0] for row in self._program.rows("op_id", "call_links", "kind = 'python'")}
        return {op_id for op_id, op in self._program.ops.items() if op.is_call} - known
