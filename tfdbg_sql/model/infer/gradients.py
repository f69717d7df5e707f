"""Finds the forward op that each gradient op differentiates.

Where `tf.gradients` made the op, its name says so. Under a tape, its stack passes through the
gradient rule, such as `_SqrtGrad`, and four things narrow down the op that the rule was called for:

- it has the rule's type;
- it lies in the name scope that follows `gradient_tape/` in the gradient op's name;
- it took or gave the forward tensors that the rule reads;
- gradients flow from rule to rule against the way that tensors flowed from op to op.

If ops of several lines or layers are left, the gradient op gets no forward op.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from typing import NamedTuple

from tfdbg_sql.model.code import Stack
from tfdbg_sql.model.graphs import Graph, Graphs, Op
from tfdbg_sql.model.infer.captures import forward_graph
from tfdbg_sql.model.op_traits import CONSTANT, GRADIENT_PASSING

_NAMED = re.compile(r".*gradients(?:_\d+)?/(.+?)_grad(?:_\d+)?/")
_TAPE_SCOPE = "gradient_tape/"
# Ops whose rule has another op's name.
_RULE_NAMES = {"ResourceGather": "Gather", "ParallelDynamicStitch": "DynamicStitch"}


class Node(NamedTuple):
    """A graph op or an execution."""

    type: str
    name: str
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
            for index, found in Matcher([_node(op) for op in graph.ops]).match().items():
                graph.ops[index].forward = graph.ops[found]
        for op in gradients:
            op.forward = _named_forward(op, forward) or op.forward


def _named_forward(op: Op, graph: Graph) -> Op | None:
    match = _NAMED.match(op.name)
    return graph.op_named(match[1], before=op) if match else None


def _node(op: Op) -> Node:
    outputs = [f"{op.name}:{slot}" for slot in range(len(op.output_tensor_ids))]
    return Node(op.type, op.name, op.stack, op.input_names, outputs)


@cache
def _family(name: str) -> str:
    """The same for an op type and for its gradient rule: SelectV2 and _SelectGradV2."""
    return re.sub(r"_|grad(ient|s$)?|v\d|^stateless", "", _RULE_NAMES.get(name, name).lower())


def _scopes(name: str) -> Iterator[str]:
    """The name scopes around an op, from the innermost to the empty one."""
    while name:
        name = name.rpartition("/")[0]
        yield name


@dataclass(eq=False)
class _RuleCall:
    """The nodes that one call of a gradient rule made."""

    candidates: set[int]  # The forward nodes that it may be for.
    members: list[int] = field(default_factory=list)

    def narrow(self, allowed: set[int]) -> None:
        """Keeps the allowed candidates; or all, if none is, since records can be missing."""
        self.candidates = self.candidates & allowed or self.candidates


class Matcher:
    """Matches the gradient nodes of one graph, or of one stretch of eager ops, to forward nodes."""

    def __init__(self, nodes: list[Node]) -> None:
        self._nodes = nodes
        self._made_by = made_by = {t: i for i, node in enumerate(nodes) for t in node.outputs}
        self._sources = [[made_by[t] for t in node.inputs if t in made_by] for node in nodes]
        # The forward nodes so far by family, and by family and scope, and by family and tensor.
        self._of_family: dict[str, set[int]] = defaultdict(set)
        self._in_scope: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._touching: dict[tuple[str, Hashable], set[int]] = defaultdict(set)
        self._next_back = cache(self._find_next_back)
        self._found: dict[int, int] = {}

    def match(self) -> dict[int, int]:
        """The index of the forward node, for each gradient node that has one."""
        nodes = self._nodes
        for is_backward, run in groupby(
            range(len(nodes)), lambda index: nodes[index].stack.gradient_depth is not None
        ):
            indices = list(run)
            if is_backward:
                calls = self._rule_calls(indices)
                self._follow_gradients(calls, indices)
                self._choose(calls)
            for index in indices:  # A later tape may differentiate a gradient op too.
                self._add_forward(index)
        for index, forward in list(self._found.items()):
            for source in self._sources[index]:
                if nodes[source].type in CONSTANT and nodes[source].stack.gradient_rule:
                    self._found[source] = forward
        return self._found

    def _add_forward(self, index: int) -> None:
        node = self._nodes[index]
        family = _family(node.type)
        self._of_family[family].add(index)
        self._in_scope[family, node.name.rpartition("/")[0]].add(index)
        # A wrapper such as `tf.matmul` makes its op within a scope of the op's own name. That scope
        # says nothing where a gradient op has the name too, since its arguments lie in it.
        if f"{_TAPE_SCOPE}{node.name}:0" not in self._made_by:
            self._in_scope[family, node.name].add(index)
        for tensor in (*node.inputs, *node.outputs):
            self._touching[family, tensor].add(index)

    def _candidates(self, node: Node, family: str) -> set[int]:
        """The forward nodes that fit a gradient node's rule, name and inputs."""
        found = self._of_family[family]
        if node.name.startswith(_TAPE_SCOPE):
            scopes = _scopes(node.name.removeprefix(_TAPE_SCOPE))
            found = next(filter(None, (self._in_scope.get((family, s)) for s in scopes)), set())
        for tensor in node.inputs:
            found = found & self._touching.get((family, tensor), set()) or found
        return found

    def _rule_calls(self, backward_pass: list[int]) -> list[_RuleCall]:
        """Cuts a backward pass into the calls of rules, each of which makes its nodes in a row."""
        calls: list[_RuleCall] = []
        for rule, run in groupby(backward_pass, lambda i: self._nodes[i].stack.gradient_rule):
            call = None
            for index in run:
                node = self._nodes[index]
                if rule is None or node.type in CONSTANT:
                    continue
                candidates = self._candidates(node, _family(rule))
                if not (call and candidates & call.candidates) or self._begins_again(call, node):
                    calls.append(call := _RuleCall(candidates))
                call.narrow(candidates)
                call.members.append(index)
        return calls

    def _begins_again(self, call: _RuleCall, node: Node) -> bool:
        """Whether a node repeats one that opened the call, by the same line or another."""
        members, family = set(call.members), _family(node.stack.gradient_rule or "")
        reads_forward = any((family, tensor) in self._touching for tensor in node.inputs)
        if node.type == self._nodes[call.members[0]].type and not reads_forward:
            return True
        openers = (self._nodes[i] for i in members if members.isdisjoint(self._sources[i]))
        return any(node.type == opener.type and node.stack is opener.stack for opener in openers)

    def _follow_gradients(self, calls: list[_RuleCall], backward_pass: list[int]) -> None:
        """Where one call hands a gradient to another, the other's op gave a tensor to its op."""
        givers = {index: [call] for call in calls for index in call.members}
        for index in backward_pass:
            if self._nodes[index].type == "AddN" and index not in givers:  # It sums gradients.
                givers[index] = [c for s in self._sources[index] for c in givers.get(s, ())]
        handovers = dict.fromkeys(
            (giver, taker)
            for taker in calls
            for index in taker.members
            for source in self._sources[index]
            for giver in givers.get(source, ())
            if giver is not taker
        )
        for giver, taker in [*handovers, *reversed(handovers), *handovers]:
            ways = {op: self._next_back(op) or taker.candidates for op in giver.candidates}
            taker.narrow(set().union(*ways.values()))
            giver.narrow({op for op, way in ways.items() if way & taker.candidates})

    def _find_next_back(self, index: int) -> set[int]:
        """The nodes whose rules can get a gradient from this node's; none if that is not known."""
        found: set[int] = set()
        waiting = [index]
        while waiting:
            node = self._nodes[at := waiting.pop()]
            operands = node.inputs if node.type in GRADIENT_PASSING else node.inputs[:1]
            if any(tensor not in self._made_by for tensor in operands):
                return set()  # It came through something without a record, as eager `tf.identity`.
            new = set(self._sources[at]) - found
            found |= new
            waiting += [source for source in new if self._nodes[source].type in GRADIENT_PASSING]
        return found

    def _choose(self, calls: list[_RuleCall]) -> None:
        """A pass calls each op's rule once, and goes from later ops to earlier ones."""
        taken = {op for call in calls if len(call.candidates) == 1 for op in call.candidates}
        for call in calls:
            call.narrow(call.candidates - taken)
            left = {op: self._found.get(op, op) for op in call.candidates}  # Of second gradients.
            stacks = (self._nodes[op].stack for op in left.values())
            if len({(stack.user_frame, stack.layers) for stack in stacks}) == 1:
                taken.add(max(left))
                self._found.update(dict.fromkeys(call.members, left[max(left)]))
