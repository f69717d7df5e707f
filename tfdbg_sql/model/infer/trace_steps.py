"""The call, step and iteration of each trace.

The links of a trace depend only on the traces before it in its file set, so they come out the same
whether they are made as a dump is read, in any batches, or rebuilt from the stored rows.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.model.counting import ElementCounter, Numbers, RepeatCounter, RoundCounter
from tfdbg_sql.model.graphs import Graph
from tfdbg_sql.model.infer.execution_steps import Counters, ExecutionSteps, periods

NONE = -(1 << 63)  # Stands for NULL.
DEFAULT_BUFFER_SIZE = 1000

Times = NDArray[np.float64]


class TraceLinks(NamedTuple):
    execution_id: Numbers
    counter_id: Numbers
    step: Numbers
    iteration: Numbers


class Calls:
    """The function calls of a run, in the order in which they ended."""

    def __init__(self, steps: ExecutionSteps) -> None:
        executions = steps.executions
        rows = np.flatnonzero(steps.is_call)
        rows = rows[np.argsort(executions.wall_times[rows], kind="stable")]
        self._ends = executions.wall_times[rows]
        # Each has a last element for "no call".
        self.ids = np.append(executions.ids[rows], NONE)
        self.steps = np.append(steps.steps[rows], NONE)
        self.counter_ids = np.append(steps.counter_ids[rows], NONE)
        codes = executions.op_codes[rows]
        self._names = [steps.function_names[code] for code in codes]
        roots = [op.graph.root if op.graph else None for op in executions.ops]
        self._of_root: dict[Graph | None, list[int]] = defaultdict(list)
        for index, code in enumerate(codes.tolist()):
            self._of_root[roots[code]].append(index)
        self._is_closed = np.zeros(len(self.ids), bool)
        for root, indices in self._of_root.items():
            self._is_closed[indices] = root is not None and not _calls_others(root)
        # Of a full default buffer, the calls before the first kept execution are lost.
        lost_start = len(executions) == DEFAULT_BUFFER_SIZE and not steps.is_call[0]
        self.known_from = executions.wall_times[0] if lost_start else -np.inf
        self._own = {root: np.array(found) for root, found in self._of_root.items()}

    def __len__(self) -> int:
        return len(self._ends)

    def around(self, root: Graph, times: Times) -> Numbers:
        """The call during which each trace of this function ran; `len(self)` if none is recorded.

        An Execution is written as its call ends, so that is the next call, of whatever function,
        since one can call another. If the next cannot have done so, another thread made it.
        """
        calls = self._ends.searchsorted(times)
        own = self._own.get(root)
        if own is not None and len(own) < len(self):
            next_own = np.append(own, len(self))[own.searchsorted(calls)]
            calls = np.where(self._is_closed[calls], next_own, calls)
        return np.asarray(calls, np.int64)

    def last_of(self, root: Graph) -> tuple[str | None, int]:
        """The function's name as its calls give it, and the step that follows the last of them."""
        named = (index for index, name in enumerate(self._names) if name == root.name)
        calls = self._of_root.get(root) or list(named)
        return (self._names[calls[-1]], int(self.steps[calls[-1]]) + 1) if calls else (root.name, 0)


def _calls_others(root: Graph) -> bool:
    """A nested call has no op record; only the names of its results show it."""
    ops = [op for graph in root.tree() for op in graph.ops]
    return not ops or any("PartitionedCall" in name for op in ops for name in op.input_names)


class TraceClock:
    """For the traces of one file set, in the order of their ids."""

    def __init__(self, calls: Calls, counters: Counters, has_own_steps: bool) -> None:
        self._calls = calls
        self._counters = counters
        self.has_own_steps = has_own_steps
        self._site_ids = np.empty(0, np.int64)
        self._root_codes = np.empty(0, np.int64)
        self._is_marker = np.empty(0, bool)
        self._roots: dict[Graph, int] = {}
        self._rounds: dict[Graph, RoundCounter] = defaultdict(RoundCounter)
        self._elements: dict[Graph, ElementCounter] = defaultdict(ElementCounter)
        self._iterations = RepeatCounter()

    def add_sites(self, sites: list[tuple[int, Graph, bool]]) -> None:
        """Each with its id, its root graph, and whether it is a marker. Ids must grow."""
        site_ids, roots, markers = zip(*sites, strict=True)
        codes = [self._roots.setdefault(root, len(self._roots)) for root in roots]
        self._site_ids = np.append(self._site_ids, site_ids)
        self._root_codes = np.append(self._root_codes, codes)
        self._is_marker = np.append(self._is_marker, markers)

    def link(self, site_ids: Numbers, times: Times, event_steps: Numbers) -> TraceLinks:
        sites = np.asarray(self._site_ids.searchsorted(site_ids), np.int64)
        execution_ids, counter_ids, steps = np.empty((3, len(sites)), np.int64)
        root_codes, roots = self._root_codes[sites], list(self._roots)
        for code in np.flatnonzero(np.bincount(root_codes)):
            rows = np.flatnonzero(root_codes == code)
            execution_ids[rows], counter_ids[rows], steps[rows] = self._place(
                roots[code], sites[rows], times[rows]
            )
        if self.has_own_steps:
            steps = event_steps
            for counter_id in np.unique(counter_ids).tolist():
                name = self._counters.by_id[counter_id].function_name
                counter_ids[counter_ids == counter_id] = self._counters.id_of(name, "recorded")
        iterations = self._iterations.count(sites, periods(counter_ids, steps))
        iterations[steps == NONE] = NONE
        return TraceLinks(execution_ids, counter_ids, steps, iterations)

    def _place(self, root: Graph, sites: Numbers, times: Times) -> tuple[Numbers, Numbers, Numbers]:
        calls, counters = self._calls, self._counters
        in_calls = root.role not in ("top", "data")
        which = calls.around(root, times) if in_calls else np.full(len(sites), len(calls))
        execution_ids, counter_ids = calls.ids[which], calls.counter_ids[which]
        steps = calls.steps[which]
        outside = np.flatnonzero(which == len(calls))
        if len(outside):
            keys = sites[outside]
            if root.role == "data":
                counter_ids[outside] = counters.id_of(root.name, "element")
                steps[outside] = self._elements[root].count(keys, self._is_marker[keys])
            else:
                name, first = calls.last_of(root) if in_calls else (None, 0)
                counter_ids[outside] = counters.id_of(name, "repetition")
                steps[outside] = first + self._rounds[root].count(keys, self._is_marker[keys])
        if in_calls:
            too_early = times < calls.known_from
            execution_ids[too_early] = steps[too_early] = NONE
        return execution_ids, counter_ids, steps
