"""The rules that say whether a trail did harm, and which op on it is at fault."""

from typing import NamedTuple

from tfdbg_sql.analysis.explain.backtrack import Birth, Stop, Trail, is_batch
from tfdbg_sql.analysis.explain.harm import Harm
from tfdbg_sql.analysis.explain.health import Bad
from tfdbg_sql.analysis.explain.usual_health import UsualHealth
from tfdbg_sql.model import op_traits as traits

_HANDING_ON = traits.COPY | traits.CONSTANT | traits.RESHAPING


class Blame(NamedTuple):
    harm: Harm
    stops: list[Stop]  # From the op at fault to the harm.
    birth: Birth  # "made" also where that op failed on a value that is normally harmless.
    trail: Trail

    @property
    def origin(self) -> Stop:
        return self.stops[0]


def is_deliberate(trail: Trail, usual: UsualHealth) -> bool:
    """Whether an infinity that the program supplied is still doing its job.

    It marks elements as left out, as a mask does, or a variable as having no value yet. It stops
    doing so when it turns into NaN, or spreads over the elements that it was to be told from.
    """
    first, last = trail.stops[0], trail.stops[-1]
    is_log_of_zero = trail.birth == "given" and first.kind == Bad.MINUS
    if last.kind & Bad.NAN or not (trail.birth in ("constant", "assigned") or is_log_of_zero):
        return False
    types = [stop.tensor.type for stop in trail.stops if not stop.tensor.op.is_call]
    is_partly_finite = last.tensor.health.is_partly_finite
    if any(op_type in traits.REDUCTION for op_type in types):
        return bool(is_partly_finite) and usual.is_steady(last.tensor)
    if trail.birth == "assigned" or all(op_type in _HANDING_ON for op_type in types):
        return True
    return usual.is_steady(last.tensor) if is_partly_finite is None else is_partly_finite


def blame(harm: Harm, trail: Trail, usual: UsualHealth) -> Blame:
    """Find the op at fault on a trail that did harm."""
    trail = _from_its_entry(trail)
    at = _at_fault(trail, usual)
    stops = trail.stops[at:]
    later: Birth = "unobserved" if stops[0].tensor.op.is_call else "made"
    return Blame(harm, stops, later if at else trail.birth, trail)


def _from_its_entry(trail: Trail) -> Trail:
    """A value from outside is best known by where it enters: as a batch, or else as an argument."""
    stops = trail.stops
    if trail.birth == "given" or (trail.birth == "constant" and stops[0].kind & Bad.NAN):
        for at, stop in enumerate(stops):
            is_passed_in = at and stops[at - 1].tensor.op.is_eager and stop.tensor.op.role
            is_argument = is_passed_in and stop.tensor.type == "Placeholder"
            if is_batch(stop.tensor) and trail.birth == "given":
                return Trail(stops[at:], "given")
            if is_argument and all(s.tensor.type in traits.CONSTANT for s in stops[:at]):
                return Trail(stops[at:], "given")
    return trail


def _at_fault(trail: Trail, usual: UsualHealth) -> int:
    """The index of the stop to blame. A kind of value is new if the earlier steps lacked it."""
    stops = trail.stops
    traced = [at for at, stop in enumerate(stops) if stop.tensor.tensor_id is not None]
    new = (at for at in traced if usual.new(stops[at].tensor) & stops[at].kind)
    first_new = next(new, traced[-1])

    # A mask is not at fault for being infinite. The op that fails on it is.
    if _is_mask(trail):
        later = range(first_new, len(stops))
        failing = (at for at in later if _makes_nan(stops, at) or _lets_through(stops[at]))
        computing = (at for at in later if at and stops[at].tensor.type not in traits.COPY)
        return next(failing, None) or next(computing, first_new)

    # A value that the healthy steps did not have is at fault from its birth.
    if first_new == traced[0]:
        return 0

    # The healthy steps had it too. If an op makes a NaN of it only now, that op is at fault;
    # if it only escaped this time, then the op that computes it, or else the one that let it out.
    return 0 if trail.birth == "made" and not _makes_nan(stops, first_new) else first_new


def _makes_nan(stops: list[Stop], at: int) -> bool:
    if stops[at].kind == Bad.UNTOLD:
        return stops[at].tensor.type in traits.NORMALIZER
    return at > 0 and stops[at].kind == Bad.NAN and stops[at - 1].kind != Bad.NAN


def _lets_through(stop: Stop) -> bool:
    """Whether an op that is there to absorb a mask gave out an infinity in its place."""
    is_infinite_loss = stop.tensor.type in traits.NORMALIZER and stop.kind == Bad.PLUS
    return is_infinite_loss or stop.tensor.type in traits.REDUCTION


def _is_mask(trail: Trail) -> bool:
    """Whether it begins with a constant infinity, or with a -Inf that an op is made to absorb."""
    stops = trail.stops
    if trail.birth == "constant":
        return not stops[0].kind & Bad.NAN
    failing = next((stop for at, stop in enumerate(stops) if _makes_nan(stops, at)), None)
    is_from_outside = trail.birth in ("given", "assigned") and stops[0].kind == Bad.MINUS
    return is_from_outside and failing is not None and failing.tensor.type in traits.NORMALIZER
