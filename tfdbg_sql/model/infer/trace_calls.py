"""Finds the function call during which each trace was written.

An Execution is written as its call ends, so the clock says which. A coarse clock, as on Windows,
leaves several calls that ended within one tick; the order of the traces then tells those apart.
"""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from tfdbg_sql.model.counting import NONE, Numbers, Times
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.execution_steps import ExecutionSteps
from tfdbg_sql.model.op_traits import CONTROL_FLOW

DEFAULT_BUFFER_SIZE = 1000
_LONGEST_TICK = 1 / 64  # In seconds, as on Windows.


class Calls:
    """The function calls of a run, in the order in which they ended."""

    def __init__(
        self, steps: ExecutionSteps, execution_count: int, frame_times: list[float]
    ) -> None:
        executions = steps.executions
        self.tick = _tick(np.append(executions.wall_times, frame_times))
        rows = np.flatnonzero(executions.is_call)
        rows = rows[np.argsort(executions.wall_times[rows], kind="stable")]
        self.ends = executions.wall_times[rows]
        # Each has a last element for "no call".
        self.ids = np.append(executions.ids[rows], NONE)
        self.steps = np.append(steps.steps[rows], NONE)
        self.counter_ids = np.append(steps.counter_ids[rows], NONE)
        codes = executions.op_codes[rows].tolist()
        self.names = [steps.function_names[code] for code in codes]
        roots = [op.graph.root if op.graph else None for op in executions.ops]
        self.roots = [roots[code] for code in codes]
        self.of_root: dict[Graph | None, list[int]] = defaultdict(list)
        for index, root in enumerate(self.roots):
            self.of_root[root].append(index)
        self._is_closed = np.zeros(len(self.ids), bool)
        for root, indices in self.of_root.items():
            self._is_closed[indices] = bool(root and root.ops and not _nested_calls(root))
        # Of a full default buffer, the calls before the first kept execution are lost.
        lost_start = execution_count == DEFAULT_BUFFER_SIZE and not executions.is_call[0]
        self.known_from = executions.wall_times[0] if lost_start else -np.inf
        self._own = {root: np.array(found) for root, found in self.of_root.items()}

    def __len__(self) -> int:
        return len(self.ends)

    def around(self, root: Graph, times: Times) -> Numbers:
        """The call during which each trace of this function ran; `len(self)` if none is recorded.

        That is the next call to end, of whatever function, since one can call another. If the next
        cannot have done so, another thread made it.
        """
        calls = self.ends.searchsorted(times - self.tick)
        own = self._own.get(root)
        if own is not None and len(own) < len(self):
            next_own = np.append(own, len(self))[own.searchsorted(calls)]
            calls = np.where(self._is_closed[calls], next_own, calls)
        return np.asarray(calls, np.int64)

    def last_of(self, root: Graph) -> tuple[str | None, int]:
        """The function's name as its calls give it, and the step that follows the last of them."""
        named = (index for index, name in enumerate(self.names) if name == root.name)
        calls = self.of_root.get(root) or list(named)
        return (self.names[calls[-1]], int(self.steps[calls[-1]]) + 1) if calls else (root.name, 0)


def _tick(times: Times) -> float:
    """How far the clock of these records can lag behind; 0 if it gave each a time of its own.

    Traces are timed by the kernel, whose clock may be the finer one.
    """
    gaps = np.diff(np.sort(times))
    return 0.0 if gaps.all() else 0.999 * float(gaps[gaps > 0].min(initial=_LONGEST_TICK))


def _nested_calls(root: Graph) -> set[tuple[Graph, str]]:
    return {(g, name) for g in root.tree() for op in g.ops for name, _ in op.nested_inputs}


Part = tuple[Graph, str]  # A loop, a branching or a nested call, by its name in a graph.


class _Position(NamedTuple):
    """Where a site stands within a call of its function."""

    root: Graph
    rank: tuple[int, int]  # Its op's id and its output.
    chain: object  # If it runs at most once a call: those of a chain run in the order of rank.
    is_marker: bool  # Whether it runs in every call.
    parts: frozenset[Part]  # Those that a marker waits for; or else those that may run the site.


class CallFollower:
    """Walks through the calls of a run along with the traces of one file set.

    It goes on to the next call when a trace cannot belong to the present one: TensorFlow traces a
    graph's ops in the order in which they were made, and a part is over once its result is used.
    """

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._sites: list[_Position] = []
        self._awaited, self._may_call = cache(_awaited_parts), cache(_may_call)
        self._all_parts = cache(lambda graph: frozenset().union(*self._awaited(graph).values()))
        self._sizes: dict[Graph | None, set[int]] = defaultdict(set)  # Traces in each call.
        self._suspects: set[int] = set()  # Sites that ended a call and could have begun the next.
        self._unsure: set[int] = set()
        self._enter(-1, None, had_choice=False)

    def add_site(self, graph: Graph, op: Op | None, slot: int, once: set[Graph]) -> None:
        """Takes the next site. `once` are the graphs that run once in each call."""
        chain: object = None
        around = [g for g in graph.with_outer_graphs() if g not in once]
        if all(g.role == "branch" for g in around):
            if op is None or op.type == "Placeholder":  # It has no place in the graph's order.
                chain = object()
            elif len(graph.by_name[op.name]) == 1:
                chain = graph
        parts = frozenset[Part]()
        if around and (outer := around[-1].outer):
            later = (o for o in outer.ops if o.op_id > around[-1].began and o.type in CONTROL_FLOW)
            runner = None if around[-1].role == "function" else next(later, None)
            parts = frozenset({(outer, runner.name)}) if runner else self._all_parts(outer)
        elif op and chain:
            parts = self._awaited(graph)[op.name]
        rank = (op.op_id if op else 0, slot)
        self._sites.append(_Position(graph.root, rank, chain, bool(chain and not around), parts))

    def follow(self, sites: Numbers, times: Times, by_clock: Numbers) -> Numbers:
        """The call of each trace. `by_clock` is the answer where the order has none."""
        calls, found = self._calls, by_clock.tolist()
        firsts = calls.ends.searchsorted(times - calls.tick).tolist()
        lasts = calls.ends.searchsorted(times, "right").tolist()
        for row, (site, first, last) in enumerate(zip(sites.tolist(), firsts, lasts, strict=True)):
            at = self._sites[site]
            if not (first <= self._call <= last and self._fits(at)):
                call = self._next_call(at.root, max(first, self._call + 1), last)
                if call is None and last == len(calls) and (first == last or at.root is self._root):
                    call = last  # One that has not ended.
                passed = calls.roots[self._call + 1 : call] if call else ()
                skips = any(root and (root is at.root or root in self._sizes) for root in passed)
                if (call is None or skips) and (first < last or self._had_choice):
                    self._unsure.add(site)
                if call is None:
                    continue
                self._sizes[self._root].add(self._size)
                self._suspects |= self._trailing
                self._enter(call, at.root, had_choice=first < last)
            found[row] = self._call
            self._size += 1
            if at.chain and at.root is self._root:
                self._ranks[at.chain] = at.rank
            if at.is_marker and at.root is self._root:
                self._over |= at.parts
                self._trailing.clear()
            elif not self._trailing and self._next_call(at.root, self._call + 1, last):
                self._trailing.add(site)
        return np.array(found, np.int64)

    def unsure_sites(self) -> set[int]:
        """Sites, by number, of which a trace may have been given to the wrong call.

        Suspects are cleared if each function left as many traces in one call as in the next.
        """
        latest = {self._root: {self._size}} if self._call < len(self._calls) else {}
        is_regular = all(len(s | latest.get(r, s)) == 1 for r, s in self._sizes.items() if r)
        return self._unsure | self._trailing | (set() if is_regular else self._suspects)

    def _enter(self, call: int, root: Graph | None, had_choice: bool) -> None:
        self._call, self._had_choice, self._size = call, had_choice, 0
        self._root = (self._calls.roots[call] or root) if 0 <= call < len(self._calls) else None
        self._ranks: dict[object, tuple[int, int]] = {}  # The latest of each chain.
        self._over: set[Part] = set()
        self._trailing: set[int] = set()  # A site after the latest marker that suits a later call.

    def _fits(self, at: _Position) -> bool:
        """Whether a trace can still belong to the present call."""
        if self._root is None:
            return self._call == len(self._calls)
        if at.root is not self._root:
            parts = self._all_parts(self._root)
            return self._may_call(self._root, at.root) and not (parts and parts <= self._over)
        if at.chain and at.rank <= self._ranks.get(at.chain, (-1, 0)):
            return False
        is_over = not at.is_marker and at.parts and at.parts <= self._over
        return not (is_over and at.rank < max(self._ranks.values()))

    def _next_call(self, root: Graph, first: int, last: int) -> int | None:
        """The first of these calls in which the function can have run."""
        calls = self._calls
        for call in range(first, min(last + 1, len(calls))):
            caller, name = calls.roots[call], calls.names[call] or ""  # Under a tape, only a name.
            if self._may_call(caller, root) if caller else (root.name or name).startswith(name):
                return call
        return None


def _may_call(caller: Graph, root: Graph) -> bool:
    """Whether the caller is the function, or makes more calls than it has functions of its own."""
    if caller is root or root.role != "function":  # TensorFlow 2.1 says not whose a loop is.
        return True
    own = sum(graph.role == "function" for graph in caller.tree()) - 1
    return len(_nested_calls(caller)) > own and any(root.began < op.op_id for op in caller.ops)


def _awaited_parts(graph: Graph) -> dict[str, frozenset[Part]]:
    """For each op of a graph, by name, the parts whose results it depends on."""
    awaited: dict[str, frozenset[Part]] = {}
    for op in graph.ops:
        names = [name.partition(":")[0] for name in op.input_names]
        parts = [(graph, name) for name, _ in op.nested_inputs]
        parts += [(graph, op.name)] if op.type in CONTROL_FLOW else []
        awaited[op.name] = frozenset(parts).union(*(awaited.get(name, ()) for name in names))
    return awaited
