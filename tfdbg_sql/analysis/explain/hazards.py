"""How ops make a NaN or an infinity, and how they hand one on."""

from functools import cache
from typing import Literal, NamedTuple

from tfdbg_sql.analysis.explain.health import Bad, Health
from tfdbg_sql.model import op_traits as traits
from tfdbg_sql.model.op_traits import Trait

Need = tuple[int, Literal["zero_count", "neg_count", "is_empty"]]  # An input, and what it holds.


class Hazard(NamedTuple):
    """A way in which an op makes a non-finite value from finite input."""

    name: str
    ops: Trait
    makes: Bad
    cause: Literal["domain", "division", "overflow"]
    needs: tuple[Need, ...] = ()

    def counts(self, inputs: dict[int, Health]) -> list[int | None]:
        """How many such elements each needed input holds; None where that is not recorded."""
        return [getattr(inputs.get(at, Health()), column) for at, column in self.needs]


_NAN, _INF, _ANY = Bad.NAN, Bad.INF, Bad.NAN | Bad.INF
_ZERO: Need = 0, "zero_count"
_NEGATIVE: Need = 0, "neg_count"
_EMPTY: Need = 0, "is_empty"
_SECOND_ZERO: Need = 1, "zero_count"
_SECOND_NEGATIVE: Need = 1, "neg_count"

# What ordinary input can cause.
HAZARDS = [
    Hazard("log_negative", Trait("Log"), _NAN, "domain", (_NEGATIVE,)),
    Hazard("log_zero", Trait("Log"), Bad.MINUS, "domain", (_ZERO,)),
    Hazard("log1p_below", Trait("Log1p"), _NAN, "domain", (_NEGATIVE,)),
    Hazard("log1p_at", Trait("Log1p"), Bad.MINUS, "domain", (_NEGATIVE,)),
    Hazard("log_negative", Trait("Xlogy"), _NAN, "domain", (_SECOND_NEGATIVE,)),
    Hazard("log_zero", Trait("Xlogy"), _INF, "domain", (_SECOND_ZERO,)),
    Hazard("log1p_below", Trait("Xlog1py"), _NAN, "domain", (_SECOND_NEGATIVE,)),
    Hazard("log1p_at", Trait("Xlog1py"), _INF, "domain"),
    Hazard("root_negative", Trait("Sqrt Rsqrt"), _NAN, "domain", (_NEGATIVE,)),
    Hazard("one_by_zero", Trait("Rsqrt Reciprocal Inv"), _INF, "division", (_ZERO,)),
    Hazard("zero_by_zero", traits.DIVISION, _NAN, "division", (_ZERO, _SECOND_ZERO)),
    Hazard("by_zero", traits.DIVISION, _INF, "division", (_SECOND_ZERO,)),
    Hazard("remainder", Trait("FloorMod Mod"), _NAN, "division", (_SECOND_ZERO,)),
    Hazard("root_slope", Trait("SqrtGrad"), _ANY, "division", (_ZERO,)),
    Hazard("power_negative", Trait("Pow"), _NAN, "domain", (_NEGATIVE,)),
    Hazard("power_zero", Trait("Pow"), _INF, "division", (_ZERO, _SECOND_NEGATIVE)),
    Hazard("arc", Trait("Acos Asin"), _NAN, "domain"),
    Hazard("open_arc", Trait("Atanh Erfinv"), _ANY, "domain"),
    Hazard("quantile", Trait("Ndtri"), _ANY, "domain"),
    Hazard("acosh", Trait("Acosh"), _NAN, "domain"),
    Hazard("poles", Trait("Lgamma"), _INF, "domain", (_ZERO,)),
    Hazard("poles", Trait("Lgamma Digamma"), _ANY, "domain"),
    Hazard("cholesky", Trait("Cholesky"), _NAN, "domain"),
    Hazard("singular", Trait("LogMatrixDeterminant"), Bad.MINUS, "domain"),
    Hazard("empty_mean", Trait("Mean"), _NAN, "division", (_EMPTY,)),
    Hazard("empty_max", Trait("Max"), Bad.MINUS, "domain", (_EMPTY,)),
    Hazard("empty_min", Trait("Min"), Bad.PLUS, "domain", (_EMPTY,)),
]
# What only large input can cause.
OVERFLOWS = [
    Hazard("overflow", traits.MAGNIFYING, _INF, "overflow"),
    Hazard("inner_overflow", traits.ACCUMULATING, _ANY, "overflow"),
]
# A GPU and XLA give NaN where a CPU's own kernel raises an error.
BAD_LABEL = Hazard("label", Trait("SparseSoftmaxCrossEntropyWithLogits"), _NAN, "domain")
_SAFE_LOGIT = 3e4  # The difference of two such fits even float16.


def _possible(known: list[Hazard], op: str, kind: Bad, inputs: dict[int, Health]) -> list[Hazard]:
    """Those that make this kind of value in this op, unless the recorded inputs rule them out."""
    return [
        hazard
        for hazard in known
        if op in hazard.ops and kind & (hazard.makes | Bad.UNTOLD)
        if all(count != 0 for count in hazard.counts(inputs))
    ]


def readily_makes(op_type: str, kind: Bad, result: Health, inputs: dict[int, Health]) -> bool:
    """Whether ordinary finite input is enough for an op to make this kind of value."""
    for hazard in _possible(HAZARDS, op_type, kind, inputs):
        if _EMPTY not in hazard.needs or all(hazard.counts(inputs)):  # That is no ordinary input.
            return True
    if op_type in traits.EXPONENTIAL:
        return bool(kind & (_INF | Bad.UNTOLD))
    return bool(kind & _INF) and result.dtype == "float16" and op_type not in traits.COPY


def explanations(op_type: str, kind: Bad, inputs: dict[int, Health], device: str) -> list[Hazard]:
    """The ways in which an op can have made this value. One that is sure stands alone."""
    if op_type in BAD_LABEL.ops and _are_safe(inputs.get(0, Health())):
        return [BAD_LABEL]
    known = HAZARDS + OVERFLOWS + [BAD_LABEL] * ("GPU" in device)
    for one_kind in kind:  # An op that made two kinds is known by either.
        if len(possible := _possible(known, op_type, one_kind, inputs)) == 1:
            return possible
    possible = _possible(known, op_type, kind, inputs)
    return [hazard for hazard in possible if _is_shown(hazard, op_type, inputs)][:1] or possible


def _are_safe(logits: Health) -> bool:
    ends = logits.min_value, logits.max_value
    is_small = all(end is not None and abs(end) < _SAFE_LOGIT for end in ends)
    return is_small and logits.has_nonfinite is False


def _is_shown(hazard: Hazard, op_type: str, inputs: dict[int, Health]) -> bool:
    """Whether the inputs hold elements on which the op is bound to fail in this way."""
    counts = hazard.counts(inputs)
    if not counts or not all(counts):
        return False
    if op_type in traits.ZERO_GUARDED and inputs.get(0, Health()).zero_count != 0:
        return False
    sizes = [inputs[at].element_count for at, _ in hazard.needs]  # Two elements must meet.
    return len(counts) == 1 or any(count == size for count, size in zip(counts, sizes, strict=True))


@cache
def can_spread(op_type: str, position: int, held: Bad, made: Bad) -> bool:
    """Whether an input that holds some kinds of value can be why the output holds another."""
    if not held or (held | made) & Bad.UNTOLD or made & Bad.NAN:
        only_infinite = not held & (Bad.NAN | Bad.UNTOLD)
        return bool(held) and not (op_type in traits.COPY and made == Bad.NAN and only_infinite)
    if op_type in traits.SIGN_KEEPING:
        return bool(held & made)
    return bool(held & _INF) and not (op_type in traits.DIVISION and position == 1)
