"""The rules that say whether a trail did harm, and which op on it is at fault."""

from typing import NamedTuple

from tfdbg_sql.analysis.explain.arithmetic import COPIES, NORMALIZERS, REDUCTIONS
from tfdbg_sql.analysis.explain.backtrack import Birth, Stop, Trail
from tfdbg_sql.analysis.explain.harm import Harm
from tfdbg_sql.analysis.explain.seen import Bad
from tfdbg_sql.analysis.explain.usual_health import Habits


class Blame(NamedTuple):
    harm: Harm
    stops: list[Stop]  # From the op at fault to the harm.
    birth: Birth  # "made" also where that op failed on a value that is normally harmless.
    trail: Trail

    @property
    def origin(self) -> Stop:
        return self.stops[0]


def is_deliberate(trail: Trail, habits: Habits) -> bool:
    """Whether an infinity was kept on purpose, like `best = inf` or logits under their mask."""
    first, last = trail.stops[0], trail.stops[-1]
    if last.kind & Bad.NAN:
        return False
    is_mask_argument = trail.birth == "given" and first.kind == Bad.MINUS
    if not (trail.birth in ("constant", "assigned") or is_mask_argument):
        return False
    ops = {stop.tensor.type for stop in trail.stops if not stop.tensor.is_call}
    is_steady, is_partly_finite = habits.is_steady(last.tensor), last.tensor.health.is_partly_finite
    if ops & REDUCTIONS:  # A masked maximum may leave some rows infinite, but not a whole loss.
        return is_steady and bool(is_partly_finite)
    if ops <= COPIES | {"Const", "_EagerConst", "Cast"}:
        return True  # It was only handed on.
    if trail.birth == "assigned" and _is_scalar(trail.stops[:2]):
        return True  # Such as `best - loss`, while `best` is still infinite.
    return is_steady if is_partly_finite is None else is_partly_finite


def blame(harm: Harm, trail: Trail, habits: Habits) -> Blame:
    at = _at_fault(trail, habits)
    stops = trail.stops[at:]
    if at == 0 or _is_only_the_argument(trail, at):
        return Blame(harm, stops, "given" if at else trail.birth, trail)
    return Blame(harm, stops, "unobserved" if stops[0].tensor.is_call else "made", trail)


def _at_fault(trail: Trail, habits: Habits) -> int:
    """The index of the stop to blame. A kind of value is new if the earlier steps lacked it."""
    stops = trail.stops
    if _is_only_the_argument(trail, 1) and not _is_mask(trail) and habits.new(stops[1].tensor):
        return 1
    traced = [at for at, stop in enumerate(stops) if stop.tensor.tensor_id is not None]
    new = (at for at in traced if habits.new(stops[at].tensor) & stops[at].kind)
    first_new = next(new, traced[-1])

    # A mask is not at fault for being infinite. The op that fails on it is.
    if _is_mask(trail):
        later = range(first_new, len(stops))
        failing = (at for at in later if _makes_nan(stops, at) or _reduces(stops[at]))
        computing = (at for at in later if at and stops[at].tensor.type not in COPIES)
        return next(failing, None) or next(computing, first_new)

    # A value that the healthy steps did not have is at fault from its birth.
    if first_new == traced[0]:
        return 0

    # The healthy steps had it too. If an op makes a NaN of it only now, that op is at fault;
    # if it only escaped this time, then the op that computes it, or else the one that let it out.
    return 0 if trail.birth == "made" and not _makes_nan(stops, first_new) else first_new


def _is_only_the_argument(trail: Trail, at: int) -> bool:
    """A Python value that became an argument is better known by the argument's name."""
    types = [stop.tensor.type for stop in trail.stops[:2]]
    is_data = trail.birth == "given" or bool(trail.stops[0].kind & Bad.NAN)
    return at == 1 and types == ["_EagerConst", "Placeholder"] and is_data


def _makes_nan(stops: list[Stop], at: int) -> bool:
    if stops[at].kind == Bad.UNTOLD:
        return stops[at].tensor.type in NORMALIZERS
    return at > 0 and stops[at].kind == Bad.NAN and stops[at - 1].kind != Bad.NAN


def _is_scalar(stops: list[Stop]) -> bool:
    return any(stop.tensor.health.element_count == 1 for stop in stops)


def _is_mask(trail: Trail) -> bool:
    """A constant infinity; or a -Inf from outside that goes into a softmax."""
    stops = trail.stops
    if trail.birth == "constant":
        return not stops[0].kind & Bad.NAN
    failing = next((stop for at, stop in enumerate(stops) if _makes_nan(stops, at)), None)
    is_from_outside = trail.birth in ("given", "assigned") and stops[0].kind == Bad.MINUS
    return is_from_outside and failing is not None and failing.tensor.type in NORMALIZERS


def _reduces(stop: Stop) -> bool:
    return stop.tensor.type in REDUCTIONS
