"""The dataflow of a run at the level of ops, and its rows. Queries resolve it to tensors."""

from collections.abc import Iterator

import numpy as np

from tfdbg_sql.model.eager_flow import EagerFlow, distinct_rows
from tfdbg_sql.model.edges import BY_PIPELINE, BY_POSITION, RECORDED, Kind, Output
from tfdbg_sql.model.feeds import Feed, Feeds
from tfdbg_sql.model.graphs import Graphs
from tfdbg_sql.model.infer.pipelines import Pipelines
from tfdbg_sql.model.infer.wiring import Wiring
from tfdbg_sql.model.op_rows import Row
from tfdbg_sql.model.op_traits import READS, variables_written
from tfdbg_sql.model.variables import accesses

_EDGE = ("op_id", "position", "output_slot", "source_op_id", "source_slot", "kind", "basis")


class Dataflow:
    def __init__(self, graphs: Graphs, eager: EagerFlow, traced: set[Output]) -> None:
        self.graphs = graphs
        self.eager = eager
        self.wiring = Wiring(graphs, traced, [op for op in eager.executions.ops if op.called])
        self.feeds = Feeds(self.wiring)
        self.accesses = accesses(graphs.ops, self.wiring, eager)
        self._elements = list(Pipelines(list(graphs.by_id.values()), self.wiring, eager).elements())

    def tables(self) -> dict[str, list[Row]]:
        edges = dict.fromkeys([*self._graph_edges(), *self._eager_edges()])
        return {
            "edge_links": [dict(zip(_EDGE, edge, strict=True)) for edge in edges],
            "feed_links": list(self._feed_rows()),
            "variable_links": [
                {
                    "variable_id": found.variable_id,
                    "op_id": found.op.op_id,
                    "access": found.access,
                    "call_op_id": found.call.op_id if found.call else None,
                    "argument": found.argument,
                }
                for found in self.accesses
            ],
        }

    def _graph_edges(self) -> Iterator[tuple[object, ...]]:
        wiring = self.wiring
        for op in self.graphs.ops:
            for position, wire in enumerate(wiring.inputs(op)):
                if wire:
                    yield op.op_id, position, None, wire.source.op_id, *wire[1:4]
        for (op, slot), wires in wiring.crossings.items():
            for wire in wires:
                if wire.kind != "input":
                    yield op.op_id, None, slot, wire.source.op_id, *wire[1:4]
        for call, callee in wiring.callees.items():
            for slot, result in enumerate(wiring.signature(callee).results):
                yield call.op_id, None, slot, result.op_id, 0, "result", BY_POSITION
        for taker, slot, result in self._elements:
            yield taker.op_id, None, slot, result.op_id, 0, "element", BY_PIPELINE

    def _eager_edges(self) -> Iterator[tuple[object, ...]]:
        eager = self.eager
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
            op, output = ops[code], (ops[source].op_id, slot)
            yield op.op_id, position, None, *output, "input", RECORDED
            if callee := self.wiring.callees.get(op):
                for taker in self.wiring.signature(callee).inputs[position : position + 1]:
                    yield taker.op_id, None, 0, *output, "argument", BY_POSITION

    def _feed_rows(self) -> Iterator[Row]:
        wiring, feeds = self.wiring, self.feeds
        for op, slot in sorted(wiring.traced, key=lambda output: (output[0].op_id, output[1])):
            found = feeds.of(op, slot)
            if wiring.argument(op) is not None:
                found = [*found, Feed(0, op)]
            if op.type in READS:
                found = [feed for feed in found if feed.position > 0]
            yield from self._rows(op.op_id, slot, found)
        for op in self.graphs.ops:
            written = variables_written(op.type)
            if written and (op, 0) not in wiring.traced and wiring.has_run(op.graph):
                values = [feed for feed in feeds.of(op) if feed.position >= written]
                yield from self._rows(op.op_id, None, values)
        for call, callee in wiring.callees.items():
            for slot, result in enumerate(wiring.signature(callee).results):
                found = [_crossing(feed, "result", BY_POSITION) for feed in feeds.behind(result)]
                yield from self._rows(call.op_id, slot, found)
        for taker, slot, result in self._elements:
            found = [_crossing(feed, "element", BY_PIPELINE) for feed in feeds.behind(result)]
            yield from self._rows(taker.op_id, slot, found)

    def _rows(self, op_id: int, slot: int | None, feeds: list[Feed]) -> Iterator[Row]:
        unsure = {feed.position for feed in feeds if feed.skips_a_turn}
        for feed in feeds:
            if feed.source is None or feed.position in unsure:
                continue
            is_traced = (feed.source, feed.slot) in self.wiring.traced
            is_itself = feed.source.op_id == op_id and feed.kind == "input"
            argument = self.wiring.argument(feed.source) if is_itself or not is_traced else None
            if argument is not None:
                feed = _crossing(feed, "loop" if feed.kind == "loop" else "argument", BY_POSITION)
            if is_traced or argument is not None:
                yield {
                    "op_id": op_id,
                    "output_slot": slot,
                    "position": feed.position,
                    "source_op_id": feed.source.op_id if feed.source else None,
                    "source_slot": feed.slot,
                    "argument": argument,
                    "choice": feed.choice,
                    "nth_call": feed.call[0],
                    "call_count": feed.call[1],
                    "kind": feed.kind,
                    "basis": feed.basis,
                }


def _crossing(feed: Feed, kind: Kind, basis: str) -> Feed:
    return feed._replace(kind=kind, basis=basis if feed.basis == RECORDED else feed.basis)
