"""Which ops can make a NaN or an infinity, and which only hand one on."""

from typing import Literal, NamedTuple

from tfdbg_sql.analysis.explain.seen import Bad, Health
from tfdbg_sql.model.op_traits import ALIASES, ITERATOR_READS, READS, SELECTS, types

Cause = Literal["domain", "division", "overflow", "infinity", "input", "variable", "unobserved"]

CONSTANTS = types("Const _EagerConst")
# Every element of the output is an element of an input.
COPIES = (
    ALIASES
    | SELECTS
    | READS
    | ITERATOR_READS
    | types(
        "Placeholder PlaceholderWithDefault IdentityN StopGradient Snapshot EnsureShape Fill "
        "Reshape Squeeze ExpandDims Transpose Tile BroadcastTo Pack Unpack ConcatV2 Split SplitV "
        "Slice StridedSlice StridedSliceGrad Pad PadV2 ReverseV2 Gather GatherV2 GatherNd OneHot "
        "TensorScatterUpdate MatrixBandPart MatrixSetDiagV3 TopKV2 Maximum Minimum Max Min "
        "Neg Abs Relu Merge CheckNumerics CheckNumericsV2 TensorListGetItem TensorListStack "
        "TensorListPopBack TensorListGather TensorListConcatV2 TensorArrayReadV3 "
        "TensorArrayGatherV3 StackPopV2 AssignVariableOp Assign VariableV2"
    )
)
# They pick or combine elements, so that what a mask covered stops being set apart.
REDUCTIONS = types(
    "Max Min Sum Mean Prod MatMul BatchMatMulV2 Einsum Conv2D Gather GatherV2 GatherNd "
    "UnsortedSegmentSum UnsortedSegmentMax SegmentSum SegmentMax L2Loss"
)
NORMALIZERS = types(
    "Softmax LogSoftmax SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits"
)
# A non-finite element of any input always shows in the output.
REVEALERS = types(
    "Add AddV2 Sub Mul Neg Abs Square SquaredDifference MatMul BatchMatMulV2 BiasAdd Sum Mean "
    "Cast Reshape Transpose ExpandDims Squeeze ConcatV2 Pack"
)
_KEEP_SIGN = (COPIES - types("Neg Abs")) | types("Add AddV2 AddN BiasAdd Sum Mean Cast")
_DIVISIONS = "RealDiv Div FloorDiv Xdivy"


class Hazard(NamedTuple):
    """A way in which an op makes a non-finite value from ordinary finite input."""

    ops: frozenset[str]
    makes: Bad
    cause: Cause
    # The inputs that must hold such elements, each as its position and the column that counts them.
    needs: tuple[tuple[int, str], ...]
    why: str

    def fits(self, inputs: dict[int, Health]) -> bool:
        """False if the recorded inputs rule it out."""
        return all(getattr(inputs.get(at, Health()), count) != 0 for at, count in self.needs)


_ZERO, _NEGATIVE = ((0, "zero_count"),), ((0, "neg_count"),)
_BY_ZERO = ((1, "zero_count"),)
_NAN, _INF = Bad.NAN, Bad.INF
_HAZARDS = [
    Hazard(types(ops), *rest)  # type: ignore[arg-type]
    for ops, *rest in (
        ("Log", _NAN, "domain", _NEGATIVE, "the log of a negative number is NaN"),
        ("Log", Bad.MINUS, "domain", _ZERO, "the log of zero is -Inf"),
        ("Log1p", _NAN, "domain", _NEGATIVE, "log1p of a number below -1 is NaN"),
        ("Log1p", Bad.MINUS, "domain", _NEGATIVE, "log1p of -1 is -Inf"),
        ("Xlogy Xlog1py", _NAN | _INF, "domain", (), "it takes the log of zero or less"),
        ("Sqrt Rsqrt", _NAN, "domain", _NEGATIVE, "the root of a negative number is NaN"),
        ("Rsqrt Reciprocal Inv", _INF, "division", _ZERO, "one divided by zero is infinite"),
        (_DIVISIONS, _NAN, "division", _ZERO + _BY_ZERO, "zero divided by zero is NaN"),
        (_DIVISIONS, _INF, "division", _BY_ZERO, "a number divided by zero is infinite"),
        ("FloorMod Mod", _NAN, "division", _BY_ZERO, "the remainder by zero is NaN"),
        ("SqrtGrad", _NAN | _INF, "division", _ZERO, "the slope of a root at zero is infinite"),
        ("Pow", _NAN, "domain", _NEGATIVE, "a negative number to a fractional power is NaN"),
        ("Pow", _INF, "division", _ZERO, "zero to a negative power is infinite"),
        ("Acos Asin", _NAN, "domain", (), "it is defined only from -1 to 1"),
        ("Atanh Erfinv", _NAN | _INF, "domain", (), "it is finite only between -1 and 1"),
        ("Ndtri", _NAN | _INF, "domain", (), "it is finite only between 0 and 1"),
        ("Acosh", _NAN, "domain", (), "it is defined only from 1 upwards"),
        ("Lgamma Digamma", _NAN | _INF, "domain", (), "it has poles at 0, -1, -2 and so on"),
        ("Cholesky", _NAN, "domain", (), "the matrix is not positive definite"),
        ("Exp Expm1 Sinh Cosh Pow", _INF, "overflow", (), "the result is too large for {dtype}"),
        ("Mean", _NAN, "division", ((0, "is_empty"),), "the mean of no elements is NaN"),
    )
]


def hazard(op_type: str, kind: Bad, result: Health, inputs: dict[int, Health]) -> Hazard | None:
    """How this op readily makes this kind of value, if it does."""
    for known in _HAZARDS:
        if op_type in known.ops and kind & (known.makes | Bad.UNTOLD) and known.fits(inputs):
            return known
    if result.dtype == "float16" and kind & _INF and op_type not in COPIES:
        return Hazard(types(op_type), _INF, "overflow", (), "the result is too large for {dtype}")
    return None


def can_spread(op_type: str, position: int, held: Bad, made: Bad) -> bool:
    """Whether an input that holds some kinds of value can be why the output holds another."""
    if not held or (held | made) & Bad.UNTOLD or made & Bad.NAN:
        is_harmless = op_type in COPIES and made == Bad.NAN and not held & (Bad.NAN | Bad.UNTOLD)
        return bool(held) and not is_harmless
    if op_type in _KEEP_SIGN or op_type in ("Exp", "Expm1", "Softplus"):
        return bool(held & made)
    is_divisor = op_type in _DIVISIONS.split() and position == 1
    return bool(held & _INF) and not is_divisor
