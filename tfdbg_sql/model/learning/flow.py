"""The outputs of a run's ops as one graph, across calls, loops and eager code."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.dataflow import Dataflow
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.flow import distinct_rows
from tfdbg_sql.model.graphs import Op, split_tensor_name

Key = tuple[int, int, int]  # An op's id, a slot and a lane.
Forms = dict[Key, tuple[int | None, bool]]  # The size of each traced output, and if it is floats.


@dataclass(eq=False)
class Output:
    """One output of one op, in all steps. An eager op has a *lane* for each time in a step."""

    op: Op | EagerOp
    slot: int
    lane: int
    type: str  # The op's; Identity where it only hands on what comes from another graph.
    size: int | None
    is_float: bool
    inputs: dict[int, "Output"] = field(default_factory=dict, repr=False)  # By position.
    takers: list["Output"] = field(default_factory=list, repr=False)
    variable_id: int | None = None  # That it reads or writes.

    def __hash__(self) -> int:
        """Not by address, so that a set of outputs has one order in every process."""
        return hash(self.key)

    @property
    def key(self) -> Key:
        return self.op.op_id, self.slot, self.lane

    @property
    def sources(self) -> list["Output"]:
        return list(self.inputs.values())

    @property
    def slopes(self) -> list["Output"]:
        """The sources that a gradient goes back to."""
        if self.type in traits.CUTTING:
            return []
        return [each for at, each in self.inputs.items() if traits.carries_values(self.type, at)]

    @property
    def layer_class(self) -> str:
        return (self.op.layers and self.op.layers[-1].class_name) or ""


Step = Callable[[Output], Iterable[Output]]


def reach(starts: Iterable[Output], step: Step) -> set[Output]:
    """The starts, and all that the steps lead to from them."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        for each in step(waiting.pop()):
            if each not in found:
                found.add(each)
                waiting.append(each)
    return found


def forth(output: Output) -> list[Output]:
    return [each for each in output.takers if not each.op.is_gradient]


def back(output: Output) -> list[Output]:
    return output.sources


def forth_with_slope(output: Output) -> list[Output]:
    return [each for each in forth(output) if output in each.slopes]


def in_order(outputs: Iterable[Output]) -> list[Output]:
    return sorted(outputs, key=lambda each: each.key)


def skipping(output: Output, types: traits.Trait) -> Output:
    """Goes back along first inputs, past ops of these types, until different ways meet."""
    seen = set()
    while output.type in types and 0 in output.inputs and output not in seen:
        seen.add(output)
        is_meeting = output.type == "Identity" and len(output.inputs) > 1
        if len(origins := _origins(output) if is_meeting else [output.inputs[0]]) != 1:
            break
        output = origins[0]
    return output


def _origins(meeting: Output) -> list[Output]:
    """What a loop only hands round has one."""
    ways = reach([meeting], lambda each: each.sources if each.type in traits.ALIAS else ())
    return [each for each in ways if each.type not in traits.ALIAS or not each.inputs]


class Flow:
    """It has no edge for a shape, a seed or a variable's handle."""

    def __init__(self, dataflow: Dataflow, lanes: Numbers, forms: Forms) -> None:
        self._dataflow, self._eager, self._lanes = dataflow, dataflow.eager, lanes
        self._forms = forms
        self._outputs: dict[Key, Output] = {}
        self._unlinked: list[Output] = []
        self._eager_inputs: dict[tuple[int, int], dict[int, Output]] = {}
        self._variables = {(a.op.op_id, 0): a.variable_id for a in dataflow.accesses[::-1]}
        self._arguments: dict[Op, Output] = {}
        self._add_eager_ops()
        for op in dataflow.graphs.ops:
            if op.graph.root.role != "data" and dataflow.graph_flow.has_run(op.graph.root):
                self._output(op, 0, 0)
        while self._unlinked:
            self._link(self._unlinked.pop())
        self.outputs = in_order(self._outputs.values())
        self._by_tf_id = np.argsort(self._eager.out_tf_ids, kind="stable")
        self._tf_ids = self._eager.out_tf_ids[self._by_tf_id]

    def named(self, said: dict[str, Any]) -> Iterator[Output]:
        """The outputs that a note of the recorder's names."""
        for name in said["tensors"]:
            if "graph" in said:
                op_name, slot = split_tensor_name(name)
                graph = self._dataflow.graphs.by_id.get(said["graph"])
                op = graph and graph.last_named(op_name)
                key = op and (op.op_id, slot, 0)
            else:
                at = self._tf_ids.searchsorted(name)
                is_there = at < len(self._tf_ids) and self._tf_ids[at] == name
                key = self._eager_key(self._by_tf_id[at]) if is_there else None
            if key and key in self._outputs:
                yield self._outputs[key]

    def _eager_key(self, at: int) -> Key:
        row = self._eager.out_rows[at]
        op = self._eager.executions.op_at(row)
        return op.op_id, int(self._eager.out_slots[at]), int(self._lanes[row])

    def _output(self, op: Op | EagerOp, slot: int, lane: int) -> Output:
        if (key := (op.op_id, slot, lane)) not in self._outputs:
            form = self._forms.get(key, (None, True))
            self._outputs[key] = Output(op, slot, lane, op.type, *form)
            self._unlinked.append(self._outputs[key])
        return self._outputs[key]

    def _add_eager_ops(self) -> None:
        eager, lanes, graph_flow = self._eager, self._lanes, self._dataflow.graph_flow
        codes, rows = eager.executions.op_codes, eager.in_rows
        # The last time stands: in the first step, an input may come straight from being made.
        from_end = distinct_rows(codes[rows][::-1], lanes[rows][::-1], eager.in_positions[::-1])
        for at in (len(rows) - 1 - from_end)[::-1].tolist():
            op, lane = eager.executions.op_at(rows[at]), int(lanes[rows[at]])
            position, made = int(eager.in_positions[at]), eager.in_sources[at]
            self._output(op, 0, lane)
            if position == 0 and traits.variables_used(op.type):
                self._variables[op.op_id, lane] = int(eager.in_tf_ids[at])
            elif made >= 0:
                maker = eager.executions.op_at(eager.out_rows[made])
                source = self._output(maker, *self._eager_key(made)[1:])
                self._eager_inputs.setdefault((op.op_id, lane), {})[position] = source
                # Only under a tape is a function part of a larger computation.
                callee = op.type.startswith("__forward_") and graph_flow.callees.get(op)
                if taker := callee and graph_flow.signature(callee).takers.get(position):
                    self._arguments[taker] = source

    def _link(self, output: Output) -> None:
        if crossed := self._crossed(output):
            output.type, output.inputs = "Identity", dict(enumerate(crossed))
        elif output.type not in traits.SHAPE_READER | traits.RANDOM | traits.FEEDING:
            first = traits.variables_used(output.type)
            given = self._given(output).items()
            output.inputs = {at: each for at, each in given if at >= first}
            if first:
                output.variable_id = self._variables.get((output.op.op_id, output.lane))
        for source in dict.fromkeys(output.sources):
            source.takers.append(output)

    def _given(self, output: Output) -> dict[int, Output]:
        if isinstance(op := output.op, EagerOp):
            return self._eager_inputs.get((op.op_id, output.lane), {})
        edges = enumerate(self._dataflow.graph_flow.inputs(op))
        return {at: self._output(edge.source, edge.slot, 0) for at, edge in edges if edge}

    def _crossed(self, output: Output) -> list[Output]:
        """What it can stand for, if it is an argument or a result."""
        flow, op, slot = self._dataflow.graph_flow, output.op, output.slot
        if op.type == "IdentityN":
            return list(filter(None, [self._given(output).get(slot)]))
        if isinstance(op, EagerOp):
            results = flow.signature(flow.callees[op]).results if op in flow.callees else []
            return [self._output(result, 0, 0) for result in results[slot : slot + 1]]
        if op in self._arguments:
            return [self._arguments[op]]
        edges = flow.crossings.get((op, slot), ())
        return list(dict.fromkeys(self._output(edge.source, edge.slot, 0) for edge in edges))
