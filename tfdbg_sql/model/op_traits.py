"""What each of TensorFlow's op types does, as far as any answer needs to know.

Python asks `op_type in op_traits.LOOP`, and SQL asks `internal.is_loop_op(op_type)`.
"""

import re
import sys
from functools import cache

from tfdbg_sql.dump import modes


class Trait:
    """A set of op types. In a name, `*` stands for any text."""

    def __init__(self, names: str) -> None:
        self.names = frozenset(names.split())
        globs = sorted(name for name in self.names if "*" in name)
        self.pattern = "|".join(globs).replace("*", ".*")

    def __contains__(self, op_type: str) -> bool:
        return op_type in self.names or bool(self.pattern and _matches(self.pattern, op_type))

    def __or__(self, other: "Trait") -> "Trait":
        return _union(self, other)


@cache
def _matches(pattern: str, op_type: str) -> bool:
    return bool(re.fullmatch(pattern, op_type))


@cache
def _union(first: Trait, second: Trait) -> Trait:
    return Trait(" ".join(first.names | second.names))


# Where values enter a program.
CONSTANT = Trait("Const _EagerConst")
FILLER = Trait("Const ZerosLike Fill")
PLACEHOLDER = Trait("Placeholder PlaceholderWithDefault")
PYTHON_CALL = Trait("PyFunc PyFuncStateless EagerPyFunc")
RANDOM = Trait("*Random* *TruncatedNormal* *Multinomial")

# Control flow. Version 1 has no graphs of its own, only ops that pass a value on.
LOOP = Trait("While StatelessWhile")
BRANCHING = Trait("If StatelessIf Case StatelessCase")
CONTROL_FLOW = LOOP | BRANCHING
LOOP_ENTRY = Trait("Enter RefEnter")
LOOP_EXIT = Trait("Exit RefExit")
SWITCH = Trait("Switch RefSwitch")
SELECT = Trait("Select SelectV2")
FILLING = SELECT | Trait("Fill")  # It puts a number in the place of elements.
LIST = Trait("TensorList* TensorArray* Stack*")

# Variables.
CREATE = Trait("VarHandleOp VariableV2")
READ = Trait("ReadVariableOp ResourceGather ResourceGatherNd")
TOTALLING = Trait("AssignAdd*")
INCREMENT = TOTALLING | Trait("AssignSub*")
OVERWRITE = Trait(  # It only stores its input, and computes nothing.
    "Assign AssignVariableOp AssignVariableXlaConcatND StridedSliceAssign "
    "ResourceStridedSliceAssign ScatterUpdate ScatterNdUpdate ResourceScatter*Update"
)
STORING = OVERWRITE | Trait("Scatter*Min Scatter*Max ResourceScatter*Min ResourceScatter*Max")
GAP = Trait(modes.UNTRACED_STEPS)  # It stands for steps in which all its inputs may have changed.
WRITE = (INCREMENT | STORING | GAP) | Trait(
    "Apply* SparseApply* ResourceApply* ResourceSparseApply* ResourceScatter* *CountUpTo "
    "ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterNdAdd ScatterNdSub"
)

# tf.data.
DATASET = Trait("*Dataset*")
MAP = Trait("MapDataset ParallelMapDataset ParallelMapDatasetV2")
PART_KEEPING = Trait(  # The parts of an element come out in the order in which they went in.
    "*BatchDataset* PrefetchDataset Shuffle*Dataset* RepeatDataset FilterDataset TakeDataset "
    "SkipDataset CacheDataset* Opti*Dataset* *Optional*"
)
ITERATOR_READ = Trait("IteratorGetNext IteratorGetNextSync OptionalGetValue")
FEEDING = DATASET | Trait("*Iterator*")

# Ops that move elements, and compute none.
ALIAS = (LOOP_ENTRY | LOOP_EXIT | SWITCH) | Trait(  # The output is the first input.
    "Identity RefIdentity NextIteration OptionalFromValue"
)
ORDER_KEEPING = Trait("Identity EnsureShape CheckNumerics* Cast Reshape Squeeze ExpandDims")
RESHAPING = Trait("Identity StopGradient Cast Reshape Squeeze ExpandDims Transpose")
SPLITTING = Trait("Split Unpack StridedSlice")
PICKING = Trait("Gather GatherV2 GatherNd Slice StridedSlice")  # Such as a batch of a data set.
_SIGNED_COPY = (ALIAS | SELECT | READ | ITERATOR_READ | PLACEHOLDER) | Trait(
    "IdentityN StopGradient Snapshot EnsureShape Fill Reshape Squeeze ExpandDims Transpose Tile "
    "BroadcastTo Pack Unpack ConcatV2 Split SplitV Slice StridedSlice StridedSliceGrad Pad PadV2 "
    "ReverseV2 Gather GatherV2 GatherNd OneHot TensorScatterUpdate MatrixBandPart MatrixSetDiagV3 "
    "TopKV2 Maximum Minimum Max Min Relu Merge CheckNumerics CheckNumericsV2 TensorListGetItem "
    "TensorListStack TensorListPopBack TensorListGather TensorListConcatV2 TensorArrayReadV3 "
    "TensorArrayGatherV3 StackPopV2 AssignVariableOp Assign VariableV2"
)
COPY = _SIGNED_COPY | Trait("Neg Abs")  # Every element of the output is one of an input.

# Arithmetic.
ADDITION = Trait("Add AddV2")
DIVISION = Trait("RealDiv Div FloorDiv Xdivy")
BROADCASTING = ADDITION | Trait(
    "Sub Mul RealDiv DivNoNan MulNoNan SquaredDifference Xlogy Equal NotEqual"
)
COMMUTATIVE = ADDITION | Trait(
    "AddN Mul Maximum Minimum SquaredDifference Equal NotEqual LogicalAnd LogicalOr"
)
TOTAL = Trait("Mean Sum")
GRADIENT_SUM = Trait("Sum BiasAddGrad AddN")  # It adds up the terms of a gradient.
LOSS_LIKE = TOTAL | Trait("AddN DivNoNan")  # Where the rank is not recorded, a likely scalar.
REDUCTION = TOTAL | Trait(  # It picks or combines elements, so a mask stops setting some apart.
    "Max Min Prod MatMul BatchMatMulV2 Einsum Conv2D Gather GatherV2 GatherNd UnsortedSegmentSum "
    "UnsortedSegmentMax SegmentSum SegmentMax L2Loss"
)

# The rule for its gradient may hand that on as it is, and so make no op.
GRADIENT_PASSING = ADDITION | Trait("AddN Sub BiasAdd Identity IdentityN EnsureShape")

# Layers.
LAYER = Trait("*MatMul* Einsum Conv Conv2D Conv3D Conv*BackpropInput* DepthwiseConv*")
SHIFT = Trait("BiasAdd FusedBatchNorm*")
RELU = Trait("Relu Relu6")
SATURATING = Trait("Sigmoid Tanh")
SQUASHING = Trait("Softmax Sigmoid")  # It makes probabilities.
CROSS_ENTROPY = Trait("*SoftmaxCrossEntropyWithLogits")
NORMALIZER = CROSS_ENTROPY | Trait("Softmax LogSoftmax")
SPREAD = Trait("Rsqrt Sqrt FusedBatchNorm*")  # A normalisation measures its input with it.
ADDING = ADDITION | Trait("BiasAdd")
LINEAR = (ADDING | RESHAPING | TOTAL | SELECT) | Trait(  # In one input, while the others are fixed.
    "Sub Mul RealDiv Neg Pad AvgPool AvgPool3D"
)

# Losses.
SUMMING = ADDITION | Trait("Sub")
GATHERING_TERMS = ADDITION | Trait("AddN Pack")
WEIGHTING = Trait("Mul MulNoNan Xlogy")
DISTANCE = Trait("Square Abs Pow Mul L2Loss RealDiv")  # What a loss does with a difference.
SOFTPLUS_PART = SELECT | Trait("Softplus Abs Relu Maximum")  # Of a cross-entropy from logits.
CLIPPING = Trait("Minimum Maximum ClipByValue")

# What becomes of a NaN or an infinity.
_SUM = ADDITION | TOTAL | Trait("AddN BiasAdd")
CANCELLING = _SUM | Trait("Sub SquaredDifference")  # It makes NaN of infinities as Inf - Inf does.
SIGN_KEEPING = _SIGNED_COPY | _SUM | Trait("Cast Exp Expm1 Softplus")  # Of an infinity.
REVEALING = (CANCELLING | RESHAPING) | Trait(  # A non-finite element always shows in the output.
    "Mul Neg Abs Square Sqrt Log Sin Cos MatMul BatchMatMulV2 ConcatV2 Pack Placeholder "
    "ReadVariableOp"
)
EXPONENTIAL = Trait("Exp Expm1 Sinh Cosh Pow")  # It overflows on input of ordinary size.
MAGNIFYING = (ADDITION | DIVISION | EXPONENTIAL) | Trait(  # Its result can overflow.
    "BiasAdd Sub SquaredDifference Mul MulNoNan DivNoNan Square Cast Xlogy Xlog1py Lgamma "
    "TanhGrad SigmoidGrad SqrtGrad"
)
ACCUMULATING = (LAYER | TOTAL) | Trait(  # So can a term inside it, and meet its opposite.
    "AddN Prod Cumsum Cumprod *SegmentSum* BiasAddGrad Conv*BackpropFilter* AvgPool* RsqrtGrad "
    "ReciprocalGrad *SoftmaxCrossEntropyWithLogits L2Loss MatrixDeterminant"
)
OVERFLOWING = MAGNIFYING | ACCUMULATING
ZERO_GUARDED = Trait("Xdivy Xlogy Xlog1py")  # Where its first input is zero, so is its result.
CHECK = Trait("CheckNumerics CheckNumericsV2")

# Ops that look at a tensor, and hand on none of its elements.
SHAPE_READER = Trait("Shape ShapeN Size Rank VariableShape ZerosLike OnesLike")
_TEST = Trait("IsNan IsInf IsFinite")
_COMPARISON = Trait("Less LessEqual Greater GreaterEqual Equal NotEqual")
_INDEXING = Trait("ArgMax ArgMin Where Multinomial")
OPAQUE = SHAPE_READER | _TEST | _COMPARISON | _INDEXING
CUTTING = OPAQUE | Trait(  # It has no gradient.
    "StopGradient Round Rint Floor Ceil FloorDiv Bucketize PyFunc PyFuncStateless"
)
OBSERVING = SHAPE_READER | _TEST | Trait("*Summary* StringFormat")  # A result stays one.
COMPARING = _COMPARISON | Trait("Minimum Maximum")  # So does a loss that meets the best so far.

# Each row of its output is made of the same row of its inputs, if they have as many.
ROW_WISE = (BROADCASTING | DIVISION | EXPONENTIAL | SELECT | _COMPARISON) | Trait(
    "IdentityN StopGradient EnsureShape CheckNumerics* Cast Squeeze ExpandDims BroadcastTo Tile "
    "ConcatV2 Split SplitV Slice StridedSlice Pad PadV2 OneHot TopKV2 Neg Abs Sign Square Sqrt* "
    "Rsqrt* Reciprocal* Inv Log* Xlog* Lgamma Digamma Erf* Ndtri Sin Cos Tan Asin* Acos* Atan* "
    "Floor* Ceil Round Maximum Minimum ClipByValue AddN Relu* LeakyRelu Elu Selu Softplus Softsign "
    "Sigmoid Tanh Softmax *SoftmaxCrossEntropyWithLogits BiasAdd FusedBatchNorm* Conv Conv2D "
    "Conv3D Conv*BackpropInput* DepthwiseConv2dNative *Pool *Pool3D Resize* BatchMatMul* Cholesky"
)
ALONG_AXES = TOTAL | Trait("Max Min Prod All Any Cumsum Cumprod")  # Its second input lists them.

# What the recorders trace.
UNTRACED = (CONTROL_FLOW | ALIAS | DATASET) | Trait(
    "Placeholder Merge VarHandleOp TensorListFromTensor TensorListSetItem TensorListPushBack"
)
NON_FLOAT = (_TEST | _COMPARISON | _INDEXING) | Trait(  # Mostly, so a health mode may skip it.
    "Shape ShapeN Size Rank Cast *String* Complex FFT* RFFT* Bucketize"
)
FLOAT = Trait(  # A common op that gives floats, which every mode records.
    "MatMul BatchMatMulV2 Conv2D BiasAdd Relu Sigmoid Tanh Softmax Log Exp Sqrt Rsqrt RealDiv"
)
ARITHMETIC = (BROADCASTING | DIVISION | TOTAL | _TEST | _COMPARISON | _INDEXING) | Trait(
    "Const Cast Neg Abs Square Pow Maximum Minimum Max Min Prod FloorMod LogicalAnd LogicalOr"
)  # It gives numbers or booleans, and never a resource or a variant.
DTYPE_KEEPING = (LOOP_ENTRY | LOOP_EXIT | SWITCH | ADDITION | DIVISION | TOTAL) | Trait(
    "Identity NextIteration Merge StopGradient Reshape Squeeze ExpandDims Transpose Tile Pack "
    "ConcatV2 StridedSlice GatherV2 Sub Mul DivNoNan SquaredDifference Neg Abs Square Pow Sqrt "
    "Rsqrt Exp Log Log1p Sin Cos Maximum Minimum Max Min Prod MatMul BatchMatMulV2 Conv2D BiasAdd "
    "Relu Sigmoid Tanh Softmax"
)  # Its first output has the dtype of its first input.
# TensorFlow makes it at the user's line, though the user wrote no such op.
SCAFFOLDING = (CONSTANT | PLACEHOLDER | ALIAS | CONTROL_FLOW) | Trait(
    "NoOp Merge LoopCond ReadVariableOp Optional*"
)
# A function that has no other ops only hands its work over to other graphs.
HANDOVER = PLACEHOLDER | Trait("Identity IdentityN NoOp Const If StatelessIf Optional* Iterator*")
# TensorFlow makes it for its own ends, or runs it for its effect.
PLUMBING = (UNTRACED | PLACEHOLDER | PYTHON_CALL | WRITE | LIST) | Trait(
    "_* Const IdentityN ReadVariableOp VarIsInitializedOp Optional* Shape Rank *Iterator*"
)

TRAITS = {
    name.lower(): trait
    for name, trait in dict(globals()).items()
    if isinstance(trait, Trait) and not name.startswith("_")
}

# The inputs whose elements can show in the output. The rest are conditions, indices or shapes.
VALUE_INPUTS = {
    op_type: positions
    for positions, trait in {
        (0,): (TOTAL | SWITCH)
        | Trait(
            "Gather GatherV2 GatherNd Reshape Transpose ExpandDims Tile BroadcastTo Slice Pad "
            "StridedSlice Prod Max Min Cumsum TopKV2 SplitV TensorListGetItem TensorListStack "
            "TensorListPopBack TensorListFromTensor UnsortedSegmentSum SegmentSum SegmentMean "
            "SparseSoftmaxCrossEntropyWithLogits"
        ),
        (0, 2): Trait("TensorScatterUpdate TensorScatterAdd TensorListSetItem"),
        (1,): Trait("Fill Split ScatterNd"),
        (1, 2): SELECT,
        (2, 3): Trait("OneHot"),
        (4,): Trait("StridedSliceGrad"),
    }.items()
    for op_type in trait.names
}

# How many leading inputs of a fused optimizer update are variables. The first match holds.
_UPDATED = {
    "Amsgrad": 4,
    "CenteredRMSProp": 4,
    "GradientDescent": 1,
    "AdagradDA": 3,
    "Adagrad": 2,
    "Momentum": 2,
    "Sign": 2,
    "Apply": 3,
}


@cache
def variables_written(op_type: str) -> int:
    """How many of an op's first inputs are variables that it changes."""
    if op_type not in WRITE:
        return 0
    if op_type in GAP:
        return sys.maxsize
    return next((count for part, count in _UPDATED.items() if part in op_type), 1)


def variables_used(op_type: str) -> int:
    """How many of an op's first inputs are variables that it reads or changes."""
    return variables_written(op_type) or int(op_type in READ)


@cache
def carries_values(op_type: str, position: int) -> bool:
    """Whether a NaN or an infinity in this input can show in the op's output."""
    if op_type in OPAQUE or position < variables_written(op_type):
        return False
    return position in VALUE_INPUTS.get(op_type, (position,))
