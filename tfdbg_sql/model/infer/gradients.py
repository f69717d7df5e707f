"""Finds the forward op that each gradient op differentiates.

Where `tf.gradients` made the op, its name says so. Under a tape, its stack passes through the
gradient rule, such as `_SqrtGrad`, which gives the forward op's type. Of the ops of that type, it
is the one whose tensors the rule reads; or else the next one back from where its gradient came.
"""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tfdbg_sql.model.code import Stack
from tfdbg_sql.model.eager_flow import EagerFlow
from tfdbg_sql.model.graphs import Graph, Graphs, Op
from tfdbg_sql.model.infer.signatures import forward_graph

_NAMED = re.compile(r".*gradients(?:_\d+)?/(.+?)_grad(?:_\d+)?/")
_MAX_SEARCH = 200
_MAX_PASSES_BACK = 4  # Several backward passes may follow one forward pass.


class Node(NamedTuple):
    """A graph op or an execution."""

    type: str
    stack: Stack
    inputs: Sequence[Hashable]
    outputs: Sequence[Hashable]


def link_graph_gradients(graphs: Graphs) -> None:
    """Sets `forward` on the ops."""
    for graph in graphs.by_id.values():
        gradients = [op for op in graph.ops if op.is_gradient and not op.stack.is_users_gradient]
        if not gradients:
            continue
        forward = forward_graph(graph, graphs.by_name) or graph
        if forward is graph:
            for index, found in _Matcher([_node(op) for op in graph.ops]).match().items():
                graph.ops[index].forward = graph.ops[found]
        for op in gradients:
            op.forward = _named_forward(op, forward) or op.forward


def link_eager_gradients(eager: EagerFlow) -> None:
    """Splits each eager gradient op by its forward op."""
    executions = eager.executions
    codes = executions.op_codes
    is_gradient = np.array([op.is_gradient for op in executions.ops], bool)[codes]
    if not is_gradient.any():
        return
    bounds = [0, *(np.flatnonzero(is_gradient & ~np.append(is_gradient[1:], False)) + 1).tolist()]
    made_at = np.where(eager.in_sources < 0, len(codes), eager.out_rows[eager.in_sources])
    made_at[~is_gradient[eager.in_rows]] = len(codes)
    forward_codes = np.full(len(codes), -1)
    known: dict[bytes, list[int]] = {}  # Most steps run the same ops as the step before.
    for number, (begin, end) in enumerate(pairwise(bounds)):
        first, last = eager.in_rows.searchsorted([begin, end])
        oldest = made_at[first:last].min(initial=begin)
        recent = bounds[max(0, number - _MAX_PASSES_BACK) : number + 1]
        start = max((bound for bound in recent if bound <= oldest), default=begin)
        pattern = codes[start:end].tobytes()
        if pattern not in known:
            found = _Matcher(_eager_nodes(eager, start, end)).match()
            known[pattern] = [
                int(codes[start + found[row - start]]) if row - start in found else -1
                for row in range(begin, end)
            ]
        forward_codes[begin:end] = known[pattern]
    executions.split_by(forward_codes)


def _named_forward(op: Op, graph: Graph) -> Op | None:
    match = _NAMED.match(op.name)
    return graph.op_named(match[1], before=op) if match else None


def _node(op: Op) -> Node:
    outputs = [f"{op.name}:{slot}" for slot in range(len(op.output_tensor_ids))]
    return Node(op.type, op.stack, op.input_names, outputs)


def _eager_nodes(eager: EagerFlow, start: int, end: int) -> list[Node]:
    rows = np.arange(start, end + 1)
    inputs, outputs = (
        [ids[first:last].tolist() for first, last in pairwise(of_rows.searchsorted(rows).tolist())]
        for ids, of_rows in ((eager.in_tf_ids, eager.in_rows), (eager.out_tf_ids, eager.out_rows))
    )
    ops = [eager.executions.ops[code] for code in eager.executions.op_codes[start:end].tolist()]
    return [Node(op.type, op.stack, *ids) for op, *ids in zip(ops, inputs, outputs, strict=True)]


@cache
def _family(name: str) -> str:
    """The same for an op type and for its gradient rule: SelectV2 and _SelectGradV2."""
    return re.sub(r"_|grad|v\d|^stateless", "", name.lower())


@dataclass
class _Group:
    """The ops that one call of a gradient rule made."""

    family: str
    members: list[int] = field(default_factory=list)
    candidates: set[int] | None = None  # Forward ops that have every tensor which it reads.


class _Matcher:
    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._made_by: dict[Hashable, int] = {}
        self._of_family: dict[str, list[int]] = defaultdict(list)
        self._touching: dict[tuple[str, Hashable], set[int]] = defaultdict(set)
        self._came_from: dict[int, list[int]] = {}  # For a gradient, the forward ops last passed.
        self._claimed: set[int] = set()
        self._found: dict[int, int] = {}

    def match(self) -> dict[int, int]:
        """The index of the forward node, for each gradient node that has one."""
        group = None
        for index, node in enumerate(self._nodes):
            rule = node.stack.gradient_rule
            if rule is None:
                self._settle(group)
                group = None
                self._note(index, node)
            elif node.type != "Const":
                group = self._join(group, _family(rule), index)
            self._made_by.update(dict.fromkeys(node.outputs, index))
        self._settle(group)
        for index, forward in list(self._found.items()):
            for source in self._sources(index):
                if self._nodes[source].type == "Const" and self._nodes[source].stack.gradient_rule:
                    self._found[source] = forward
        return self._found

    def _note(self, index: int, node: Node) -> None:
        if node.stack.gradient_depth is not None:  # Such as the sum of two gradients.
            self._came_from[index] = self._upstream([index])
            return
        family = _family(node.type)
        self._of_family[family].append(index)
        for tensor in (*node.inputs, *node.outputs):
            self._touching[family, tensor].add(index)

    def _join(self, group: _Group | None, family: str, index: int) -> _Group:
        node = self._nodes[index]
        read = [self._touching[family, t] for t in node.inputs if (family, t) in self._touching]
        candidates = (set.intersection(*read) or set.union(*read)) if read else None
        if (
            group is None
            or group.family != family
            or node.stack is self._nodes[group.members[0]].stack  # The rule begins again.
            or (candidates and group.candidates and not candidates & group.candidates)
        ):
            self._settle(group)
            group = _Group(family)
        group.members.append(index)
        if candidates:
            group.candidates = candidates & (group.candidates or candidates)
        return group

    def _settle(self, group: _Group | None) -> None:
        if group is None:
            return
        upstream = self._upstream(group.members)
        forward = self._choose(group, upstream)
        for index in group.members:
            self._came_from[index] = upstream if forward is None else [forward]
            if forward is not None:
                self._found[index] = forward
                self._claimed.add(forward)

    def _choose(self, group: _Group, upstream: list[int]) -> int | None:
        possible = group.candidates or set(self._of_family[group.family])
        possible = possible - self._claimed or possible
        if len(possible) > 1:
            queue, visited = deque(upstream), set(upstream)
            while queue and len(visited) < _MAX_SEARCH:
                for source in self._sources(queue.popleft()):
                    if source in possible:
                        return source
                    if source not in visited:
                        visited.add(source)
                        queue.append(source)
            lines = {self._nodes[index].stack.user_frame for index in possible}
            if upstream and not group.candidates and len(lines) > 1:
                return None
        return max(possible, default=None)

    def _sources(self, index: int) -> list[int]:
        made_by = self._made_by
        return [made_by[tensor] for tensor in self._nodes[index].inputs if tensor in made_by]

    def _upstream(self, members: list[int]) -> list[int]:
        sources = (source for index in members for source in self._sources(index))
        passed = (forward for source in sources for forward in self._came_from.get(source, ()))
        return list(dict.fromkeys(passed))[:_MAX_SEARCH]
