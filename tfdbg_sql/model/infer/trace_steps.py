"""Gives each trace its call, step and iteration.

The links of a trace depend only on the traces before it in its file set, so they come out the same
whether they are made as a dump is read, in any batches, or rebuilt from the stored rows.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from tfdbg_sql.model.counting import (
    NONE,
    ElementCounter,
    Numbers,
    RepeatCounter,
    RoundCounter,
    Times,
)
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.execution_steps import Counters, periods
from tfdbg_sql.model.infer.step_markers import Markers
from tfdbg_sql.model.infer.trace_calls import CallFollower, Calls


class TraceLinks(NamedTuple):
    execution_id: Numbers
    counter_id: Numbers
    step: Numbers
    iteration: Numbers


class TraceSteps:
    """Links the traces of one file set, which it must be given in the order of their ids."""

    def __init__(self, calls: Calls, counters: Counters, has_own_steps: bool) -> None:
        self._calls = calls
        self._counters = counters
        self.has_own_steps = has_own_steps
        self._markers = Markers()
        self._follower = CallFollower(calls)
        self._site_ids = np.empty(0, np.int64)
        self._root_codes = np.empty(0, np.int64)
        self._is_marker = np.empty(0, bool)
        self._roots: dict[Graph, int] = {}
        self._rounds: dict[Graph, RoundCounter] = defaultdict(RoundCounter)
        self._elements: dict[Graph, ElementCounter] = defaultdict(ElementCounter)
        self._iterations = RepeatCounter()

    def add_sites(self, sites: list[tuple[int, Graph, Op | None, int]]) -> None:
        """Takes new sites, each as its id, graph, op and output. Ids must grow."""
        codes = [self._roots.setdefault(graph.root, len(self._roots)) for _, graph, *_ in sites]
        markers = [self._markers.includes(graph, op) for _, graph, op, _ in sites]
        self._site_ids = np.append(self._site_ids, [site_id for site_id, *_ in sites])
        self._root_codes = np.append(self._root_codes, codes)
        self._is_marker = np.append(self._is_marker, markers)
        if self._calls.tick:
            for _, graph, op, slot in sites:
                self._follower.add_site(graph, op, slot, self._markers.once_graphs(graph.root))

    def unsure_sites(self) -> list[int]:
        """The ids of sites of which a trace may have the wrong call, and so the wrong step."""
        return [int(self._site_ids[site]) for site in sorted(self._follower.unsure_sites())]

    def link(self, site_ids: Numbers, times: Times, event_steps: Numbers) -> TraceLinks:
        calls = self._calls
        sites = np.asarray(self._site_ids.searchsorted(site_ids), np.int64)
        codes, roots = self._root_codes[sites], list(self._roots)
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
        for root, rows in rows_of.items():
            if len(outside := rows[which[rows] == len(calls)]):
                counter_ids[outside], steps[outside] = self._count(root, sites[outside])
        too_early = is_called & (times < calls.known_from)
        execution_ids[too_early] = steps[too_early] = NONE
        if self.has_own_steps:
            steps = event_steps
            for counter_id in np.unique(counter_ids).tolist():
                name = self._counters.by_id[counter_id].function_name
                counter_ids[counter_ids == counter_id] = self._counters.id_of(name, "recorded")
        iterations = self._iterations.count(sites, periods(counter_ids, steps))
        iterations[steps == NONE] = NONE
        return TraceLinks(execution_ids, counter_ids, steps, iterations)

    def _count(self, root: Graph, sites: Numbers) -> tuple[int, Numbers]:
        """The counter and the steps of traces that lie in no recorded call."""
        is_marker = self._is_marker[sites]
        if root.role == "data":
            elements = self._elements[root].count(sites, is_marker)
            return self._counters.id_of(root.name, "element"), elements
        name, first = self._calls.last_of(root) if _is_called(root) else (None, 0)
        rounds = self._rounds[root].count(sites, is_marker)
        return self._counters.id_of(name, "repetition"), first + rounds


def _is_called(root: Graph) -> bool:
    """Whether a graph runs in calls from Python, unlike a Session's or a pipeline's."""
    return root.role not in ("top", "data")
