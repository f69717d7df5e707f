"""A finished function: its definition, side by side with the graph that it was made from."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import tensorflow as tf

from tfdbg_sql.dump.modes import FEW_ELEMENTS
from tfdbg_sql.record import internals
from tfdbg_sql.record.readings import Reading

LOOPS = ("While", "StatelessWhile")
CALLS = ("PartitionedCall", "StatefulPartitionedCall")
MEETS_OTHERS = re.compile("Collective|Nccl|Send|Recv")  # Such an op waits for other replicas.
_USUAL_BATCH = 32
# The attributes in which an op names the functions that it runs.
_CALLEES = {
    **dict.fromkeys(CALLS, ("f",)),
    **dict.fromkeys(LOOPS, ("cond", "body")),
    **dict.fromkeys(("If", "StatelessIf"), ("then_branch", "else_branch")),
    **dict.fromkeys(("Case", "StatelessCase"), ("branches",)),
}


class Output(NamedTuple):
    """A tensor of a function, which may be traced."""

    reference: str  # By which a node of the definition takes it.
    op_name: str
    slot: int
    dtype: Any
    shape: Any
    size: int | None
    tensor_id: int
    is_landmark: bool = False  # Whether it gets a projection.

    @property
    def may_be_few(self) -> bool:
        """Whether it may turn out to have so few elements that they are kept."""
        return self.shape.rank is None or math.prod(filter(None, self.shape)) <= FEW_ELEMENTS

    @property
    def likely_size(self) -> int:
        """With a usual batch in the place of each dimension that is not known."""
        if self.size is not None:
            return self.size
        dims = (None,) * 3 if self.shape.rank is None else self.shape
        return math.prod(_USUAL_BATCH if dim is None else dim for dim in dims)


class Step(NamedTuple):
    """An op, or an argument."""

    name: str  # In the definition, which is not always the op's.
    op: Any
    node: Any  # None for an argument.


@dataclass(eq=False)
class Function:
    name: str
    graph: Any
    graph_id: str
    arguments: list[Any]  # A gradient may later give the graph more of them,
    returned: list[Any]  # and of these.
    tensor_ids: dict[str, list[int]]  # Of the ops whose outputs are to be traced.
    readings: list[Reading]
    is_of_dataset: bool = False

    @cached_property
    def definition(self) -> Any:
        return internals.function_definition(self.name)

    @cached_property
    def steps(self) -> dict[str, Step]:
        """In the order in which the program made them, which the nodes have too."""
        names = (argument.name for argument in self.definition.signature.input_arg)
        arguments = {
            tensor.op.name: name for tensor, name in zip(self.arguments, names, strict=True)
        }
        nodes, steps = iter(self.definition.node_def), {}
        for op in self.graph.get_operations():
            if name := arguments.get(op.name):
                steps[name] = Step(name, op, None)
            elif (node := next(nodes, None)) is not None:
                if node.op != op.type:
                    raise ValueError(
                        f"{self.name} defines {node.name} where its graph has {op.name}"
                    )
                steps[node.name] = Step(node.name, op, node)
        return steps

    @cached_property
    def results(self) -> list[str]:
        return [self.definition.ret[each.name] for each in self.definition.signature.output_arg]

    @property
    def is_compiled(self) -> bool:
        return internals.must_compile(self.definition)

    @property
    def verdict(self) -> Output | None:
        """Of a loop's condition, the boolean that it returns."""
        reference = self.results[0]
        while (step := self.steps[source_of(reference)[0]]).op.type == "Identity":
            reference = step.node.input[0]
        is_flag = (each for each in self.outputs(step) if each.dtype.is_bool and each.shape == ())
        return next((each for each in is_flag if each.reference == reference), None)

    def reference(self, tensor: Any) -> str:
        """By which a node of the definition takes a tensor of the graph."""
        step = self._steps_by_op[tensor.op.name]
        if step.node is None:
            return step.name
        return [reference for reference, _ in typed_outputs(step.node)][int(tensor.value_index)]

    @cached_property
    def _steps_by_op(self) -> dict[str, Step]:
        return {step.op.name: step for step in self.steps.values()}

    def outputs(self, step: Step) -> Iterator[Output]:
        """Those to trace. The op may have more outputs by now than it has in this definition."""
        if tensor_ids := self.tensor_ids.get(step.op.name):
            references = [step.name] if step.node is None else dict(typed_outputs(step.node))
            found = zip(references, step.op.outputs, tensor_ids, strict=False)
            for slot, (reference, tensor, tensor_id) in enumerate(found):
                form = tensor.dtype, tensor.shape, tensor.shape.num_elements()
                yield Output(reference, step.op.name, slot, *form, tensor_id)


Lookup = Callable[[str], Function | None]


def callees(node: Any) -> list[Any]:
    """The places in a node that name a function which it runs. Each has a `name`."""
    if node is None or node.op not in _CALLEES:
        return []
    attributes = [node.attr[name] for name in _CALLEES[node.op]]
    return [named for each in attributes for named in each.list.func or [each.func]]


def known_callees(steps: list[Step], lookup: Lookup) -> list[Function]:
    names = (callee.name for step in steps for callee in callees(step.node))
    return [function for name in names if (function := lookup(name))]


def source_of(reference: str) -> tuple[str, int | None]:
    """The step that an input comes from. For a call also which result, or None if it only waits."""
    name, *rest = reference.split(":")
    return (name[1:], None) if name.startswith("^") else (name, int(rest[-1]) if rest else 0)


def typed_outputs(node: Any) -> Iterator[tuple[str, Any]]:
    """The reference to each output of a node, and its dtype."""
    definition = internals.op_definition(node.op)

    def value(name: str) -> Any:
        if name in node.attr:
            return node.attr[name]
        return next(each.default_value for each in definition.attr if each.name == name)

    for output in definition.output_arg:
        if output.type_list_attr:
            types = value(output.type_list_attr).list.type
        else:
            types = [output.type or value(output.type_attr).type]
            types *= value(output.number_attr).i if output.number_attr else 1
        for index, dtype in enumerate(types):
            yield f"{node.name}:{output.name}:{index}", tf.as_dtype(dtype)
