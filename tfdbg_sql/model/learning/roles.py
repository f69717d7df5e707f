"""The other parts of a learner that the rules ask about, each in its role."""

from collections.abc import Iterator
from typing import NamedTuple

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.learning.criteria import Criterion
from tfdbg_sql.model.learning.flow import Output, back, forth, in_order, reach, skipping
from tfdbg_sql.model.learning.network import Network


class Role(NamedTuple):
    """The fields are columns of `role_links`. The package's docstring lists the roles."""

    role: str
    part: Output
    other_part: Output | None = None
    variable_id: int | None = None


def of_outputs(network: Network, criteria: list[Criterion]) -> Iterator[Role]:
    for each in network.forward:
        if each in network.live and each.type in traits.SQUASHING | traits.NORMALIZER:
            given = each.inputs.get(0)
            if each.type in ("Softmax", "LogSoftmax") and each.layer_class != "MultiHeadAttention":
                yield Role("softmax", each, given)
            first = given and skipping(given, traits.RESHAPING)
            if first and first.type in traits.SQUASHING and each not in network.before_weights:
                yield Role("squashed_twice", first, each)
    for one in criteria:
        takes_logits = (one.task, one.takes) == ("binary", "logits") and not one.is_bypassed
        if takes_logits and one.activation_part.type in traits.SQUASHING:
            yield Role("squashed_twice", one.activation_part, one.part)


def matches(network: Network) -> Iterator[Output]:
    """The ops in which a metric tests whether a prediction is right."""
    for each in network.forward:
        if each.type == "Equal" and each not in network.in_training and len(each.sources) == 2:
            target, prediction = sorted(each.sources, key=network.after_weights.__contains__)
            is_label = target in network.with_data and target not in network.after_weights
            if is_label and prediction in network.after_weights:
                yield each


def of_metrics(network: Network) -> Iterator[Role]:
    for match in matches(network):
        for operand in match.sources:
            made = skipping(operand, traits.RESHAPING)
            if made.type == "ArgMax":
                yield Role("argmax", made, made.inputs.get(0))
            elif operand not in network.after_weights:
                yield Role("matched_target", match, operand)
            elif made.type in traits.SQUASHING | traits.ADDING | traits.LAYER:
                yield Role("matched_scores", match, made)


def of_batches(network: Network, criteria: list[Criterion]) -> Iterator[Role]:
    firsts = [given for _, given in network.products.values() if given not in network.after_weights]
    indices = (each for lookup in network.lookups for each in lookup.sources)
    targets = (each.target_part for each in criteria if each.has_labels and each.is_in_training)
    given = (e for e in (*firsts, *indices, *targets) if e in network.in_training)
    for entry in dict.fromkeys(filter(None, map(network.entry_of, given))):
        yield Role("batch", entry)


def of_penalties(network: Network, criteria: list[Criterion]) -> Iterator[Role]:
    """The terms of a loss that are no criterion."""
    errors = {each.error_part for each in criteria if each.is_in_training}
    judged, before_errors = reach(errors, forth), reach(errors, back)
    totals = reach(network.losses, lambda e: () if e in errors else judged.intersection(e.sources))
    for total in in_order(totals - errors):
        if total.type in traits.GATHERING_TERMS and total in judged:
            error = next(each for each in total.sources if each in judged)
            for term in total.sources:
                for each in _terms(term) if term not in judged else ():
                    if each in network.after_gradients or _has_target(each, before_errors, network):
                        yield Role("other_term", each)
                    elif each in network.live:
                        yield Role("penalty", each, error)


def _has_target(term: Output, before_errors: set[Output], network: Network) -> bool:
    """Whether data goes into it past all weights, or through another model, such as a teacher."""
    past = reach([term], lambda each: () if each in network.weighing else back(each))
    return not past.isdisjoint(network.entries) or not past & network.weighing <= before_errors


def _terms(total: Output) -> list[Output]:
    def summed(output: Output) -> list[Output]:
        return output.sources if output.type == "AddN" or output.type in traits.ALIAS else []

    return in_order(each for each in reach([total], summed) if not summed(each))


def penalised(penalty: Output, network: Network) -> Output | None:
    """The product whose weight or result one of Keras's regularizers is about."""
    behind = reach([penalty], lambda each: () if each in network.products else back(each))
    frames = (frame for each in behind for frame in each.op.stack.frames)
    if not any(frame.is_keras and "regularizers" in str(frame.file_path) for frame in frames):
        return None
    read = {each.variable_id for each in behind}
    products = (e for e, (weight, _) in network.products.items() if weight.variable_id in read)
    return next(iter(in_order(behind & network.products.keys())), None) or next(products, None)


def of_updates(network: Network) -> Iterator[Role]:
    """What hand-written descent subtracts from each weight, and the rate within that."""
    for write in network.updates:
        reads = [
            e for e in network.reads.get(write.variable_id or 0, ()) if e in network.in_training
        ]
        if not reads or not (change := write.inputs.get(1)):
            continue
        if write.type == "AssignVariableOp" and change.type in traits.SUMMING:
            is_old = [each.variable_id == write.variable_id for each in change.sources]
            change = change.sources[1] if is_old == [True, False] else None
        elif write.type not in traits.INCREMENT:
            continue
        if change:
            yield Role("update", change, reads[0], write.variable_id)
            rates = [each for each in change.sources if each.size == 1]
            if change.type == "Mul" and len(rates) == 1:
                yield Role("rate", rates[0])
