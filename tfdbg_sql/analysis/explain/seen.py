"""One instance of a tensor, and what was recorded of its elements."""

from enum import Flag, auto
from typing import NamedTuple

from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.graphs import Op


class Bad(Flag):
    """Kinds of non-finite value."""

    NONE = 0
    NAN = auto()
    PLUS = auto()
    MINUS = auto()
    UNTOLD = auto()  # CURT_HEALTH says only that there is one.
    INF = PLUS | MINUS


# The same in SQL, for a row with the health columns.
BAD_SQL = (
    "(CASE WHEN has_nonfinite IS NOT TRUE THEN 0 WHEN nan_count IS NULL THEN 8 ELSE "
    "(nan_count > 0)::INT + 2 * (pos_inf_count > 0)::INT + 4 * (neg_inf_count > 0)::INT END)"
)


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
    def bad(self) -> Bad:
        if not self.has_nonfinite:
            return Bad.NONE
        counts = (self.nan_count, self.pos_inf_count, self.neg_inf_count)
        return Bad(sum(1 << bit for bit, count in enumerate(counts) if count)) or Bad.UNTOLD

    @property
    def is_empty(self) -> bool:
        return self.element_count == 0

    @property
    def is_partly_finite(self) -> bool | None:
        if self.element_count is None or self.nan_count is None:
            return None
        infinite = (self.pos_inf_count or 0) + (self.neg_inf_count or 0)
        return self.nan_count + infinite < self.element_count


class Seen(NamedTuple):
    """A trace, or an output of an execution. Without a `tensor_id`, an op that left neither."""

    tensor_id: int | None
    op: Op | EagerOp | None  # None if the op's record is lost.
    slot: int
    wall_time: float
    execution_id: int | None
    step: int | None
    iteration: int | None
    device_name: str | None
    health: Health
    site_id: int | None = None

    @property
    def bad(self) -> Bad:
        return self.health.bad

    @property
    def type(self) -> str:
        return self.op.type if self.op else ""

    @property
    def is_call(self) -> bool:
        return isinstance(self.op, EagerOp) and self.op.called is not None

    def for_op(self, op: Op | EagerOp) -> "Seen":
        """An op without a trace, that ran at about the same moment."""
        return self._replace(tensor_id=None, op=op, slot=0, health=Health(), site_id=None)
