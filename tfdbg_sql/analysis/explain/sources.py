"""The tensors that an op took, this time that it ran."""

from itertools import groupby
from typing import Literal, NamedTuple

from tfdbg_sql.analysis.explain.history import History
from tfdbg_sql.analysis.explain.seen import Seen
from tfdbg_sql.model.edges import BY_ORDER
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.feeds import Feed
from tfdbg_sql.model.graphs import Op
from tfdbg_sql.model.op_traits import READS, passes_values

# Why the dump does not show an input.
Gap = Literal[
    "argument",  # Of a function called from Python; no recorded op made it.
    "python",  # The same, of an eager op.
    "nested",  # It crosses a call within a graph, which has no record.
    "missing",  # Its trace, or the record of its op, is not in the dump.
]


class Input(NamedTuple):
    position: int
    tensor: Seen | None
    gap: Gap | None = None
    op: Op | None = None  # Where the records end, such as the argument's Placeholder.
    via: tuple[Op, ...] = ()  # Untraced ops between the tensor and its consumer.
    is_guess: bool = False
    tf_id: int | None = None  # Of an eager tensor that no recorded op made.


class Sources:
    def __init__(self, history: History) -> None:
        self._history = history
        self._flow = history.flow

    def of(self, tensor: Seen) -> list[Input]:
        """Only inputs whose values can reach the output. A variable that is read is not one."""
        op, wiring = tensor.op, self._flow.wiring
        if op is None:
            return [Input(0, None, "missing")]
        if op.type in READS:
            return []
        if isinstance(op, EagerOp):
            return self._of_execution(tensor, op)
        if wiring.argument(op) is not None and self._is_called_from_python(op, tensor):
            return [self._argument(0, op, tensor)]
        if op.type == "Placeholder" and (op, 0) not in wiring.crossings:
            return [] if op.graph.role in ("top", "data") else [Input(0, None, "nested", op)]
        return self.resolve(self._flow.feeds.of(op, tensor.slot), tensor)

    def resolve(self, feeds: list[Feed], consumer: Seen) -> list[Input]:
        found = []
        passing = (feed for feed in feeds if feed.passes_values)
        for _, same_input in groupby(passing, lambda feed: feed.position):
            alternatives = []
            for feed in same_input:
                if feed.choice in ("latest", "outer"):
                    alternatives.append(feed)
                else:
                    found.append(self._latest_of([feed], consumer))
            if alternatives:
                found.append(self._latest_of(alternatives, consumer))
        return found

    def eager_input(self, row: int, position: int) -> Input:
        eager = self._flow.eager
        inputs = eager.inputs_of(row)
        if position >= len(inputs):
            return Input(position, None, "missing")
        source = int(eager.in_sources[inputs[position]])
        if source < 0:
            return Input(position, None, "python", tf_id=int(eager.in_tf_ids[inputs[position]]))
        tensor = self._history.output(source)
        if tensor.health.has_nonfinite is None:  # Its summary may stand apart, without a slot.
            siblings = map(self._history.output, eager.outputs_of(int(eager.out_rows[source])))
            tensor = next((other for other in siblings if other.slot < 0 and other.bad), tensor)
        return Input(position, tensor)

    def _of_execution(self, tensor: Seen, op: EagerOp) -> list[Input]:
        row, wiring = self._history.row_of(tensor) or 0, self._flow.wiring
        if tensor.is_call and self._history.where(f"execution_id = {tensor.execution_id}"):
            results = wiring.signature(wiring.callees[op]).results if op in wiring.callees else []
            if not 0 <= tensor.slot < len(results):
                return [Input(0, None, "missing")]
            return self.resolve(self._flow.feeds.behind(results[tensor.slot]), tensor)
        positions = range(len(self._flow.eager.inputs_of(row)))
        return [self.eager_input(row, at) for at in positions if passes_values(op.type, at)]

    def _is_called_from_python(self, placeholder: Op, tensor: Seen) -> bool:
        row = self._history.row_of(tensor)
        if row is None:
            return placeholder.graph.root is placeholder.graph
        call = self._history.execution(row).op
        callee = self._flow.wiring.callees.get(call) if isinstance(call, EagerOp) else None
        return callee is placeholder.graph or callee is None

    def _argument(self, position: int, placeholder: Op, consumer: Seen) -> Input:
        row, argument = self._history.row_of(consumer), self._flow.wiring.argument(placeholder)
        if row is None or argument is None:
            return Input(position, None, "argument", placeholder)
        given = self.eager_input(row, argument)
        gap: Gap | None = None if given.tensor else "argument"
        return given._replace(position=position, gap=gap, op=placeholder)

    def _latest_of(self, feeds: list[Feed], consumer: Seen) -> Input:
        history = self._history
        by_site = {
            site_id: feed
            for feed in feeds
            if feed.source
            for site_id in history.sites_of(feed.source, feed.slot)
        }
        if by_site and (tensor := self._instance(by_site, consumer)):
            feed = by_site[tensor.site_id or 0]
            return Input(feed.position, tensor, via=feed.via, is_guess=feed.basis == BY_ORDER)
        feed = next((feed for feed in feeds if feed not in by_site.values()), feeds[0])
        source = feed.source
        if source and source.type == "Placeholder" and feed not in by_site.values():
            wiring = self._flow.wiring
            if wiring.argument(source) is None or not self._is_called_from_python(source, consumer):
                return Input(feed.position, None, "nested", source, feed.via)
            found = self._argument(feed.position, source, consumer)
            return found._replace(via=feed.via, is_guess=feed.basis == BY_ORDER)
        if by_site and feed.choice in ("each", "all"):
            return Input(feed.position, None)  # Such as the items of a list that stayed empty.
        return Input(feed.position, None, "missing", source, feed.via)

    def _instance(self, by_site: dict[int, Feed], consumer: Seen) -> Seen | None:
        history, feed = self._history, next(iter(by_site.values()))
        sites = history.among(by_site)
        graph = consumer.op.graph if isinstance(consumer.op, Op) else None
        if graph and graph.role == "data" and feed.source and feed.source.graph is graph:
            # tf.data writes traces in any order, and works on several elements at once.
            found = history.where(f"{sites} AND step = {consumer.step or 0}")
        elif feed.choice == "all":
            found = history.where(
                f"{sites} AND has_nonfinite AND {self._same_step(consumer)}"
            ) or history.latest(by_site, consumer)
        else:
            found = self._inner(by_site, consumer)
            is_mismatch = consumer.type == "Placeholder" and found and consumer.bad != found[0].bad
            if is_mismatch or not found:
                found = self._outer(by_site, consumer) or found
        return found[0] if found else None

    def _inner(self, by_site: dict[int, Feed], consumer: Seen) -> list[Seen]:
        feeds = {site_id: feed for site_id, feed in by_site.items() if feed.choice != "outer"}
        if not feeds:
            return []
        nth, calls = next(iter(feeds.values())).call
        recent = self._history.latest(feeds, consumer, calls)
        return [tensor for tensor in recent if (tensor.iteration or 0) % calls == nth] or recent

    def _outer(self, by_site: dict[int, Feed], consumer: Seen) -> list[Seen]:
        history = self._history
        sites = [site_id for site_id, feed in by_site.items() if feed.choice == "outer"]
        if not sites:
            return []
        call = "NULL" if consumer.execution_id is None else consumer.execution_id
        in_call = f"execution_id IS NOT DISTINCT FROM {call} AND step >= {consumer.step or 0}"
        return history.latest(sites, consumer) or history.where(
            f"{history.among(sites)} AND {in_call}"
        )

    def _same_step(self, tensor: Seen) -> str:
        earlier = self._history.earlier_in_call(tensor)
        return earlier if tensor.step is None else f"{earlier} AND step = {tensor.step}"
