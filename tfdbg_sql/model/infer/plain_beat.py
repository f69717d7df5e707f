"""Guesses what happens once in each turn of a loop that has no gradient and calls no function."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.code import Stack
from tfdbg_sql.model.counting import Numbers, numbered
from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.timeline import Timeline
from tfdbg_sql.model.infer.keras_calls import builds, repeats_within_a_call, stand_ins
from tfdbg_sql.model.infer.source_loops import SourceLoops
from tfdbg_sql.model.op_traits import CONSTANT


@dataclass
class PlainBeats:
    timeline: Timeline
    source: SourceLoops

    def of(self, among: Flags) -> list[Numbers]:
        """Of these ops that recur for most of the run, one that stands in the fewest loops."""
        timeline, ops = self.timeline, self.timeline.ops
        spans = (timeline.lasts - timeline.firsts)[self._stand_ins] * among
        lasting = np.flatnonzero((spans > 0) & (2 * spans >= spans.max(initial=0))).tolist()
        # A constant has no vote: one op may take several, all from the same stack.
        voters = [code for code in lasting if ops[code].type not in CONSTANT]
        if not voters:
            return []
        depths = {code: self.source.count_around(ops[code].stack.frames) for code in lasting}
        least = min(depths[code] for code in voters)
        counts = timeline.counts[self._stand_ins].tolist()
        # Some of these run only now and then, and some twice from one line: take the usual count.
        votes = Counter(counts[code] for code in voters if depths[code] == least)
        usual = max(votes, key=lambda count: (votes[count], count))
        first = next(code for code in lasting if (depths[code], counts[code]) == (least, usual))
        beat = first if timeline.counts[first] == usual else self._stand_ins[first]
        return [np.flatnonzero(timeline.codes == beat)]

    @cached_property
    def _stand_ins(self) -> Numbers:
        return stand_ins(self.timeline, self.source)


def may_be_in_a_loop(timeline: Timeline, source: SourceLoops) -> Flags:
    """An op also recurs within one line, for each of Keras's layers, and for each gradient."""
    if any(op.is_gradient for op in timeline.ops):  # One backward pass is one step of training.
        return np.zeros(len(timeline.ops), bool)
    in_a_loop = (
        not builds(op.stack)
        and (source.count_around(op.stack.frames) > 0 or _may_loop_unseen(op, back))
        for op, back in zip(timeline.ops, _line_comes_back(timeline), strict=True)
    )
    return np.fromiter(in_a_loop, bool)


def _line_comes_back(timeline: Timeline) -> Flags:
    """Whether the program left the op's line, and not only to call, between two executions."""
    lines = [op.stack.user_frames for op in timeline.ops]
    depths, comes_back = np.array(list(map(len, lines))), np.zeros(len(lines), bool)
    for depth in set(depths.tolist()):
        ends, _ = timeline.stretches(numbered(frames[:depth] for frames in lines))
        is_left = ends.searchsorted(timeline.firsts) < ends.searchsorted(timeline.lasts)
        comes_back |= is_left & (depths == depth)
    return comes_back


def _may_loop_unseen(op: EagerOp, line_comes_back: bool) -> bool:
    """In text that was not recorded, or in a library that calls the user's function."""
    if repeats_within_a_call(op.stack):
        return False
    if all(frame.code is None for frame in op.stack.user_frames[-1:]):
        return True
    in_keras = any(frame.is_keras for frame in op.stack.frames)
    return line_comes_back and not in_keras and not _is_called_twice_in_a_line(op.stack)


def _is_called_twice_in_a_line(stack: Stack) -> bool:
    calls = pairwise(stack.user_frames)
    return any((caller.code or "").count(f"{called.func}(") > 1 for caller, called in calls)
