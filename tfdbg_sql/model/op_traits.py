"""What the flow of values needs to know about TensorFlow's op types."""

import re
from functools import cache


def types(names: str) -> frozenset[str]:
    return frozenset(names.split())


LOOPS = types("While StatelessWhile")
BRANCHINGS = types("If StatelessIf Case StatelessCase")
SELECTS = types("Select SelectV2")
READS = types("ReadVariableOp ResourceGather ResourceGatherNd")
ITERATOR_READS = types("IteratorGetNext IteratorGetNextSync OptionalGetValue")
# The output is the first input.
ALIASES = types(
    "Identity Enter Exit Switch NextIteration RefIdentity RefEnter RefExit RefSwitch "
    "OptionalFromValue"
)
# No element of the input has any bearing on the output.
SHAPE_READERS = types("Shape ShapeN Size Rank VariableShape ZerosLike OnesLike")
TESTS = types("IsNan IsInf IsFinite")
COMPARISONS = types("Less LessEqual Greater GreaterEqual Equal NotEqual")
_OPAQUE = SHAPE_READERS | TESTS | COMPARISONS | types("ArgMax ArgMin Where Multinomial")

# For these, the other inputs are conditions, indices, axes or shapes.
_VALUE_INPUTS = {
    **dict.fromkeys(SELECTS, (1, 2)),
    **dict.fromkeys(types("Fill SplitV2 Split ScatterNd"), (1,)),
    **dict.fromkeys(types("TensorScatterUpdate TensorScatterAdd TensorListSetItem"), (0, 2)),
    "OneHot": (2, 3),
    "StridedSliceGrad": (4,),
    **dict.fromkeys(
        types(
            "Gather GatherV2 GatherNd Reshape Transpose ExpandDims Tile BroadcastTo Slice Pad "
            "StridedSlice Sum Mean Prod Max Min Cumsum TopKV2 Switch SplitV TensorListGetItem "
            "TensorListStack TensorListPopBack TensorListFromTensor UnsortedSegmentSum "
            "SegmentSum SegmentMean SparseSoftmaxCrossEntropyWithLogits"
        ),
        (0,),
    ),
}

_WRITE = re.compile(
    r"Assign(Add|Sub)?(VariableOp)?|(Resource)?(Sparse)?Apply\w+|Resource(Scatter|StridedSlice)\w+"
    r"|Scatter(Nd)?(Update|Add|Sub|Mul|Div|Min|Max)"
)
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
    """How many of its first inputs are variables that an op changes."""
    if not _WRITE.fullmatch(op_type):
        return 0
    return next((count for part, count in _UPDATED.items() if part in op_type), 1)


def overwrites(op_type: str) -> bool:
    """Whether a write only stores its input, and computes nothing."""
    return op_type in ("AssignVariableOp", "Assign") or op_type.endswith(("Update", "SliceAssign"))


def passes_values(op_type: str, position: int) -> bool:
    """Whether a NaN or an infinity in this input can show in the op's output."""
    if op_type in _OPAQUE or position < variables_written(op_type):
        return False
    return position in _VALUE_INPUTS.get(op_type, (position,))
