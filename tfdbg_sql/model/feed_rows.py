"""The rows of `feed_links`: for each op, how to find the tensors that it took when it ran."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.edges import BY_ORDER, BY_PIPELINE, RECORDED, Kind
from tfdbg_sql.model.feeds import Feed, Feeds, is_unordered
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.nth_calls import turn_of
from tfdbg_sql.store.rows import Row

_NO_SLOT = -1  # An execution itself, rather than one of its outputs.
_OF_FEEDS = ("position", "kind", "basis", "carries_values", "choice")
_OF_GRAPHS = (
    "lag",
    "is_unordered",
    "is_copy",
    "turn_op_id",
    "nth_turn",
    "turn_count",
    "argument",
    "argument_graph_id",
)

Purpose = Literal["tensor", "untraced call", "write", "check", "result", "fetch", "element"]


class _Anchor(NamedTuple):
    """The tensors that show when an op ran: its own, or for a write a neighbour's."""

    op: Op | EagerOp | None
    slot: int | None = None
    side: int = 0  # 1 if the op runs just after its anchor, and -1 if just before.


class FeedRows:
    def __init__(self, dataflow: Dataflow) -> None:
        self._dataflow = dataflow
        self._flow = dataflow.graph_flow
        self._feeds = Feeds(self._flow)
        self._traced = sorted(self._flow.traced, key=lambda output: (output[0].op_id, output[1]))
        self._first_slots, self._last_slots = dict(self._traced[::-1]), dict(self._traced)

    def __iter__(self) -> Iterator[Row]:
        flow, feeds = self._flow, self._feeds
        for op, slot in self._traced:
            yield from self._rows(op, "tensor", _Anchor(op, slot), feeds.of(op, slot))
        for graph in filter(flow.has_run, self._dataflow.graphs.by_id.values()):
            for index, op in enumerate(graph.ops):
                yield from self._untraced_rows(op, index)
            is_function = graph.role in ("function", "data")
            for result in flow.signature(graph).results if is_function else ():
                yield from self._rows(result, "result", _Anchor(None), feeds.of(result))
        for call, callee in flow.callees.items():
            for slot, result in enumerate(flow.signature(callee).results):
                found = [
                    _crossing(feed, "result", flow.basis_of(call)) for feed in feeds.of(result)
                ]
                yield from self._rows(result, "tensor", _Anchor(call, slot), found, call)
        for taker, slot, result in self._dataflow.elements:
            found = [_crossing(feed, "element", BY_PIPELINE) for feed in feeds.of(result)]
            yield from self._rows(result, "element", _Anchor(None, slot), found, taker)
        yield from self._eager_rows()

    def _untraced_rows(self, op: Op, index: int) -> Iterator[Row]:
        """Of an op that keeps or looks at a value, and may leave no trace."""
        if op.type in traits.WRITE and op not in self._first_slots:
            found = self._feeds.of(op)
            for anchor in self._anchors(op, index, found):
                yield from self._rows(op, "write", anchor, found)
        elif op.type in traits.CHECK:  # It has a trace only when it passes.
            yield from self._rows(op, "check", _Anchor(None), self._feeds.of(op))
        elif op.graph.role == "top" and op.type in ("Identity", "Exit", "Merge"):
            yield from self._rows(op, "fetch", _Anchor(None), self._feeds.of(op))

    def _anchors(self, write: Op, index: int, feeds: list[Feed]) -> list[_Anchor]:
        """A write runs next to the nearest traced op, unless a loop or a call lies between them."""
        slots, ops = self._last_slots, write.graph.ops
        values = [f.source for f in feeds if f.source and f.choice and f.carries_values]
        after_values = [_Anchor(op, slots[op], 1) for op in values[-1:]]
        if is_unordered(write.graph):
            return after_values
        before = next((at for at in range(index - 1, -1, -1) if ops[at] in slots), None)
        after_trace = [] if before is None else [_Anchor(ops[before], slots[ops[before]], 1)]
        if after_trace and not any(map(_follows_a_call, ops[(before or 0) + 1 : index + 1])):
            return after_trace
        if later := next((op for op in ops[index:] if op in slots), None):
            return [_Anchor(later, self._first_slots[later], -1)]
        calls = [call for call, callee in self._flow.callees.items() if callee is write.graph]
        return [_Anchor(call, _NO_SLOT) for call in calls] or after_trace or after_values

    def _rows(
        self,
        op: Op,
        purpose: Purpose,
        anchor: _Anchor,
        feeds: list[Feed],
        stands_for: Op | EagerOp | None = None,
    ) -> Iterator[Row]:
        taker = stands_for or op
        if handles := traits.variables_used(op.type):
            feeds = [Feed(0, None, kind="variable"), *(f for f in feeds if f.position >= handles)]
        operands: dict[Hashable, int] = {}
        for feed in feeds:
            source = feed.source
            argument = self._flow.argument(source) if source and not feed.choice else None
            if source and argument is not None:
                basis = self._flow.signature(source.graph).basis
                feed = _crossing(feed, "loop" if feed.kind == "loop" else "argument", basis)
            # An untraced op may combine several sources. All others are alternatives.
            key = (feed.position, source, feed.slot) if feed.via else feed.position
            row = _row(taker, purpose, anchor, operands.setdefault(key, len(operands)), feed)
            row |= {
                "lag": feed.back_edges,
                "is_unordered": is_unordered(op.graph),
                "is_copy": op.type == "Placeholder" and not feed.via,
                "turn_op_id": self._turn_start(op, feed),
            }
            row |= _turns(anchor, feed)
            if source and argument is not None:
                row |= {"argument": argument, "argument_graph_id": source.graph.graph_id}
            yield row

    def _turn_start(self, op: Op, feed: Feed) -> int | None:
        """The op whose trace parts the source's earlier turns from the one that is under way."""
        body = feed.source.graph if feed.source and feed.choice == "current" else op.graph
        start = self._flow.turn_starts.get(body)
        return start.op_id if start and (body is not op.graph or op.type == "Placeholder") else None

    def _eager_rows(self) -> Iterator[Row]:
        """An eager op takes the inputs of its execution. So may a call that left no traces."""
        eager = self._dataflow.eager
        ops = eager.executions.ops
        counts = np.zeros(len(ops), np.int64)
        np.maximum.at(counts, eager.executions.op_codes[eager.in_rows], eager.in_positions + 1)
        handles = defaultdict(set)
        for access in self._dataflow.accesses:
            handles[access.call_op or access.op].add(access.argument)
        for op, count in zip(ops, counts.tolist(), strict=True):
            purpose: Purpose = "untraced call" if op.called else "tensor"
            anchor = _Anchor(op)
            if op.type in traits.WRITE:
                purpose, anchor = "write", _Anchor(op, _NO_SLOT)
            if traits.variables_used(op.type):
                yield _row(op, purpose, anchor, -1, Feed(0, None, kind="variable"))
            for at in sorted(set(range(count)) - handles[op]):
                feed = Feed(at, None, carries_values=traits.carries_values(op.type, at))
                yield _row(op, purpose, anchor, -2 - at, feed) | {"argument": at}


def _row(op: Op | EagerOp, purpose: Purpose, anchor: _Anchor, operand: int, feed: Feed) -> Row:
    return {
        "op_id": op.op_id,
        "purpose": purpose,
        "anchor_op_id": anchor.op and anchor.op.op_id,
        "output_slot": anchor.slot,
        "side": anchor.side,
        "operand": operand,
        **{name: getattr(feed, name) for name in _OF_FEEDS},
        "source_op_id": feed.source and feed.source.op_id,
        "source_slot": feed.slot,
        "via_op_ids": [via.op_id for via in feed.via],
        "nth_call": 0,
        "call_count": 1,
        **dict.fromkeys(_OF_GRAPHS),
    }


def _turns(anchor: _Anchor, feed: Feed) -> Row:
    """Which traces of the source and of the anchor the path joins, across nested calls."""
    given = turn_of(feed.source, feed.entered) if feed.source and feed.choice else (0, 1)
    taken = turn_of(anchor.op, feed.left) if isinstance(anchor.op, Op) else (0, 1)
    row: Row = {} if given and taken else {"basis": BY_ORDER}
    row["nth_call"], row["call_count"] = given or (0, 1)
    if taken and taken[1] > 1:
        row["nth_turn"], row["turn_count"] = taken
    return row


def _crossing(feed: Feed, kind: Kind, basis: str) -> Feed:
    return feed._replace(kind=kind, basis=basis if feed.basis == RECORDED else feed.basis)


def _follows_a_call(op: Op) -> bool:
    """Whether it runs other graphs, or takes the result of a call that has no record."""
    return op.type in traits.CONTROL_FLOW or None in op.inputs
