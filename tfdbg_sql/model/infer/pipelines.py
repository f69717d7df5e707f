"""Joins the functions of a tf.data pipeline to each other, and to the ops that read from it."""

from collections.abc import Iterator

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.flow import EagerFlow, distinct_rows
from tfdbg_sql.model.graph_flow import GraphFlow
from tfdbg_sql.model.graphs import Graph, Graphs, Op

Element = tuple[Op | EagerOp, int, Op]  # This output of this op holds that result of a function.


class Pipelines:
    def __init__(self, graphs: Graphs, flow: GraphFlow, eager: EagerFlow) -> None:
        self._functions = [g for g in graphs.by_id.values() if g.role == "data" and flow.has_run(g)]
        self._flow = flow
        self._eager = eager
        self._op_at = eager.executions.op_at

    def elements(self) -> Iterator[Element]:
        if not self._functions:
            return
        for row in distinct_rows(self._eager.executions.op_codes).tolist():
            op = self._op_at(row)
            if op.type in traits.MAP and (function := self._function_of(row)):
                takers = self._flow.signature(function).inputs
                for taker, result in zip(takers, self._results(self._source(row)), strict=False):
                    yield taker, 0, result
            elif op.type in traits.ITERATOR_READ:
                reader = self._source(row) if op.type == "OptionalGetValue" else row
                yield from self._read_by(op, reader, 0)
            elif callee := self._flow.callees.get(op):
                for read in (op for op in callee.ops if op.type in traits.ITERATOR_READ):
                    for handle, _ in filter(None, read.inputs[:1]):
                        yield from self._read_by(read, row, self._flow.argument(handle))

    def _read_by(
        self, op: Op | EagerOp, row: int | None, position: int | None
    ) -> Iterator[Element]:
        """`op` reads from the iterator that is this input of this execution."""
        eager = self._eager
        if row is None or position is None or position >= len(eager.inputs_of(row)):
            return
        uses = eager.in_tf_ids == eager.in_tf_ids[eager.inputs_of(row)[position]]
        for use in eager.in_rows[np.flatnonzero(uses)[:2]].tolist():
            if self._op_at(use).type == "MakeIterator":
                results = self._results(self._source(use))
                yield from ((op, slot, result) for slot, result in enumerate(results))

    def _results(self, row: int | None) -> list[Op]:
        """Of the last function that the elements of this execution's dataset passed through."""
        while row is not None:
            op_type = self._op_at(row).type
            if op_type in traits.MAP:
                function = self._function_of(row)
                return self._flow.signature(function).results if function else []
            if op_type not in traits.PART_KEEPING:
                break
            row = self._source(row)
        return []

    def _source(self, row: int) -> int | None:
        """The execution that made this one's first input."""
        inputs = self._eager.inputs_of(row)
        source = int(self._eager.in_sources[inputs[0]]) if inputs else -1
        return int(self._eager.out_rows[source]) if source >= 0 else None

    def _function_of(self, row: int) -> Graph | None:
        """A map's function is traced between the execution before it and its own."""
        times = self._eager.executions.wall_times
        built = [g for g in self._functions if g.ops and g.ops[0].wall_time <= times[row]]
        last = max(built, key=lambda graph: graph.began, default=None)
        source = self._source(row)
        is_new = last and (source is None or last.ops[0].wall_time >= times[source])
        return last if is_new else None
