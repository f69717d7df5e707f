"""Guesses what a call within a graph runs, and with which arguments.

TensorFlow writes no record of such a call. All that shows is the function's own graph, built just
before its first call, and consumers that name a `StatefulPartitionedCall` which is not there.
"""

from collections import Counter
from collections.abc import Callable, Iterator

from tfdbg_sql.model.edges import BY_ORDER, Call, Crossing, Edge
from tfdbg_sql.model.graphs import Graph, Op, split_tensor_name
from tfdbg_sql.model.infer.captures import is_capture
from tfdbg_sql.model.nth_calls import NthCall
from tfdbg_sql.model.signatures import Signature


class NestedCalls:
    """The calls that one graph makes. `functions` are all that may be called, oldest first."""

    def __init__(
        self, graph: Graph, functions: list[Graph], signature: Callable[[Graph], Signature]
    ) -> None:
        self._graph = graph
        self._signature = signature
        self._functions = [function for function in functions if function is not graph]
        self._own = [function for function in self._functions if self._was_traced_here(function)]
        self._first_use: dict[str, int] = {}
        self._callees = self._match_calls()

    def calls(self) -> Iterator[Call]:
        """Those whose results are taken, and one for each function that was only traced here."""
        found = [(self._callees.get(name), use) for name, use in self._first_use.items()]
        found += [(own, own.began) for own in self._own if own not in self._callees.values()]
        return (Call("nested", None, self._graph, callee, BY_ORDER, at) for callee, at in found)

    def result(self, tensor_name: str) -> Edge | None:
        """The edge from the function's result that a call's output stands for."""
        name, slot = split_tensor_name(tensor_name)
        callee = self._callees.get(name)
        if callee is None:
            return None
        calls = [call for call, other in self._callees.items() if other is callee]
        result = self._signature(callee).results[slot]
        nth = NthCall(name, self._graph, callee, calls.index(name), (frozenset(),) * len(calls))
        return Edge(result, 0, "result", BY_ORDER, (nth,))

    def arguments(self) -> Iterator[Crossing]:
        """Of functions called once. A tensor that no recorded op takes went into some call."""
        calls = Counter(self._callees.values())
        loose = list(self._signature(self._graph).loose_ends)
        for callee in self._own:
            if callee.outer is not self._graph:
                continue
            takers = self._signature(callee).inputs
            yield from self._captures(callee, [op for op in takers if is_capture(op)], loose)
            if calls[callee] <= 1:
                yield from self._arguments([op for op in takers if not is_capture(op)], loose)

    def _arguments(self, takers: list[Op], loose: list[Op]) -> Iterator[Crossing]:
        sources = {}
        for taker in takers:
            namesake = self._graph.op_named(taker.name, before=taker)
            if namesake in loose and namesake:
                sources[taker] = namesake
                loose.remove(namesake)
        left = [taker for taker in takers if taker not in sources]
        spare = [op for op in loose if left and op.op_id < left[0].op_id]
        if sum(len(op.output_tensor_ids) for op in spare) == len(left):
            outputs = [(op, slot) for op in spare for slot in range(len(op.output_tensor_ids))]
            for taker, (op, slot) in zip(left, outputs, strict=True):
                yield (taker, 0), Edge(op, slot, "argument", BY_ORDER)
            loose[:] = [op for op in loose if op not in spare]
        for taker, op in sources.items():
            yield (taker, 0), Edge(op, 0, "argument", BY_ORDER)

    def _captures(self, callee: Graph, takers: list[Op], loose: list[Op]) -> Iterator[Crossing]:
        """As it makes the call, the caller captures the function's variables, in their order."""
        sources: list[Op] = []
        for op in self._graph.ops:
            if op.op_id > callee.began:
                if op.type != "Placeholder" or len(sources) == len(takers):
                    break
                sources.append(op)
        if len(sources) == len(takers):
            loose[:] = [op for op in loose if op not in sources]
            for taker, source in zip(takers, sources, strict=True):
                yield (taker, 0), Edge(source, 0, "argument", BY_ORDER)

    def _was_traced_here(self, function: Graph) -> bool:
        if (function.name or "").startswith("__backward_"):
            return self._graph.began < function.began < self._graph.ops[-1].op_id
        return function.outer is self._graph

    def _match_calls(self) -> dict[str, Graph]:
        """Each call takes the next function that was traced here; or else one called before."""
        first_use = self._first_use
        widths: dict[str, int] = {}
        for op in self._graph.ops:
            for name, slot in op.nested_inputs:
                if name not in self._graph.by_name:
                    first_use.setdefault(name, op.op_id)
                    widths[name] = max(widths.get(name, 0), slot + 1)
        callees: dict[str, Graph] = {}
        for name in _in_order_of_making(list(first_use)):
            taken = list(callees.values())
            fresh = [function for function in self._own if function not in taken]
            for function in fresh + taken[::-1] + self._functions[::-1]:
                is_wide_enough = len(self._signature(function).results) >= widths[name]
                if function.began < first_use[name] and is_wide_enough:
                    callees[name] = function
                    break
        return callees


def _in_order_of_making(names: list[str]) -> list[str]:
    """Names in order of first use, but those that differ only in their counter by that."""

    def stem(name: str) -> str:
        return name.rstrip("0123456789").removesuffix("_")

    by_stem: dict[str, list[str]] = {}
    for name in sorted(names, key=lambda name: (len(name), name), reverse=True):
        by_stem.setdefault(stem(name), []).append(name)
    return [by_stem[stem(name)].pop() for name in names]
