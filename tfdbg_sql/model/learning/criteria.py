"""The ops in which a loss compares a prediction with its target, and what kind of loss each is."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.learning.flow import Output, forth, in_order, reach, skipping
from tfdbg_sql.model.learning.network import Network, weight_behind

_RANGES = {
    "Softmax": (0.0, 1.0),
    "Sigmoid": (0.0, 1.0),
    "Tanh": (-1.0, 1.0),
    "Softsign": (-1.0, 1.0),
    "Relu6": (0.0, 6.0),
    **dict.fromkeys(("Relu", "Softplus", "Exp"), (0.0, math.inf)),
    **dict.fromkeys(("Elu", "Selu", "LeakyRelu", "linear"), (-math.inf, math.inf)),
}


class Comparison(NamedTuple):
    part: Output
    task: str  # sparse, categorical, binary, margin or values.
    takes: str  # logits, probabilities or values.
    scores: Output
    target: Output
    error: Output


class Criterion(NamedTuple):
    """The fields are the columns of `criterion_links`."""

    part: Output
    task: str
    takes: str
    scores_part: Output
    target_part: Output
    error_part: Output
    prediction_part: Output
    activation_part: Output
    activation: str | None
    lowest: float | None
    highest: float | None
    is_bypassed: bool
    is_transposed: bool
    has_labels: bool
    is_weighted: bool
    is_in_training: bool


def criteria(network: Network) -> list[Criterion]:
    last = (each for each in network.forward if each not in network.before_weights)
    found = [_criterion(one, network) for each in last for one in _comparison(each, network)]
    # One term of a binary cross-entropy looks like all of a categorical one.
    binary = {each.prediction_part for each in found if each.task == "binary"}
    return [e for e in found if e.task != "categorical" or e.prediction_part not in binary]


def _comparison(output: Output, network: Network) -> Iterator[Comparison]:
    if len(operands := output.sources) != 2 or output.slot:
        return
    scores, target = operands if operands[0] in network.live else operands[::-1]
    if scores not in network.live or not network.is_given(target):
        return
    if output.type in traits.CROSS_ENTROPY:
        task = "sparse" if output.type.startswith("Sparse") else "categorical"
        log = skipping(scores, traits.ORDER_KEEPING)
        if log.type == "Log" and log.sources:
            yield Comparison(output, task, "probabilities", log.sources[0], target, output)
        else:
            yield Comparison(output, task, "logits", scores, target, output)
    elif output.type == "SquaredDifference" or (
        output.type == "Sub" and _taken_by(output, traits.DISTANCE)
    ):
        yield Comparison(output, "values", "values", scores, target, output)
    elif output.type in traits.WEIGHTING:
        scores = skipping(_unsigned(scores), traits.ORDER_KEEPING)
        yield from _of_product(output, scores, _unsigned(target), network)


def _of_product(
    output: Output, scores: Output, target: Output, network: Network
) -> Iterator[Comparison]:
    total = _taken_by(output, traits.SUMMING)
    other = total and next((each for each in total.sources if each is not output), None)
    if scores.type == "LogSoftmax" and scores.sources:
        yield Comparison(output, "categorical", "logits", scores.sources[0], target, output)
    elif output.type == "Xlogy" or (scores.type == "Log" and scores.sources):
        given = scores if output.type == "Xlogy" else scores.sources[0]
        inner = _unguarded(given, network)
        if (complement := _complement(inner, network)) and total:
            if label := _complement(skipping(target, traits.ORDER_KEEPING), network):
                yield Comparison(output, "binary", "probabilities", complement, label, total)
        elif not (other and _unguarded(other, network) is inner):  # That is Poisson's loss.
            yield Comparison(output, "categorical", "probabilities", given, target, output)
    elif total and _complement(total, network):
        yield Comparison(output, "margin", "values", scores, target, output)
    elif total and other in network.live and _taken_by(scores, traits.SOFTPLUS_PART):
        is_whole = other is not None and (other.type == "Softplus" or total.type != "Sub")
        error = total if is_whole else _taken_by(total, traits.ADDITION) or total
        label = _complement(target, network) or target
        yield Comparison(output, "binary", "logits", scores, label, error)


def _criterion(comparison: Comparison, network: Network) -> Criterion:
    part, task, takes, scores, target, error = comparison
    prediction = _unguarded(scores, network) if takes == "probabilities" else _unshaped(scores)
    # Keras takes the logits from behind a last softmax or sigmoid, which then may never run.
    bypassed = _squashing_beside(prediction) if takes == "logits" else None
    activation = bypassed or skipping(prediction, traits.RESHAPING | traits.SPLITTING)
    name = _activation_name(activation, network)
    lowest, highest = _RANGES.get(name or "", (None, None))
    behind = skipping(activation.inputs.get(0, activation), traits.ORDER_KEEPING)
    is_scaled = skipping(target, traits.ORDER_KEEPING).type in ("Mul", "RealDiv") and error is part
    return Criterion(
        part,
        task,
        takes,
        scores,
        target,
        error,
        prediction,
        activation,
        name,
        lowest,
        highest,
        is_bypassed=bypassed is not None,
        is_transposed=name == "Softmax" and behind.type == "Transpose" and behind is not prediction,
        has_labels=target in network.with_data
        and target not in network.after_weights
        and not (is_scaled and part.type == "Mul" and task == "categorical"),
        is_weighted=_is_weighted(error, network),
        is_in_training=part in network.in_training,
    )


def _is_weighted(error: Output, network: Network) -> bool:
    """By class, by sample or by a mask."""
    later = reach([error], lambda each: (e for e in forth(each) if (e.size or 2) > 1))
    factors = (e for each in later - {error} if each.type in traits.WEIGHTING for e in each.sources)
    return any(each not in later and each in network.with_data for each in factors)


def _activation_name(output: Output, network: Network) -> str | None:
    if output.type in _RANGES:
        return output.type
    if output.type == "RealDiv" and output.inputs.get(0, output).type == "Exp":
        return (
            "Softmax"
            if skipping(output.inputs.get(1, output), traits.ORDER_KEEPING).type == "Sum"
            else None
        )
    is_shifted = output.type in traits.ADDING and any(map(weight_behind, output.sources))
    return "linear" if is_shifted or output in network.products else None


def _squashing_beside(logits: Output) -> Output | None:
    shaped = reach([logits], lambda each: (e for e in forth(each) if e.type in traits.RESHAPING))
    takers = in_order(taker for each in shaped for taker in forth(each))
    own = (e for e in takers if e.type in traits.SQUASHING and e.op.layers)
    return next(own, None) if logits.type not in traits.SQUASHING else None


def _unshaped(scores: Output) -> Output:
    """Without what the loss does to their shape, such as to move the classes to the end."""
    scores = skipping(scores, traits.ORDER_KEEPING)
    is_moved = scores.type == "Transpose" and not scores.op.layers and 0 in scores.inputs
    return skipping(scores.inputs[0], traits.ORDER_KEEPING) if is_moved else scores


def _unguarded(output: Output, network: Network) -> Output:
    """Without what keeps a logarithm safe: a clip, an added constant, a division by the sum."""
    seen = set()
    while (output := skipping(output, traits.ORDER_KEEPING)) not in seen:
        seen.add(output)
        if guarded := _guarded_by(output, network):
            output = guarded
        elif output.type == "RealDiv" and len(varying := _varying(output, network)) == 2:
            share, total = varying[0], skipping(varying[1], traits.ORDER_KEEPING)
            total = skipping(_guarded_by(total, network) or total, traits.ORDER_KEEPING)
            if share.type != "Exp" and total.type == "Sum" and share in total.sources:
                output = share
    return output


def _guarded_by(output: Output, network: Network) -> Output | None:
    """What it clips, or adds a constant to."""
    varying = _varying(output, network)
    is_guard = output.type in traits.CLIPPING | traits.ADDITION and len(varying) == 1
    return varying[0] if is_guard else None


def _varying(output: Output, network: Network) -> list[Output]:
    return [each for each in output.sources if not network.is_constant(each)]


def _complement(output: Output, network: Network) -> Output | None:
    """The x of `1 - x`."""
    is_one = output.type == "Sub" and len(output.inputs) == 2
    return output.inputs[1] if is_one and network.is_constant(output.inputs[0]) else None


def _unsigned(output: Output) -> Output:
    return output.sources[0] if output.type == "Neg" and output.sources else output


def _taken_by(output: Output, types: traits.Trait) -> Output | None:
    return next((each for each in in_order(forth(output)) if each.type in types), None)
