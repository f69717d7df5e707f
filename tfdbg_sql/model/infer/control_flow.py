"""Joins loop bodies and branches to the While or If op that runs them."""

import re
from collections.abc import Callable, Iterator

from tfdbg_sql.model.edges import BY_NAME, BY_ORDER, BY_POSITION, Output, Wire
from tfdbg_sql.model.graphs import Graph, Op
from tfdbg_sql.model.infer.signatures import Signature
from tfdbg_sql.model.op_traits import BRANCHINGS, LOOPS

_PART = re.compile(r"(?:^|_)(body|cond|true|false|branch\d+)_\d+(?:_rewritten|_grad_\d+)*$")

Crossing = tuple[Output, Wire]  # The output has the wire's value.


def control_crossings(graph: Graph, signature: Callable[[Graph], Signature]) -> Iterator[Crossing]:
    waiting = sorted((g for g in graph.inner if g.ops), key=lambda g: g.began)
    for op in graph.ops:
        if op.type in LOOPS or op.type in BRANCHINGS:
            # An op's graphs are built just before it. Of two for the same part, the later holds.
            parts = {}
            while waiting and waiting[0].began < op.op_id:
                inner = waiting.pop(0)
                if match := _PART.search(inner.name or ""):
                    parts[match[1]] = signature(inner)
            yield from _loop(op, parts) if op.type in LOOPS else _branching(op, parts)
        elif op.type == "Merge":
            yield from _merge(op)


def _loop(op: Op, parts: dict[str, Signature]) -> Iterator[Crossing]:
    """Loop variables keep their position among the inputs, the results and the outputs."""
    body = parts.get("body")
    if body is None:
        return
    for position, source in enumerate(op.inputs):
        # Under a Session a body's results are not marked, so its inputs are only the first values.
        basis = BY_POSITION if body.results else BY_ORDER
        values = [Wire(*source, "loop", basis)] if source else []
        if position < len(body.results):
            values.append(Wire(body.results[position], 0, "loop", BY_POSITION))
        takers = [(op, position)] if body.results else []
        takers += [(p.inputs[position], 0) for p in parts.values() if position < len(p.inputs)]
        yield from ((taker, value) for taker in takers for value in values)


def _branching(op: Op, parts: dict[str, Signature]) -> Iterator[Crossing]:
    """The op takes the predicate, what the first branch captures, then what only others do."""
    sources = [source for source in op.inputs[1:] if source]
    claimed = 0
    for number, branch in enumerate(parts.values()):
        for slot, result in enumerate(branch.results):
            yield (op, slot), Wire(result, 0, "branch", BY_POSITION)
        used = [taker for taker in branch.inputs if (taker, 0) in branch.consumers]
        if number == 0 and len(sources) == len(op.inputs) - 1:
            for taker, source in zip(branch.inputs, sources, strict=False):
                if taker in used:
                    claimed += 1
                    yield (taker, 0), Wire(*source, "branch", BY_POSITION)
            continue
        unnamed = []
        for taker in used:
            named = [source for source in sources if taker.name.endswith("/" + source[0].name)]
            if named and not taker.name.endswith("/resource"):
                source = max(named, key=lambda source: len(source[0].name))
                yield (taker, 0), Wire(*source, "branch", BY_NAME)
            else:
                unnamed.append(taker)
        left = [source for source in sources[claimed:] if source[0].type == "Placeholder"]
        if len(left) == len(unnamed):
            for taker, source in zip(unnamed, left, strict=True):
                yield (taker, 0), Wire(*source, "branch", BY_POSITION)


def _merge(op: Op) -> Iterator[Crossing]:
    """Control flow v1 patches the back edge of a loop in after the Merge is recorded."""
    for source in dict.fromkeys(op.inputs):
        if source:
            yield (op, 0), Wire(*source)
    scope, _, name = op.name.rpartition("Merge")
    for back in op.graph.by_name.get(f"{scope}NextIteration{name}", ()):
        yield (op, 0), Wire(back, 0, "loop", BY_NAME)
