"""Looks across the gaps that no edge spans: variables, pipelines, copies and nested calls."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.nonfinite_counts import BadOutputs
from tfdbg_sql.analysis.explain.seen import Seen
from tfdbg_sql.analysis.explain.sources import Input, Sources
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.op_traits import variables_written
from tfdbg_sql.model.variables import Access

_MAX_CANDIDATES = 200

Write = tuple[Seen, list[Input]]  # The op, and the values that it took.


class Gaps:
    def __init__(self, history: History, sources: Sources, outputs: BadOutputs) -> None:
        self._history = history
        self._sources = sources
        self._outputs = outputs
        self._flow = history.flow

    def last_write(self, read: Seen) -> Write | None:
        """Of the variable that this tensor was read from."""
        variable = self.variable_of(read)
        in_graphs = {a.op for a in self._accesses[variable] if a.access == "write"}
        writes = [self._graph_write(op, read) for op in in_graphs if isinstance(op, Op)]
        writes.append(self._eager_write(variable, read))
        found = [write for write in writes if write]
        return max(found, key=lambda w: (w[0].wall_time, w[0].op and w[0].op.op_id), default=None)

    def variable_of(self, access: Seen) -> int | None:
        row, eager = self._history.row_of(access), self._flow.eager
        found = self._accesses_of.get(access.op, [])
        position = found[0].argument if found else None
        if row is not None and position is not None and position < len(eager.inputs_of(row)):
            handle = int(eager.in_tf_ids[eager.inputs_of(row)[position]])
            if any(known.variable_id == handle for known in found):
                return handle
        return found[0].variable_id if found else None

    def creator_of(self, variable: int | None) -> Op | EagerOp | None:
        return next((a.op for a in self._accesses[variable] if a.access == "create"), None)

    def from_pipeline(self, taker: Seen, is_first: bool) -> Seen | None:
        """A non-finite element that a function of a tf.data pipeline gave out before."""
        wiring, history = self._flow.wiring, self._history
        own = taker.op.graph if isinstance(taker.op, Op) and taker.op.graph.role == "data" else None
        functions = [g for g in self._flow.graphs.by_id.values() if g.role == "data" and g.ops]
        filters = any("_filter_" in (graph.name or "") for graph in functions)
        for function in sorted(functions, key=lambda graph: -graph.began):
            if wiring.has_run(function) and (own is None or function.began < own.began):
                sites = history.among(self._result_sites(function))
                order = "" if is_first and not filters else "DESC"
                found = history.where(
                    f"{sites} AND has_nonfinite AND {history.earlier(taker)}", order
                )
                if found:
                    return found[0]
        return None

    def before_dataset(self, taker: Seen) -> list[tuple[Seen, bool]]:
        """Non-finite eager arrays that a dataset may hold, and whether one was seen to take each.

        Those come first. The others went to no op, and so perhaps through numpy.
        """
        eager, outputs = self._flow.eager, self._outputs
        executions = eager.executions
        is_dataset = np.array(["Dataset" in op.type for op in executions.ops], bool)
        made = is_dataset[executions.op_codes] & (executions.wall_times < taker.wall_time)
        is_input = np.isin(outputs.indices, eager.in_sources[made[eager.in_rows]])
        is_spare = outputs.is_left_over & ~outputs.is_scalar
        is_spare &= outputs.rows < np.flatnonzero(made).max(initial=0)
        found = [
            (self._history.output(index), which is is_input)
            for which in (is_input, is_spare)
            for index in outputs.indices[which][::-1][:_MAX_CANDIDATES].tolist()
        ]
        return [pair for pair in found if pair[0].op and not pair[0].op.is_gradient]

    def copied_from(self, consumer: Seen, tf_id: int) -> list[tuple[Seen, bool]]:
        """Recent non-finite eager tensors, newest first, and whether each went nowhere else.

        Eager tf.identity, or a trip through numpy, gives a tensor a new id and leaves no record.
        """
        eager, outputs, row = self._flow.eager, self._outputs, self._history.row_of(consumer) or 0
        codes = eager.executions.op_codes
        previous = np.flatnonzero(codes[:row] == codes[row])[-1:].sum()
        first, last = eager.out_rows[outputs.indices].searchsorted([previous, row])
        return [
            (self._history.output(int(outputs.indices[at])), bool(outputs.is_left_over[at]))
            for at in range(last - 1, max(first, last - _MAX_CANDIDATES) - 1, -1)
            if eager.out_tf_ids[outputs.indices[at]] < tf_id
        ]

    def earlier_in_call(self, consumer: Seen) -> list[Seen]:
        """The non-finite traces before a tensor in its call and step, oldest first."""
        history = self._history
        condition = f"has_nonfinite AND {history.earlier_in_call(consumer)}"
        if consumer.execution_id is None and consumer.step is not None:
            condition += f" AND step = {consumer.step}"
        return history.where(condition, "DESC", _MAX_CANDIDATES)[::-1]

    def leaves_its_graph(self, tensor: Seen) -> bool:
        """Whether a nested call may have passed it on: as a result, or as an argument."""
        if not isinstance(tensor.op, Op):
            return False
        graph, wiring = tensor.op.graph, self._flow.wiring
        if tensor.op in wiring.signature(graph).loose_ends:
            return bool(wiring.nested[graph]) or not wiring.signature(graph).results
        functions = (g for g in graph.with_outer_graphs() if g.role == "function")
        return any(tensor.site_id in self._result_sites(g) for g in functions)

    def _result_sites(self, graph: Graph) -> list[int]:
        return [
            site_id
            for result in self._flow.wiring.signature(graph).results
            for feed in self._flow.feeds.behind(result)
            if feed.source and feed.passes_values
            for site_id in self._history.sites_of(feed.source, feed.slot)
        ]

    @cached_property
    def _began(self) -> float:
        """When the first trace that was kept was written."""
        return next((first.wall_time for first in self._history.where("true")), np.inf)

    @cached_property
    def _accesses(self) -> dict[int | None, list[Access]]:
        found: dict[int | None, list[Access]] = defaultdict(list)
        for access in self._flow.accesses:
            found[access.variable_id].append(access)
        return found

    @cached_property
    def _accesses_of(self) -> dict[object, list[Access]]:
        found: dict[object, list[Access]] = defaultdict(list)
        for access in self._flow.accesses:
            found[access.op].append(access)
        return found

    def _graph_write(self, op: Op, read: Seen) -> Write | None:
        """A write has no trace, so the last trace of the ops before it stands for its moment."""
        history = self._history
        before = [other for other in op.graph.ops if other.op_id < op.op_id]
        sites = [site_id for other in before for site_id in history.sites_of(other, 0)]
        condition = f"{history.among(sites)} AND {history.earlier(read)}"
        if isinstance(read.op, Op) and read.op.graph is op.graph and read.op.op_id < op.op_id:
            # This time round, the write is still to come.
            condition += (
                f" AND (step, iteration) IS DISTINCT FROM ({read.step or 0}, {read.iteration or 0})"
            )
        for last in history.where(condition, "DESC"):
            after = last._replace(tensor_id=(last.tensor_id or 0) + 1)
            values = self._sources.resolve(self._flow.feeds.of(op), after)
            return last.for_op(op), values
        return None

    def _eager_write(self, variable: int | None, read: Seen) -> Write | None:
        """Or a call that wrote it without leaving any trace."""
        eager, executions = self._flow.eager, self._flow.eager.executions
        wiring, ops = self._flow.wiring, executions.ops
        writers = {a.call or a.op for a in self._accesses[variable] if a.access == "write"}
        is_traced = [op in wiring.callees and wiring.has_run(wiring.callees[op]) for op in ops]
        may_write = [op in writers or bool(op.called and op not in wiring.callees) for op in ops]
        rows = eager.in_rows[eager.in_tf_ids == (-1 if variable is None else variable)]
        codes = executions.op_codes[rows]
        has_traces = np.array(is_traced, bool)[codes] & (executions.wall_times[rows] > self._began)
        rows = rows[np.array(may_write, bool)[codes] & ~has_traces]
        for row in rows[executions.wall_times[rows] < read.wall_time][-1:].tolist():
            write = self._history.execution(row)
            positions = range(variables_written(write.type), len(eager.inputs_of(row)))
            if write.is_call:
                return write, []
            return write, [self._sources.eager_input(row, position) for position in positions]
        return None
