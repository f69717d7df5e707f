"""Compares a tensor with the same op's in the steps before: a mask is infinite in all of them."""

from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache

from tfdbg_sql.analysis.explain.health import BAD_SQL, Bad
from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.tensors import Tensor

_STEPS_COMPARED = 20
_KINDS = (Bad.NAN, Bad.PLUS, Bad.MINUS, Bad.UNTOLD)
_STEPS_WITH = ", ".join(f"count_if(bad & {kind.value} > 0)" for kind in _KINDS)
_OUTPUTS = "outputs JOIN internal.execution_links USING (run_id, execution_id)"
_NO_STEPS = [0] * (1 + len(_KINDS))


class UsualHealth:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._tallies = lru_cache(8)(self._tally)

    def usual(self, tensor: Tensor) -> Bad:
        """The kinds that its op made in at least half of the earlier steps."""
        steps, *with_kind = self._counts(tensor)
        found = (k for k, count in zip(_KINDS, with_kind, strict=True) if 0 < steps <= 2 * count)
        return Bad(sum(kind.value for kind in found))

    def new(self, tensor: Tensor) -> Bad:
        """The kinds that it holds, and its op did not usually make."""
        return tensor.bad & ~self.usual(tensor)

    def is_steady(self, tensor: Tensor) -> bool:
        """Whether it brings nothing new, or has no earlier step to be compared with."""
        return not self._counts(tensor)[0] or not self.new(tensor)

    def _counts(self, tensor: Tensor) -> list[int]:
        """The number of earlier steps, and of those with each kind."""
        if not tensor.step or tensor.tensor_id is None:
            return _NO_STEPS
        tallies = self._tallies(tensor.op.is_eager, tensor.step)
        return tallies.get(_series(tensor.op, tensor.slot), _NO_STEPS)

    def _tally(self, is_eager: bool, step: int) -> dict[Hashable, list[int]]:
        program = self._program
        key, table = ("op_id, position", _OUTPUTS) if is_eager else ("site_id", "traces")
        rows = program.sql(
            f"""
            SELECT [{key}], count(*), {_STEPS_WITH} FROM (
                SELECT {key}, bit_or({BAD_SQL}) AS bad FROM internal.{table}
                WHERE run_id = {program.run_id}
                    AND step BETWEEN {max(step - _STEPS_COMPARED, 0)} AND {step - 1}
                GROUP BY {key}, step
            ) GROUP BY {key}
            """
        )
        tallies: dict[Hashable, list[int]] = defaultdict(lambda: _NO_STEPS)
        for ids, *counts in rows:
            output = (program.ops[ids[0]], ids[1]) if is_eager else program.sites[ids[0]][:2]
            series = _series(*output)
            tallies[series] = [a + b for a, b in zip(tallies[series], counts, strict=True)]
        return tallies


def _series(op: Op, slot: int | None) -> Hashable:
    """What an output shares with its like in another trace of the function."""
    if op.is_eager:
        return op.op_id, slot
    return op.function_name, op.op_name, op.file_path, op.line, slot
