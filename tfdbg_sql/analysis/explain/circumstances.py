"""What makes sense of an origin: a tf.where that hid it, or a number that float16 cannot hold."""

import re

from tfdbg_sql.analysis.explain.blame import Blame
from tfdbg_sql.analysis.explain.health import Bad
from tfdbg_sql.analysis.explain.program import Op, Program
from tfdbg_sql.analysis.explain.tensors import Tensor
from tfdbg_sql.model import op_traits as traits

LARGEST_HALF = 65504
_NUMBER = re.compile(r"(?<![\w.])\d[\d_]*\.?\d*(?:[eE][+-]?\d+)?(?![\w.])")
_SELECTS = re.compile("where|select|switch")
_MOST_HOPS = 8


def hiding_where(program: Program, found: Blame) -> Op | None:
    """The one select that takes all the op's values, if it is finite and a gradient is NaN."""
    origin, stops = found.origin.tensor, found.stops
    if not any(stop.tensor.op.is_gradient and stop.kind == Bad.NAN for stop in stops):
        return None
    op: Op | None = origin.op
    if origin.op.is_gradient:
        [(forward,)] = program.rows("forward_op_id", "op_links", f"op_id = {origin.op.op_id}")
        op = program.ops.get(forward)
    reached, selects = {op} if op else set(), set()
    for _ in range(_MOST_HOPS):
        takers = {taker for each in reached for taker in program.takers[each.op_id]}
        takers = {t for t in takers if not t.is_gradient and t.type not in traits.OPAQUE}
        selects |= {taker for taker in takers if taker.type in traits.SELECT}
        reached = takers - selects
    if reached or len(selects) != 1:
        return None
    select = selects.pop()
    if select.code and not _SELECTS.search(select.code):  # A library's own, as in a dropout.
        return None
    table = "eager_tensors" if select.is_eager else "graph_tensors"
    then = f"op_id = {select.op_id} AND step = {origin.step or 0}"
    return select if program.rows("bool_or(has_nonfinite)", table, then) == [(False,)] else None


def is_narrowed(source: Tensor) -> bool:
    """Whether an infinite float16 constant is at a line that does not ask for an infinity."""
    is_half = source.type in traits.CONSTANT and source.health.dtype == "float16"
    code = (source.op.code or "inf").partition("#")[0]
    return (
        is_half
        and not source.bad & Bad.NAN
        and not re.search(r"(?i)(?<![a-z])n?inf(inity)?(?![a-z])", code)
    )


def number_too_large(source: Tensor) -> float | None:
    """The graph has only the infinity. The number is in the line, unless it has a name."""
    code = (source.op.code or "").partition("#")[0]
    numbers = {float(text.replace("_", "")) for text in _NUMBER.findall(code)}
    large = [number for number in numbers if number > LARGEST_HALF]
    return large[0] if len(large) == 1 else None
