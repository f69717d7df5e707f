"""Finds the turns of an eager program's training loop, which no record marks.

First choose a beat: something that happens once in every turn. Then each op of the loop belongs
either before the beat or after it, and a turn begins with the first of those that come before.

The training loop numbers the whole run. Any other loop, such as a `fit`, then counts its own turns.
"""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.code import Code
from tfdbg_sql.model.counting import Numbers, numbered
from tfdbg_sql.model.eager.executions import OpSequence
from tfdbg_sql.model.eager.timeline import Timeline
from tfdbg_sql.model.infer.plain_beat import PlainBeats, may_be_in_a_loop
from tfdbg_sql.model.infer.source_loops import SourceLoops
from tfdbg_sql.model.op_traits import CREATE


class Turns:
    """Where the turns begin. Set-up counts to turn 0."""

    def __init__(self, sequence: OpSequence, code: Code) -> None:
        ops, timeline, source = sequence.ops, Timeline(sequence), SourceLoops(code)
        of_op = [source.outermost(op.stack) for op in ops]
        loop_codes, all_ops = numbered(of_op), np.ones(len(ops), bool)
        own = np.array([not isinstance(loop, str) for loop in of_op], bool)
        plain_beats = PlainBeats(timeline, source)
        main = (
            _beats(timeline, own)
            or _beats(timeline, all_ops)
            or plain_beats.of(own & may_be_in_a_loop(timeline, source))
        )
        training = {loop for beats in main for loop in loop_codes[timeline.codes[beats]].tolist()}
        makes_variable = np.array([op.type in CREATE for op in ops], bool)
        self._main = _starts(timeline, all_ops, main)
        self._others: list[tuple[Flags, Numbers]] = []  # The ops of a loop, and its starts.
        for number, loop in enumerate(dict.fromkeys(of_op)):
            among = loop_codes == number
            if isinstance(loop, str):
                self._others.append((among, _starts(timeline, among, _beats(timeline, among))))
            elif loop and number not in training:
                beats = _beats(timeline, among) or plain_beats.of(among)
                starts = _starts(timeline, among, beats)
                last_making = timeline.lasts[among & makes_variable].max(initial=-1)
                if len(starts) and last_making < starts[0]:  # Or it builds the model.
                    self._others.append((among, starts))

    def of(self, start: int, codes: Numbers) -> Numbers:
        """The turns of the executions from this row on. `codes` gives their ops."""
        rows = np.arange(start, start + len(codes))
        turns = self._main.searchsorted(rows, "right")
        for among, starts in self._others:
            within = among[codes]
            turns[within] = starts.searchsorted(rows[within], "right")
        return np.asarray(turns, np.int64)

    def before(self, row: int, op_count: int) -> object:
        """All that decides the turns before a row, where only the first ops have run."""
        others = ((among[:op_count], starts[starts < row]) for among, starts in self._others)
        return self._main[self._main < row], [loop for loop in others if loop[0].any()]


def _beats(timeline: Timeline, among: Flags) -> list[Numbers]:
    """Among these ops, the beats of the loops around a gradient, or else of those around a call."""
    return _one_after_another(_gradient_beats(timeline, among)) or _one_after_another(
        _call_beats(timeline, among)
    )


def _starts(timeline: Timeline, among: Flags, loops: list[Numbers]) -> Numbers:
    """Where each turn but the first begins, in loops that follow each other, from their beats."""
    if not loops:
        return np.empty(0, np.int64)
    leads = np.zeros(len(among), bool)
    leads[among] = [_leads(timeline, code, loops) for code in np.flatnonzero(among).tolist()]
    beats, is_lead = np.concatenate(loops), leads[timeline.codes]
    is_lead[beats] = False
    begins = np.union1d(np.flatnonzero(is_lead[1:] > is_lead[:-1]) + 1, beats)
    following = begins.searchsorted(beats, "right")
    return np.asarray(begins[following[following < len(begins)]], np.int64)


def _gradient_beats(timeline: Timeline, among: Flags) -> list[Numbers]:
    """For each place that asks for a gradient, where each of its backward passes ends."""
    places = (op.is_gradient and op.stack.frames[: op.stack.gradient_depth] for op in timeline.ops)
    numbers = numbered([False, *places])[1:]  # 0 is no gradient.
    if not numbers[among].any():
        return []
    ends, of_end = timeline.stretches(np.where(among, numbers, -1))
    ends, of_end = ends[of_end >= 0], of_end[of_end >= 0]
    of_end[:-1] *= of_end[:-1] != of_end[1:]  # Another op's execution does not end a pass.
    return [ends[of_end == place] for place in range(1, of_end.max() + 1)]


def _call_beats(timeline: Timeline, among: Flags) -> list[Numbers]:
    """For each place that calls a function, its calls. The largest function comes first."""
    calls: dict[Hashable, list[Numbers]] = defaultdict(list)
    sizes: dict[Hashable, int] = {}
    is_call = np.array([bool(op.called) for op in timeline.ops], bool)
    for op, rows in timeline.rows_by_op(among & is_call):
        # The first call, which traces, takes another way through TensorFlow than the rest.
        place = op.called, tuple(f for f in op.stack.frames if not f.is_in("python/eager"))
        calls[place].append(rows)
        sizes[place] = sum(len(graph.ops) for graph in op.graph.tree()) if op.graph else 0
    largest_first = sorted(calls, key=lambda place: -sizes[place])
    return [np.sort(np.concatenate(calls[place])) for place in largest_first]


def _one_after_another(candidates: list[Numbers]) -> list[Numbers]:
    """The beats of loops that follow each other; of those that interleave, the first offered."""
    chosen: list[Numbers] = []
    for beats in candidates:
        if len(beats) > 1 and all(beats[-1] < c[0] or c[-1] < beats[0] for c in chosen):
            chosen.append(beats)
    return sorted(chosen, key=lambda beats: int(beats[0]))


def _leads(timeline: Timeline, code: int, loops: list[Numbers]) -> bool:
    """Whether, within a turn, the op comes before the beat."""
    first = timeline.firsts[code]
    beats = next((beats for beats in loops if first <= beats[-1]), None)
    if beats is None:
        return False  # It first runs after the last beat of all.
    if first <= beats[0]:
        return True
    if first < beats[1] and timeline.counts[code] >= len(beats):
        return False  # It follows the beat from the first turn on.
    # It runs only in some turns, so only its place in the source can tell.
    op, beat = timeline.ops[code], timeline.ops[timeline.codes[beats[0]]]
    for mine, theirs in zip(op.stack.frames, beat.stack.frames, strict=False):
        if mine != theirs:
            is_same_function = (mine.file_path, mine.func) == (theirs.file_path, theirs.func)
            return is_same_function and (mine.line or 0) < (theirs.line or 0)
    return False
