"""Finds the turns of an eager program's training loop, which no record marks.

First choose a beat: something that happens once in every turn. Then each op of the loop belongs
either before the beat or after it, and a turn begins with the first of those that come before.

The training loop numbers the whole run. Any other loop, such as a `fit`, then counts its own turns.
"""

import ast
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable

import numpy as np

from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.code import Code, Stack
from tfdbg_sql.model.counting import Numbers, numbered
from tfdbg_sql.model.eager.executions import EagerOp, OpSequence
from tfdbg_sql.model.eager.timeline import Timeline
from tfdbg_sql.model.op_traits import CREATE

_STATEMENTS = (ast.For, ast.While)
_LOOPS = (*_STATEMENTS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

SourceLoops = dict[str | None, list[tuple[range, bool]]]  # By file: lines, and if a statement.


class Turns:
    """Where the turns begin. Set-up counts to turn 0."""

    def __init__(self, sequence: OpSequence, code: Code) -> None:
        ops, timeline = sequence.ops, Timeline(sequence)
        source: SourceLoops = {
            path: _source_loops(lines) for path, lines in code.user_texts.items()
        }
        of_op = [_outermost_loop(op.stack, source) for op in ops]
        loop_codes, all_ops = numbered(of_op), np.ones(len(ops), bool)
        own = np.array([not isinstance(loop, str) for loop in of_op], bool)
        main = (
            _beats(timeline, own)
            or _beats(timeline, all_ops)
            or _plain_beat(timeline, own & _may_be_in_a_loop(timeline, source), source)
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
                beats = _beats(timeline, among) or _plain_beat(timeline, among, source)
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


def _outermost_loop(stack: Stack, source: SourceLoops) -> Hashable:
    """The user's loop statement and the way to it; or the name of Keras's loop; or None."""
    for depth, frame in enumerate(stack.frames):
        if frame.is_keras_loop:
            return frame.func
        for lines, is_statement in source.get(frame.file_path, ()):
            if is_statement and frame.line in lines:
                return stack.frames[:depth], frame.file_path, lines
    return None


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


def _may_be_in_a_loop(timeline: Timeline, source: SourceLoops) -> Flags:
    """An op also recurs within one line, for each of Keras's layers, and in a backward pass."""
    lines = numbered(op.stack.user_frame for op in timeline.ops).astype(np.int32)[timeline.codes]
    new_lines = np.flatnonzero(lines[1:] != lines[:-1])
    comes_back = new_lines.searchsorted(timeline.firsts) < new_lines.searchsorted(timeline.lasts)

    def may_be(op: EagerOp, line_comes_back: bool) -> bool:
        in_keras = {frame.func for frame in op.stack.frames if frame.is_keras}
        if in_keras & {"build", "__init__"}:
            return False
        if _loops_around(op.stack, source):
            return True
        if op.is_gradient:
            return False
        has_no_source = op.stack.user_frame.code is None
        is_looped = line_comes_back or any(f.func == "while_loop" for f in op.stack.frames)
        return has_no_source or (is_looped and not in_keras)

    return np.array(list(map(may_be, timeline.ops, comes_back)), bool)


def _plain_beat(timeline: Timeline, among: Flags, source: SourceLoops) -> list[Numbers]:
    """Of these ops that recur for most of the run, one that stands in the fewest loops."""
    spans = (timeline.lasts - timeline.firsts) * among
    lasting = np.flatnonzero((spans > 0) & (2 * spans >= spans.max(initial=0))).tolist()
    if not lasting:
        return []
    depths = {code: _loops_around(timeline.ops[code].stack, source) for code in lasting}
    least = min(depths.values())
    outermost = [code for code in lasting if depths[code] == least]
    # Some of these run only now and then, and some twice from one line: take the usual count.
    counts = Counter(timeline.counts[outermost].tolist())
    usual = max(counts, key=lambda count: (counts[count], count))
    beat = next(code for code in outermost if timeline.counts[code] == usual)
    return [np.flatnonzero(timeline.codes == beat)]


def _source_loops(lines: list[str]) -> list[tuple[range, bool]]:
    """The loops of a file, outer ones first."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    loops = (node for node in ast.walk(tree) if isinstance(node, _LOOPS))
    return [
        (range(n.lineno, (n.end_lineno or n.lineno) + 1), isinstance(n, _STATEMENTS)) for n in loops
    ]


def _loops_around(stack: Stack, source: SourceLoops) -> int:
    return sum(
        frame.line in lines
        for frame in stack.frames
        for lines, _ in source.get(frame.file_path, ())
    )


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
            return mine.func == theirs.func and (mine.line or 0) < (theirs.line or 0)
    return False
