"""Which values that are not finite a tensor holds."""

import enum
import math
from typing import Any

import numpy as np

from tfdbg_sql.record import internals


class Kinds(enum.Flag):
    NONE = 0
    NAN = 1
    INF = 2

    @classmethod
    def of(cls, tensor: Any) -> "Kinds":
        if tensor is None or not tensor.dtype.is_floating:
            return cls.NONE
        array = internals.elements(tensor)
        if np.isfinite(array).all() if array.ndim else math.isfinite(array):
            return cls.NONE
        return cls(int(np.isnan(array).any()) + 2 * int(np.isinf(array).any()))
