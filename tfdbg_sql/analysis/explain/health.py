"""What was recorded of a tensor's elements."""

from enum import Flag, auto
from typing import NamedTuple


class Bad(Flag):
    """Kinds of non-finite value."""

    NONE = 0
    NAN = auto()
    PLUS = auto()
    MINUS = auto()
    UNTOLD = auto()  # CURT_HEALTH says only that there is one.
    INF = PLUS | MINUS


# The kinds that a row with the health columns holds.
BAD_SQL = "internal.nonfinite_kinds(has_nonfinite, nan_count, pos_inf_count, neg_inf_count)"


class Health(NamedTuple):
    has_nonfinite: bool | None = None
    dtype: str | None = None
    element_count: int | None = None
    nan_count: int | None = None
    pos_inf_count: int | None = None
    neg_inf_count: int | None = None
    neg_count: int | None = None
    zero_count: int | None = None
    min_value: float | None = None
    max_value: float | None = None

    @property
    def is_empty(self) -> bool | None:
        return None if self.element_count is None else self.element_count == 0

    @property
    def is_partly_finite(self) -> bool | None:
        if self.element_count is None or self.nan_count is None:
            return None
        infinite = (self.pos_inf_count or 0) + (self.neg_inf_count or 0)
        return self.nan_count + infinite < self.element_count
