"""A run's graphs and their ops, as they were built."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from tfdbg_sql.model.code import Code, Stack
from tfdbg_sql.model.definitions import Definition, load_definitions
from tfdbg_sql.model.layers import Chain
from tfdbg_sql.store.rows import RunTables

Role = Literal["top", "function", "loop", "branch", "data"]

MAX_NESTING = 100
_LOOP = re.compile(r"(^|_)(body|cond)_\d+(_rewritten)?(_grad_\d+)*(_rewritten)?$")
_BRANCH = re.compile(r"(^|_)(true|false|branch\d+)_\d+(_rewritten)?(_grad_\d+)*(_rewritten)?$")
_DATA_WRAPPERS = {"wrapped_fn", "wrapper_fn"}  # Through which tf.data traces a user's function.


def split_tensor_name(tensor_name: str) -> tuple[str, int]:
    name, colon, slot = tensor_name.rpartition(":")
    return (name, int(slot)) if colon and slot.isdecimal() and len(slot) < 9 else (tensor_name, 0)


@dataclass(eq=False)
class Op:
    op_id: int
    graph: "Graph"
    name: str
    type: str
    input_names: list[str]
    output_tensor_ids: list[int]
    stack_id: int | None
    stack: Stack
    wall_time: float
    forward: "Op | None" = None  # The op that it differentiates.
    layers: Chain = ()
    phase: str | None = None

    @cached_property
    def inputs(self) -> "list[tuple[Op, int] | None]":
        """The op and output behind each input name; None where that op has no record."""
        named = map(split_tensor_name, self.input_names)
        sources = ((self.graph.op_named(name, before=self), slot) for name, slot in named)
        return [(op, slot) if op else None for op, slot in sources]

    @property
    def nested_inputs(self) -> list[tuple[str, int]]:
        """The name and slot of each result of a nested call that it takes. Those have no record."""
        return [split_tensor_name(name) for name in self.input_names if "PartitionedCall" in name]

    @property
    def is_gradient(self) -> bool:
        return self.stack.gradient_depth is not None or self.name.startswith("gradient_tape/")


@dataclass(eq=False)
class Graph:
    graph_id: str
    name: str | None = None
    is_recorded: bool = False  # Whether it has a record of its own. TensorFlow 2.1 writes none.
    outer: "Graph | None" = None
    inner: list["Graph"] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    definitions: list[Definition] = field(default_factory=list)  # Distinct ones.

    @cached_property
    def definition(self) -> Definition | None:
        """The fullest. A gradient only adds arguments and results, at the end."""
        return max(self.definitions, key=lambda d: len(d.arguments + d.results), default=None)

    @cached_property
    def by_name(self) -> dict[str, list[Op]]:
        by_name = defaultdict(list)
        for op in self.ops:
            by_name[op.name].append(op)
        return dict(by_name)

    def op_named(self, name: str, before: Op) -> Op | None:
        """The last op of this name that was made before another."""
        for op in reversed(self.by_name.get(name, ())):
            if op.op_id < before.op_id:
                return op
        return None

    def last_named(self, name: str) -> Op | None:
        return self.by_name[name][-1] if name in self.by_name else None

    @property
    def began(self) -> int:
        """The id of its first op, which orders graphs."""
        return self.ops[0].op_id if self.ops else 0

    @cached_property
    def role(self) -> Role:
        if not self.name:
            return "top" if self.is_recorded or self.ops else "function"
        if _BRANCH.search(self.name):
            return "branch"
        if _LOOP.search(self.name):
            return "loop"
        return "data" if self._is_traced_by_tf_data() else "function"

    @cached_property
    def root(self) -> "Graph":
        """The outermost function around it; or the tf.data function, or a Session's graph."""
        if self.outer is None or self.role == "data":
            return self
        return self if self.role == "function" and self.outer.role == "top" else self.outer.root

    @cached_property
    def depth(self) -> int:
        return 0 if self.outer is None else self.outer.depth + 1

    @cached_property
    def is_in_loop(self) -> bool:
        inherited = self.root is not self and self.outer is not None and self.outer.is_in_loop
        return self.role == "loop" or inherited

    def with_outer_graphs(self) -> Iterator["Graph"]:
        """Itself, and the graphs around it as far as its root."""
        yield self
        if self.outer is not None and self.root is not self:
            yield from self.outer.with_outer_graphs()

    def tree(self) -> Iterator["Graph"]:
        """Itself, and the graphs within it that share its root."""
        yield self
        for graph in self.inner:
            if graph.root is self.root:
                yield from graph.tree()

    def _is_traced_by_tf_data(self) -> bool:
        """A function that a tf.data function merely calls has no further wrapper on its stacks."""
        around = self.outer._data_wrappers if self.outer else 0
        return (self.name or "").startswith("Dataset_") or self._data_wrappers > around

    @cached_property
    def _data_wrappers(self) -> int:
        frames = self.ops[0].stack.frames if self.ops else ()
        return sum(frame.func in _DATA_WRAPPERS and frame.is_in("data/ops") for frame in frames)


class Graphs:
    """Every graph that a record names, whether or not its own record is there."""

    def __init__(self, run: RunTables, code: Code) -> None:
        self.by_id: dict[str, Graph] = {}
        self.too_deep: list[int] = []  # Records whose outer graph was ignored.
        columns = "event_id, graph_id, graph_name, outer_graph_id"
        for event_id, graph_id, name, outer_id in run.rows(columns, "graphs", by="event_id"):
            graph = self[graph_id]
            if not graph.is_recorded:
                graph.name, graph.is_recorded = name, True
                if outer_id and not self._nest(graph, self[outer_id]):
                    self.too_deep.append(event_id)
        self.ops: list[Op] = []
        columns = "op_name, op_type, input_names, output_tensor_ids, stack_id, wall_time"
        rows = run.rows(f"op_id, graph_id, graph_name, {columns}", "ops", by="op_id")
        for op_id, graph_id, graph_name, name, op_type, inputs, outputs, stack, time in rows:
            graph = self[graph_id]
            graph.name = graph.name or graph_name
            op = Op(op_id, graph, name, op_type, inputs, outputs, stack, code.stack(stack), time)
            graph.ops.append(op)
            self.ops.append(op)
        for graph_id, definition in dict.fromkeys(load_definitions(run)):
            self[graph_id].definitions.append(definition)

    @cached_property
    def by_name(self) -> dict[str | None, list[Graph]]:
        by_name = defaultdict(list)
        for graph in self.by_id.values():
            by_name[graph.name].append(graph)
        return dict(by_name)

    def __getitem__(self, graph_id: str) -> Graph:
        if graph_id not in self.by_id:
            self.by_id[graph_id] = Graph(graph_id)
        return self.by_id[graph_id]

    @staticmethod
    def _nest(graph: Graph, outer: Graph) -> bool:
        """Refuses a circle, and a nesting deeper than any program's."""
        height, level = 0, graph.inner
        while level:
            height, level = height + 1, [inner for nested in level for inner in nested.inner]
        around: Graph | None = outer
        for _ in range(MAX_NESTING - height):
            if around is graph:
                return False
            if around is None:
                graph.outer = outer
                outer.inner.append(graph)
                return True
            around = around.outer
        return False
