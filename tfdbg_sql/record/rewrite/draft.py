"""The definition of a twin, while it is being made."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import tensorflow as tf

from tfdbg_sql.record.readings import Reading, as_probe
from tfdbg_sql.record.rewrite.functions import LOOPS, Function, Output, Step, callees
from tfdbg_sql.record.rewrite.landmarks import landmarks
from tfdbg_sql.record.rewrite.liveness import Live, Results
from tfdbg_sql.record.rewrite.nodes import Nodes


class Part(NamedTuple):
    """A function that a node runs."""

    place: Any  # Where the node names it.
    results: Results  # That are needed of it.
    role: str  # cond or body in a loop, and otherwise empty.


class Draft(Nodes):
    def __init__(self, function: Function, live: Live, name: str) -> None:
        self.function = function
        self.live = live
        super().__init__(type(function.definition)())
        self.definition.CopyFrom(function.definition)
        self.rename(name)
        nodes = {node.name: node for node in self.definition.node_def}
        # Those that run, with this definition's nodes.
        self.steps = [
            Step(name, step.op, nodes.get(name))
            for name, step in function.steps.items()
            if name in live.steps
        ]
        self._landmarks = landmarks(self.steps, function.results)

    def outputs(self, step: Step) -> Iterator[Output]:
        """Those to trace. Of a loop or a branching, a result that nothing needs is not computed."""
        wanted, is_landmark = self.live.wanted.get(step.name), step.name in self._landmarks
        for output in self.function.outputs(step):
            if wanted is None or output.slot in wanted:
                yield output._replace(is_landmark=True) if is_landmark else output

    def take(self, readings: list[Reading], is_compiled: bool) -> str:
        """Adds what takes readings, and returns the reference to all their figures."""
        figures = []
        for reading in readings:
            for tensors in reading.tensors:
                dtypes = tuple(each.dtype for each in tensors)
                probe = as_probe(reading.meter, dtypes, is_compiled)
                call = self.inline if is_compiled else self.call
                figures.append(call(probe, *map(self.function.reference, tensors)))
        return self.join(figures, tf.float64)

    def parts(self, step: Step) -> list[Part]:
        places = callees(step.node)
        if places and step.node.op in LOOPS:
            condition = Part(places[0], frozenset({0}), "cond")
            return [condition, Part(places[1], self.live.wanted[step.name], "body")]
        return [Part(place, self.live.wanted[step.name], "") for place in places]

    def hold_unneeded_variables(self, results: Results) -> None:
        """In a loop's body. To wait for a loop runs its dead variables, so they must do nothing."""
        signature = self.definition.signature
        for index, (given, result) in enumerate(
            zip(signature.input_arg, signature.output_arg, strict=True)
        ):
            if index not in results:
                self.definition.ret[result.name] = given.name
