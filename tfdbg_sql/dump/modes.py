"""The tensor debug modes, and what each slot of a mode's summary tensor holds."""

import re
from enum import IntEnum


class Mode(IntEnum):
    UNSPECIFIED = 0
    NO_TENSOR = 1
    CURT_HEALTH = 2
    CONCISE_HEALTH = 3
    FULL_HEALTH = 4
    SHAPE = 5
    FULL_NUMERICS = 6
    FULL_TENSOR = 7
    REDUCE_INF_NAN_THREE_SLOTS = 8


NONFINITE = ("neg_inf_count", "pos_inf_count", "nan_count")
FINITE = ("neg_count", "zero_count", "pos_count")
STATISTICS = ("min_value", "max_value", "mean", "variance")
DIMS = tuple(f"dim_{index}" for index in range(6))
_TYPE = ("dtype", "rank", "element_count")
_FULL_HEALTH = ("tf_tensor_id", "device", *_TYPE, *NONFINITE, *FINITE)

LAYOUTS: dict[int, tuple[str, ...]] = {
    Mode.CURT_HEALTH: ("tf_tensor_id", "has_nonfinite"),
    Mode.CONCISE_HEALTH: ("tf_tensor_id", "element_count", *NONFINITE),
    Mode.FULL_HEALTH: _FULL_HEALTH,
    Mode.SHAPE: ("tf_tensor_id", *_TYPE, *DIMS),
    Mode.FULL_NUMERICS: (*_FULL_HEALTH, *STATISTICS, *DIMS),
    Mode.REDUCE_INF_NAN_THREE_SLOTS: ("neg_inf", "pos_inf", "nan"),
}

# What `record` writes as FULL_NUMERICS: these, which is the order of TensorFlow's kernel
# DebugNumericSummary; then the dimensions; then, if it has few, the elements. Before them may come
# a mark and the `projection`.
NUMERICS = (
    *("is_initialized", "element_count", "nan_count", "neg_inf_count", *FINITE, "pos_inf_count"),
    *(*STATISTICS, "dtype", "rank"),
)
FEW_ELEMENTS = 32

# The type of an execution that stands for the steps which a watched run left out. Its inputs are
# the variables that they may have changed.
UNTRACED_STEPS = "_UntracedSteps"

# The function of a last frame that the recorder adds to a stack. It lists the ids of the layers
# that are running, outermost first, with slashes between.
LAYERS_FRAME = "<layers {}>"

# How the message of an error in a graph names its op. The scopes of calls and loops come first.
FAILED_NODE = re.compile(r"\{\{node ([^}\s]+)\}\}")
