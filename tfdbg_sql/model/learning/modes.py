"""Where dropout and batch normalisation are on, and where they are off."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.code import Frame, Stack
from tfdbg_sql.model.layers import Chain
from tfdbg_sql.model.learning.criteria import Criterion
from tfdbg_sql.model.learning.flow import Output, back, reach, skipping
from tfdbg_sql.model.learning.network import Network
from tfdbg_sql.model.learning.roles import Role, matches


def of_modes(network: Network, criteria: list[Criterion]) -> Iterator[Role]:
    judging = [*(each.part for each in criteria if not each.is_in_training), *matches(network)]
    in_evaluation = reach(judging, back) - network.in_training
    for each in network.forward:
        if kept := _kept_by_dropout(each, network):
            if each in network.in_training:
                yield Role("dropout", each, kept)
            else:
                use = "evaluation" if each in in_evaluation else "prediction"
                yield Role(f"dropout_in_{use}", each, network.entry_of(kept))
    yield from _of_batch_norms(network, in_evaluation)


def idle_dropouts(
    network: Network, returned: Iterable[tuple[Chain, Output]]
) -> Iterator[tuple[Chain, Output]]:
    """The dropout layers that training passes through, and that never drop while it does."""
    drawing = {e.op.layers for e in network.in_training if e.type in traits.RANDOM}
    for chain, output in returned:
        if chain and chain not in drawing and "Dropout" in (chain[-1].class_name or ""):
            is_behind_frozen = output in network.after_weights and output not in network.live
            rate = json.loads(chain[-1].config or "{}").get("rate")
            if rate and output in network.in_training and not is_behind_frozen:
                yield chain, output


def line_of_flag(stack: Stack, is_on: bool) -> Frame:
    """The deepest that fixes this mode, or else the one that calls the model."""
    lines = [*(frame for frame in stack.frames if frame.is_user_code), stack.user_frame]
    fixing = [frame for frame in lines if re.search(rf"training\s*=\s*{is_on}", frame.code or "")]
    outside = takewhile(
        lambda frame: not (frame.is_keras and frame.func == "__call__"), stack.frames
    )
    calling = [frame for frame in outside if frame.is_user_code and not stack.keras_loop]
    return (fixing or calling or lines)[-1]


def _kept_by_dropout(output: Output, network: Network) -> Output | None:
    """What it lets through in part, if it is a random mask at work."""
    if output.type not in traits.SELECT and output.type != "Mul":
        return None
    masks = [each for each in output.sources if _is_random_mask(each, network)]
    others = [each for each in output.sources if each not in masks]
    if not (masks and others and _is_dropout(output)):
        return None
    return max(others, key=lambda each: each.size or 0)


def _is_dropout(output: Output) -> bool:
    """Other masks, such as those of a denoising model, are meant to be on in evaluation too."""
    return any("dropout" in (frame.func or "").lower() for frame in output.op.stack.frames) or (
        "Dropout" in output.layer_class
    )


def _is_random_mask(output: Output, network: Network) -> bool:
    is_drawn = output in network.with_chance and output not in network.with_data
    return is_drawn and skipping(output, traits.RESHAPING).type in traits.CUTTING


def _of_batch_norms(network: Network, in_evaluation: set[Output]) -> Iterator[Role]:
    by_layer = defaultdict(list)
    for each in network.forward:
        if each.layer_class.endswith("BatchNormalization") and each.op.phase == "forward":
            by_layer[each.op.layers].append(each)
    for outputs in by_layer.values():
        measuring = [e for e in outputs if e.type in traits.TOTAL or e.type.startswith("Fused")]
        writes = [each for each in outputs if each.type in traits.WRITE]
        reads = [e for e in outputs if e.type in traits.READ and e in network.in_training]
        if writes:
            updating = reach(writes, lambda e: (s for s in e.sources if s.op.layers == e.op.layers))
            for each in updating.intersection(measuring):
                if each in network.in_training:
                    yield Role("norm", each)
                elif each in in_evaluation:
                    yield Role("norm_in_evaluation", each)
        elif any(each.variable_id in network.trained for each in reads):
            untrained = (each for each in reads if each.variable_id not in network.trained)
            yield from (Role("idle_norm", each) for each in untrained)
