"""Each op that multiplies by a weight, and its surroundings."""

from collections.abc import Iterator
from typing import NamedTuple

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.learning.flow import Output, forth, reach, skipping
from tfdbg_sql.model.learning.network import Network, weight_behind


class Product(NamedTuple):
    """The fields are the columns of `product_links`."""

    part: Output
    input_part: Output
    weight_part: Output
    bias_part: Output | None
    entry_part: Output | None
    stacked_on_part: Output | None
    variable_id: int | None
    is_trained: bool
    is_in_training: bool
    is_first: bool
    is_hidden: bool
    is_normalised: bool
    is_squashed: bool


def products(network: Network) -> Iterator[Product]:
    def leading_to(ends: traits.Trait, through: traits.Trait | None = None) -> set[Output]:
        def step(output: Output) -> list[Output]:
            passes = through is None or output.type in through | ends
            return output.slopes if passes and output not in network.products else []

        return reach((e for e in network.before_weights if e.type in ends), step)

    normalised = leading_to(traits.SPREAD)
    squashed = leading_to(traits.SATURATING, traits.ADDING | traits.RESHAPING | traits.SPLITTING)
    after_variables = reach((e for reads in network.reads.values() for e in reads), forth)
    for output, (weight, given) in network.products.items():
        is_first = given not in network.after_weights
        # Batch normalisation treats a validation in another way, so what it is given counts.
        entry = network.entry_of(given) if given in after_variables else given
        yield Product(
            output,
            given,
            weight,
            _bias(output),
            entry if is_first else None,
            _product_below(given, network),
            weight.variable_id,
            weight.variable_id in network.trained,
            output in network.in_training,
            is_first,
            output in network.before_weights,
            output in normalised,
            output in squashed,
        )


def _bias(product: Output) -> Output | None:
    shaped = reach([product], lambda each: (e for e in forth(each) if e.type in traits.RESHAPING))
    sums = (taker for each in shaped for taker in forth(each) if taker.type in traits.ADDING)
    return next(filter(None, (weight_behind(e) for total in sums for e in total.sources)), None)


def _product_below(output: Output, network: Network) -> Output | None:
    """The product of which the output is a linear function, and which nothing else takes."""
    seen = set()
    while (output := skipping(output, traits.ALIAS)) not in seen and _has_one_use(output, network):
        if output in network.products:
            return output
        seen.add(output)
        sources = [each for each in output.sources if each in network.after_weights]
        is_divisor = output.type in traits.DIVISION and output.inputs.get(1) in sources
        is_linear = output.type in traits.LINEAR and len(sources) == 1 and not is_divisor
        if not (is_linear or (sources and output.layer_class == "BatchNormalization")):
            break
        output = sources[0]
    return None


def _has_one_use(output: Output, network: Network) -> bool:
    """In training. All the ops of a normalisation layer count as one use."""
    takers = network.in_training.intersection(forth(output))
    return len({e.op.layers if "Normalization" in e.layer_class else e for e in takers}) <= 1
