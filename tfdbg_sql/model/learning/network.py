"""Sorts the outputs of a run: what is data, what has met weights, and what is trained on."""

from collections import defaultdict
from functools import cached_property
from typing import Any, NamedTuple

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.learning.flow import (
    Flow,
    Output,
    back,
    forth,
    forth_with_slope,
    reach,
    skipping,
)
from tfdbg_sql.model.notes import Notes

_MOST_AXES = 6  # A constant of so few integers is a shape, or a list of axes.


class Gradient(NamedTuple):
    """What a tape was asked for."""

    losses: list[Output]
    reached: dict[int, bool]  # Whether each variable that was asked for got a gradient.
    watched: list[int]


class Network:
    def __init__(self, flow: Flow, notes: Notes, written: set[int]) -> None:
        self.written = written  # The variables that change after they are made.
        self.gradients = list(notes.read("gradient", lambda note: _gradient(flow, note.said)))
        backward = [each for each in flow.outputs if each.op.is_gradient]
        self.after_gradients = after_gradients = reach(backward, lambda each: each.takers)
        self.updates = [each for each in flow.outputs if _is_update(each, after_gradients)]
        self.forward = [e for e in flow.outputs if e not in after_gradients and not _is_setting(e)]
        self.losses = [loss for gradient in self.gradients for loss in gradient.losses]
        self.in_training = reach([*backward, *self.losses], back)

        self.reads: dict[int, list[Output]] = defaultdict(list)
        for each in self.forward:
            if each.type in traits.READ and each.variable_id is not None:
                self.reads[each.variable_id].append(each)
        updated = {each.variable_id for each in self.updates}
        self.trained = {id_ for id_ in self.reads if id_ in updated}
        # A gradient for a trained variable could pass through these.
        self.live = reach((e for id_ in self.trained for e in self.reads[id_]), forth_with_slope)

        # The ops that multiply by a weight, each with that weight's read and its other input.
        self.products = {e: pair for e in self.forward if (pair := _weight_and_input(e))}
        self.lookups = [each for each in self.forward if _is_lookup(each)]
        self.weighing = {*self.products, *self.lookups}
        self.after_weights = reach(self.weighing, forth)
        self.before_weights = reach((given for _, given in self.products.values()), back)
        self.entries = {each for each in self.forward if _is_entry(each)}
        self.with_data = reach(self.entries, forth)
        self.with_chance = reach((e for e in self.forward if e.type in traits.RANDOM), forth)

    def is_constant(self, output: Output) -> bool:
        kinds = (self.with_data, self.with_chance, self.live, self.after_weights)
        return not any(output in kind for kind in kinds)

    def is_given(self, output: Output) -> bool:
        """Whether it is something that a prediction could be compared with."""
        return output not in self.live and not self.is_constant(output)

    def entry_of(self, output: Output) -> Output | None:
        """Where the data of an output comes in, or is cut from a larger tensor."""
        seen = set()
        while output not in self.entries and output.type not in traits.PICKING:
            seen.add(output)
            sources = [e for e in output.slopes or output.sources if e in self.with_data]
            if not (sources := [each for each in sources if each not in seen]):
                return None
            output = sources[0]
        return output

    @cached_property
    def is_adversarial(self) -> bool:
        """Whether one loss is taken through weights that another trains, as a generator's is."""
        for gradient in self.gradients if len(self.gradients) > 1 else ():
            own = reach((e for id_ in gradient.reached for e in self.reads[id_]), forth_with_slope)
            on_the_way = own & reach(gradient.losses, back) & self.products.keys()
            passed = {self.products[each][0].variable_id for each in on_the_way}
            others = (
                e.reached for e in self.gradients if e.reached.keys().isdisjoint(gradient.reached)
            )
            if any(not passed.isdisjoint(reached) for reached in others):
                return True
        return False


def weight_behind(output: Output) -> Output | None:
    """The read of a variable, if the output is no more than that."""
    read = skipping(output, traits.RESHAPING | traits.SPLITTING)
    return read if read.type == "ReadVariableOp" else None


def _gradient(flow: Flow, said: dict[str, Any]) -> Gradient:
    reached = dict(zip(map(int, said["variables"]), map(bool, said["reached"]), strict=True))
    return Gradient(list(flow.named(said)), reached, list(map(int, said["watched"])))


def _is_update(output: Output, after_gradients: set[Output]) -> bool:
    is_write = output.type in traits.WRITE and output.type not in traits.GAP
    return is_write and (output in after_gradients or output.op.phase == "update")


def _is_setting(output: Output) -> bool:
    """Whether only an optimizer needs it, as a slot or a learning rate."""
    return output.op.phase == "update" and not output.op.layers


def _weight_and_input(output: Output) -> tuple[Output, Output] | None:
    if output.type not in traits.LAYER or output.slot:
        return None
    operands = output.sources[-2:]
    reads = list(map(weight_behind, operands))
    if len(operands) < 2 or all(reads) or not (read := reads[0] or reads[1]):
        return None
    return read, operands[reads.index(None)]


def _is_lookup(output: Output) -> bool:
    is_of_weights = output.type in traits.PICKING and bool(
        weight_behind(output.inputs.get(0, output))
    )
    return output.type == "ResourceGather" or (is_of_weights and output.type != "StridedSlice")


def _is_entry(output: Output) -> bool:
    if output.type in traits.CONSTANT:
        return (output.size or 0) > (1 if output.is_float else _MOST_AXES)
    is_call = isinstance(getattr(output.op, "called", None), str)
    is_fed = is_call or output.type in traits.PLACEHOLDER | traits.ITERATOR_READ
    return is_fed and output.type != "Identity" and output.size != 1
