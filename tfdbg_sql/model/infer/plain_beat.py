"""Guesses what happens once in each turn of a loop that has no gradient and calls no function."""

from collections import Counter
from itertools import pairwise

import numpy as np

from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.code import Frame, Stack
from tfdbg_sql.model.counting import Numbers, numbered
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.timeline import Timeline
from tfdbg_sql.model.infer.source_loops import SourceLoops


def plain_beat(timeline: Timeline, among: Flags, source: SourceLoops) -> list[Numbers]:
    """Of these ops that recur for most of the run, one that stands in the fewest loops."""
    spans = (timeline.lasts - timeline.firsts) * among
    lasting = np.flatnonzero((spans > 0) & (2 * spans >= spans.max(initial=0))).tolist()
    if not lasting:
        return []
    depths = {code: source.count_around(timeline.ops[code].stack) for code in lasting}
    least = min(depths.values())
    outermost = [code for code in lasting if depths[code] == least]
    voters = _rarest_for_keras(timeline, outermost)
    # Some of these run only now and then, and some twice from one line: take the usual count.
    counts = Counter(timeline.counts[voters].tolist())
    usual = max(counts, key=lambda count: (counts[count], count))
    beat = next(code for code in voters if timeline.counts[code] == usual)
    return [np.flatnonzero(timeline.codes == beat)]


def may_be_in_a_loop(timeline: Timeline, source: SourceLoops) -> Flags:
    """An op also recurs within one line, for each of Keras's layers, and in a backward pass."""
    lines = numbered(op.stack.user_frame for op in timeline.ops).astype(np.int32)[timeline.codes]
    new_lines = np.flatnonzero(lines[1:] != lines[:-1])
    comes_back = new_lines.searchsorted(timeline.firsts) < new_lines.searchsorted(timeline.lasts)
    in_a_loop = (
        not _builds(op.stack) and (source.count_around(op.stack) > 0 or _may_loop_unseen(op, back))
        for op, back in zip(timeline.ops, comes_back, strict=True)
    )
    return np.fromiter(in_a_loop, bool)


def _rarest_for_keras(timeline: Timeline, codes: list[int]) -> list[int]:
    """Keras runs an op for each layer or time step. The rarest from its line stands for it."""
    stacks = {code: timeline.ops[code].stack for code in codes}
    lines = {code: _users_frames(stack) for code, stack in stacks.items() if stack.keras_entry}
    rarest_last = sorted(lines, key=lambda code: (timeline.counts[code], code), reverse=True)
    rarest = {lines[code]: code for code in rarest_last}
    return [rarest[lines[code]] if code in lines else code for code in codes]


def _may_loop_unseen(op: EagerOp, line_comes_back: bool) -> bool:
    """In text that was not recorded, or in a library that calls the user's function."""
    if op.is_gradient:
        return False
    if op.stack.user_frame.code is None:
        return True
    in_keras = any(frame.is_keras for frame in op.stack.frames)
    return line_comes_back and not in_keras and not _is_called_twice_in_a_line(op.stack)


def _is_called_twice_in_a_line(stack: Stack) -> bool:
    calls = pairwise(_users_frames(stack))
    return any((caller.code or "").count(f"{called.func}(") > 1 for caller, called in calls)


def _builds(stack: Stack) -> bool:
    return any(frame.func in ("build", "__init__") and frame.is_keras for frame in stack.frames)


def _users_frames(stack: Stack) -> tuple[Frame, ...]:
    return tuple(frame for frame in stack.frames if frame.is_user_code)
