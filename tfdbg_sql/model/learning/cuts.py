"""The trainable variables that get no gradient, and the op that stops it."""

from collections.abc import Iterator

from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.learning.criteria import Criterion
from tfdbg_sql.model.learning.flow import Output, back, forth, forth_with_slope, in_order, reach
from tfdbg_sql.model.learning.network import Network
from tfdbg_sql.model.learning.roles import Role


def of_cuts(network: Network, criteria: list[Criterion]) -> Iterator[Role]:
    """A variable that something else writes, as a target network's, is not meant to get one."""
    asked = {id_ for gradient in network.gradients for id_ in gradient.reached}
    watched = {id_ for gradient in network.gradients for id_ in gradient.watched}
    reached = {id_ for each in network.gradients for id_, did in each.reached.items() if did}
    idle = sorted((asked | watched) - reached - network.written)
    if not idle:
        return
    before_loss = reach(network.losses, back)
    predictions = (each.scores_part for each in criteria if each.is_in_training)
    before_prediction = reach(predictions, lambda each: each.slopes)
    for id_ in idle:
        reads = network.reads.get(id_, [])
        used = [each for each in reads if each in before_loss]
        if id_ not in asked:
            if not before_prediction.isdisjoint(used):
                yield Role("left_out", used[0], None, id_)
        elif used:
            cut = _cut(used, before_loss)
            yield Role("cut" if cut else "untaped", used[0], cut, id_)
        elif reads:
            is_eager = isinstance(reads[-1].op, EagerOp)  # Only then can a value go through numpy.
            yield Role("detached" if is_eager else "unused", reads[-1], None, id_)


def _cut(reads: list[Output], before_loss: set[Output]) -> Output | None:
    """The last op without a slope that their values come to."""
    sloped = reach(reads, lambda each: forth_with_slope(each) if each.is_float else ())
    met = in_order(taker for each in sloped for taker in forth(each) if each.is_float)
    cuts = [e for e in met if e in before_loss and (e.type in traits.CUTTING or not e.is_float)]
    return cuts[-1] if cuts else None
