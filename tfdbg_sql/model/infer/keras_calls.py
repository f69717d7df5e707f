"""Tells the calls of a Keras model or layer apart, where only their eager ops were recorded."""

from collections import defaultdict
from itertools import takewhile

import numpy as np

from tfdbg_sql.model.code import Frame, Stack
from tfdbg_sql.model.counting import Numbers
from tfdbg_sql.model.eager.timeline import Timeline
from tfdbg_sql.model.infer.source_loops import SourceLoops

_CONVERSIONS = ("Cast", "_EagerConst")  # Keras makes these only for inputs that need them.


def once_a_call(timeline: Timeline, source: SourceLoops) -> Numbers:
    """For each op that may repeat within a call of Keras, one that does not; else the op itself."""
    of_line: dict[tuple[Frame, ...], list[int]] = defaultdict(list)
    of_model: dict[tuple[Frame, ...], list[int]] = defaultdict(list)
    in_own_loop = np.zeros(len(timeline.ops), bool)  # In a loop of the user's `call`.
    for code in np.flatnonzero(timeline.counts).tolist():
        stack = timeline.ops[code].stack
        caller = tuple(takewhile(lambda frame: not frame.is_keras, stack.frames))
        if stack.keras_entry:
            of_line[stack.user_frames].append(code)
        if within := stack.frames[len(caller) :]:
            of_model[caller].append(code)
            in_own_loop[code] = source.loops_around(within) > 0
    stand_ins = np.arange(len(timeline.ops))
    for codes in of_line.values():
        stand_ins[codes] = _counting_op(timeline, codes)
    for codes in of_model.values():
        stand_ins[[code for code in codes if in_own_loop[code]]] = _counting_op(timeline, codes)
    return stand_ins


def _counting_op(timeline: Timeline, codes: list[int]) -> int:
    """The rarer of a call's first and last op. One between them may depend on `training`."""
    ops = timeline.ops
    working = [code for code in codes if not builds(ops[code].stack)] or codes
    regular = [
        code
        for code in working
        if ops[code].type not in _CONVERSIONS and not repeats_within_a_call(ops[code].stack)
    ]
    if regular:
        working = [min(regular, key=timeline.firsts.item), max(regular, key=timeline.lasts.item)]
    return min(working, key=timeline.counts.item)


def repeats_within_a_call(stack: Stack) -> bool:
    """For each time step; and for each layer, unless the dump tells the layers apart."""
    return stack.keras_entry is not None and any(
        (frame.func == "rnn" and frame.is_keras) or (frame.runs_layers and not stack.layers)
        for frame in stack.frames
    )


def builds(stack: Stack) -> bool:
    return any(
        (frame.func == "__init__" or "build" in (frame.func or "")) and frame.is_keras
        for frame in stack.frames
    )
