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
    in_a_loop = (
        not _builds(op.stack) and (source.count_around(op.stack) > 0 or _may_loop_unseen(op, back))
        for op, back in zip(timeline.ops, _line_comes_back(timeline), strict=True)
    )
    return np.fromiter(in_a_loop, bool)


def _rarest_for_keras(timeline: Timeline, codes: list[int]) -> list[int]:
    """In place of each op that repeats within a call of a model, the rarest from that call."""
    stacks = {code: timeline.ops[code].stack for code in codes}
    lines = {code: _users_frames(stack) for code, stack in stacks.items() if stack.keras_entry}
    rarest_last = sorted(lines, key=lambda code: (timeline.counts[code], code), reverse=True)
    rarest = {lines[code]: code for code in rarest_last}
    return [rarest[lines[c]] if _repeats_within_a_call(stacks[c]) else c for c in codes]


def _repeats_within_a_call(stack: Stack) -> bool:
    """For each time step; and for each layer, unless the dump tells the layers apart."""
    return stack.keras_entry is not None and any(
        (frame.func == "rnn" and frame.is_keras) or (frame.runs_layers and not stack.layers)
        for frame in stack.frames
    )


def _line_comes_back(timeline: Timeline) -> Flags:
    """Whether the program left the op's line, and not only to call, between two executions."""
    lines = [_users_frames(op.stack) for op in timeline.ops]
    depths, comes_back = np.array(list(map(len, lines))), np.zeros(len(lines), bool)
    for depth in set(depths.tolist()):
        ends, _ = timeline.stretches(numbered(frames[:depth] for frames in lines))
        is_left = ends.searchsorted(timeline.firsts) < ends.searchsorted(timeline.lasts)
        comes_back |= is_left & (depths == depth)
    return comes_back


def _may_loop_unseen(op: EagerOp, line_comes_back: bool) -> bool:
    """In text that was not recorded, or in a library that calls the user's function."""
    if op.is_gradient or _repeats_within_a_call(op.stack):
        return False
    if all(frame.code is None for frame in _users_frames(op.stack)[-1:]):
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
