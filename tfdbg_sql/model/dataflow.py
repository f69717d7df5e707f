"""The edges, calls and variable accesses of a run, at the level of ops."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.flow import EagerFlow, distinct_rows
from tfdbg_sql.model.edges import BY_PIPELINE, RECORDED, Kind, Output
from tfdbg_sql.model.graph_flow import GraphFlow
from tfdbg_sql.model.graphs import Graphs, Op
from tfdbg_sql.model.infer.pipelines import Pipelines
from tfdbg_sql.model.variables import accesses


class OpEdge(NamedTuple):
    """An edge with both its ends. It goes into an input, or else straight to an output."""

    op: Op | EagerOp
    position: int | None
    output_slot: int | None
    source_op: Op | EagerOp
    source_slot: int
    kind: Kind
    basis: str


class Dataflow:
    """`traced` are the outputs that have traces."""

    def __init__(self, graphs: Graphs, eager: EagerFlow, traced: set[Output]) -> None:
        self.graphs = graphs
        self.eager = eager
        calls = [op for op in eager.executions.ops if op.called]
        self.graph_flow = GraphFlow(graphs, traced, calls)
        self.accesses = accesses(graphs.ops, self.graph_flow, eager)
        self.elements = list(Pipelines(graphs, self.graph_flow, eager).elements())

    @cached_property
    def edges(self) -> list[OpEdge]:
        return list(dict.fromkeys([*self._graph_edges(), *self._eager_edges()]))

    def _graph_edges(self) -> Iterator[OpEdge]:
        flow = self.graph_flow
        for op in self.graphs.ops:
            for position, edge in enumerate(flow.inputs(op)):
                if edge:
                    yield OpEdge(op, position, None, *edge[:4])
        for (op, slot), edges in flow.crossings.items():
            yield from (OpEdge(op, None, slot, *edge[:4]) for edge in edges if edge.kind != "input")
        for call, callee in flow.callees.items():
            for slot, result in enumerate(flow.signature(callee).results):
                yield OpEdge(call, None, slot, result, 0, "result", flow.basis_of(call))
        for taker, slot, result in self.elements:
            yield OpEdge(taker, None, slot, result, 0, "element", BY_PIPELINE)

    def _eager_edges(self) -> Iterator[OpEdge]:
        eager, flow = self.eager, self.graph_flow
        ops, codes = eager.executions.ops, eager.executions.op_codes
        made = np.flatnonzero(eager.in_sources >= 0)
        sources = eager.in_sources[made]
        columns = (
            codes[eager.in_rows[made]],
            eager.in_positions[made],
            codes[eager.out_rows[sources]],
            eager.out_slots[sources],
        )
        rows = distinct_rows(*columns)
        for code, position, source, slot in zip(*(c[rows].tolist() for c in columns), strict=True):
            yield OpEdge(ops[code], position, None, ops[source], slot, "input", RECORDED)
            callee = flow.callees.get(ops[code])
            if taker := callee and flow.signature(callee).takers.get(position):
                basis = flow.basis_of(ops[code])
                yield OpEdge(taker, None, 0, ops[source], slot, "argument", basis)
