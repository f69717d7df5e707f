"""Gives each trace its call, step and iteration.

The links of a trace depend only on the traces before it in its file set, so they come out the same
whether they are made as a dump is read, in any batches, or rebuilt from the stored rows.
"""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tfdbg_sql.arrow import column
from tfdbg_sql.model import counting
from tfdbg_sql.model.counting import NONE, Numbers, Times
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.batches import Batches
from tfdbg_sql.model.infer.execution_steps import Counters, periods
from tfdbg_sql.model.infer.step_markers import graphs_that_run_once, ops_in_v1_loops
from tfdbg_sql.model.infer.trace_calls import CallFollower, Calls


class TraceLinks(NamedTuple):
    execution_id: Numbers
    counter_id: Numbers
    step: Numbers
    iteration: Numbers

    def columns(self) -> dict[str, pa.Array]:
        return {name: column(values, values != NONE) for name, values in self._asdict().items()}


class TraceSteps:
    """Links the traces of one file set, which it must be given in the order of their ids."""

    def __init__(
        self, calls: Calls, counters: Counters, has_own_steps: bool, batches: Batches
    ) -> None:
        self._batches = batches
        self._calls = calls
        self._counters = counters
        self.has_own_steps = has_own_steps
        self._once, self._looping = cache(graphs_that_run_once), cache(ops_in_v1_loops)
        self._follower = CallFollower(calls)
        self._site_ids: list[int] = []
        self._root_codes: list[int] = []
        self._is_marker: list[bool] = []
        self._begins_batch: list[bool] = []
        self._roots: dict[Graph, int] = {}
        self._rounds: dict[Graph, counting.RoundCounter] = defaultdict(counting.RoundCounter)
        self._elements: dict[Graph, counting.ElementCounter] = defaultdict(counting.ElementCounter)
        self._iterations = counting.RepeatCounter()

    def add_site(self, site_id: int, graph: Graph, op: Op | None, slot: int) -> None:
        """Takes the next site. Ids must grow."""
        self._site_ids.append(site_id)
        self._root_codes.append(self._roots.setdefault(graph.root, len(self._roots)))
        self._is_marker.append(graph in self._once(graph.root) and op not in self._looping(graph))
        self._begins_batch.append(self._batches.begins_at(graph))
        if self._calls.tick:
            self._follower.add_site(graph, op, slot, self._once(graph.root))

    def unsure_sites(self) -> list[int]:
        """The ids of sites of which a trace may have the wrong call, and so the wrong step."""
        return [self._site_ids[site] for site in sorted(self._follower.unsure_sites())]

    def link(self, site_ids: Numbers, times: Times, event_steps: Numbers) -> TraceLinks:
        calls = self._calls
        sites = np.searchsorted(self._site_ids, site_ids)
        codes, roots = np.take(self._root_codes, sites), list(self._roots)
        rows_of = {roots[c]: np.flatnonzero(codes == c) for c in np.flatnonzero(np.bincount(codes))}
        is_called = np.array([_is_called(root) for root in roots])[codes]
        which = np.full(len(sites), len(calls))
        for root in filter(_is_called, rows_of):
            which[rows_of[root]] = calls.around(root, times[rows_of[root]])
        if calls.tick:
            which[is_called] = self._follower.follow(
                sites[is_called], times[is_called], which[is_called]
            )
        execution_ids, counter_ids = calls.ids[which], calls.counter_ids[which]
        steps = calls.steps[which]
        several = [call for root in self._batches.roots for call in calls.of_root.get(root, ())]
        if several and len(rows := np.flatnonzero(is_called & np.isin(which, several))):
            begins = np.take(self._begins_batch, sites[rows])
            steps[rows] += self._batches.count(which[rows], begins)
        for root, rows in rows_of.items():
            if len(outside := rows[which[rows] == len(calls)]):
                counter_ids[outside], steps[outside] = self._count(root, sites[outside])
        too_early = is_called & (times < calls.known_from)
        execution_ids[too_early] = steps[too_early] = NONE
        if self.has_own_steps:
            steps = event_steps
            for counter_id in np.unique(counter_ids).tolist():
                name = self._counters[counter_id]["function_name"]
                counter_ids[counter_ids == counter_id] = self._counters.id_of(name, "recorded")
        iterations = self._iterations.count(sites, periods(counter_ids, steps))
        iterations[steps == NONE] = NONE
        return TraceLinks(execution_ids, counter_ids, steps, iterations)

    def _count(self, root: Graph, sites: Numbers) -> tuple[int, Numbers]:
        """The counter and the steps of traces that lie in no recorded call."""
        is_marker = np.take(self._is_marker, sites)
        if root.role == "data":
            elements = self._elements[root].count(sites, is_marker)
            return self._counters.id_of(root.name, "element"), elements
        name, first = self._calls.last_of(root) if _is_called(root) else (None, 0)
        rounds = self._rounds[root].count(sites, is_marker)
        return self._counters.id_of(name, "repetition"), first + rounds


def _is_called(root: Graph) -> bool:
    """Whether a graph runs in calls from Python, unlike a Session's or a pipeline's."""
    return root.role not in ("top", "data")
