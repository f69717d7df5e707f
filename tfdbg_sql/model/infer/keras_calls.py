"""Tells the calls of a Keras model or layer apart, where only their eager ops were recorded."""

from collections import defaultdict
from itertools import takewhile

import numpy as np

from tfdbg_sql.model.code import Frame, Stack
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.eager.timeline import Timeline
from tfdbg_sql.model.infer.source_loops import SourceLoops

_CONVERSIONS = ("Cast", "_EagerConst")  # Keras makes these only for inputs that need them.


def stand_ins(timeline: Timeline, source: SourceLoops) -> Numbers:
    """Each op; but for one that repeats within a call of Keras, an op that counts the calls."""
    ops, chosen = timeline.ops, np.arange(len(timeline.ops))
    by_line: dict[tuple[Frame, ...], list[int]] = defaultdict(list)
    by_caller: dict[tuple[Frame, ...], list[int]] = defaultdict(list)  # With the user's own `call`.
    for code in np.flatnonzero(timeline.counts).tolist():
        stack = ops[code].stack
        if stack.keras_entry:
            by_line[stack.user_frames].append(code)
        caller = tuple(takewhile(lambda frame: not frame.is_keras, stack.frames))
        if len(caller) < len(stack.frames):
            by_caller[caller].append(code)
    for codes in by_line.values():
        counting = _counting_op(timeline, codes)
        is_multiple = timeline.counts % timeline.counts[counting] == 0
        repeating = [c for c in codes if is_multiple[c] or repeats_within_a_call(ops[c].stack)]
        chosen[repeating] = counting
    for caller, codes in by_caller.items():
        looping = [c for c in codes if source.count_around(ops[c].stack.frames[len(caller) :])]
        chosen[looping] = _counting_op(timeline, codes)
    return chosen


def _counting_op(timeline: Timeline, codes: list[int]) -> int:
    """The rarer of the first and the last op. One between them may depend on `training`."""
    ops = timeline.ops
    working = [code for code in codes if not builds(ops[code].stack)] or codes
    regular = [
        code
        for code in working
        if ops[code].type not in _CONVERSIONS and not repeats_within_a_call(ops[code].stack)
    ]
    if not regular:
        return min(working, key=timeline.counts.item)
    ends = min(regular, key=timeline.firsts.item), max(regular, key=timeline.lasts.item)
    return min(ends, key=timeline.counts.item)


def repeats_within_a_call(stack: Stack) -> bool:
    """For each time step; and for each layer, unless the dump tells the layers apart."""
    return stack.keras_entry is not None and any(
        (frame.func == "rnn" and frame.is_keras) or (frame.runs_layers and not stack.layers)
        for frame in stack.frames
    )


def builds(stack: Stack) -> bool:
    """Keras makes weights under several names, such as `_maybe_build` and `build_wrapper`."""
    return any(
        (frame.func == "__init__" or "build" in (frame.func or "")) and frame.is_keras
        for frame in stack.frames
    )
