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

from tfdbg_sql.model.code import Code, Stack
from tfdbg_sql.model.counting import Numbers, numbered, order_by
from tfdbg_sql.model.executions import EagerOp
from tfdbg_sql.model.op_traits import CREATE

_STATEMENTS = (ast.For, ast.While)
_LOOPS = (*_STATEMENTS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)

SourceLoops = dict[str | None, list[tuple[range, bool]]]  # By file: lines, and if a statement.


def loop_turns(ops: list[EagerOp], codes: Numbers, code: Code) -> Numbers:
    """The turn of each execution. `codes` gives its op; set-up counts to turn 0."""
    source: SourceLoops = {path: _source_loops(lines) for path, lines in code.user_texts.items()}
    of_op = [_outermost_loop(op.stack, source) for op in ops]
    loops, loop_codes = list(dict.fromkeys(of_op)), numbered(of_op)[codes]
    own = np.flatnonzero(~np.array([isinstance(loop, str) for loop in loops], bool)[loop_codes])
    main = (
        [own[beats] for beats in _beats(ops, codes[own])]
        or _beats(ops, codes)
        or _plain_beat(ops, codes, source)
    )
    turns = _turns(ops, codes, main)
    training = {loop for beats in main for loop in loop_codes[beats].tolist()}
    makes_variable = np.array([op.type in CREATE for op in ops], bool)
    for number, loop in enumerate(loops):
        rows = np.flatnonzero(loop_codes == number)
        if isinstance(loop, str):
            turns[rows] = _turns(ops, codes[rows], _beats(ops, codes[rows]))
        elif loop and number not in training:
            part = codes[rows]
            found = _turns(ops, part, _beats(ops, part) or _plain_beat(ops, part, source))
            if found.any() and not found[makes_variable[part]].any():  # Or it builds the model.
                turns[rows] = found
    return turns


def _outermost_loop(stack: Stack, source: SourceLoops) -> Hashable:
    """The user's loop statement and the way to it; or the name of Keras's loop; or None."""
    for depth, frame in enumerate(stack.frames):
        if frame.is_keras_loop:
            return frame.func
        for lines, is_statement in source.get(frame.file_path, ()):
            if is_statement and frame.line in lines:
                return stack.frames[:depth], frame.file_path, lines
    return None


def _times(ops: list[EagerOp], codes: Numbers) -> list[Numbers]:
    """For each op, where it stands in the sequence."""
    return np.split(order_by(codes), np.cumsum(np.bincount(codes, minlength=len(ops))))[:-1]


def _beats(ops: list[EagerOp], codes: Numbers) -> list[Numbers]:
    """The beats of the loops around a gradient, or else of those around a call."""
    return _one_after_another(_gradient_beats(ops, codes)) or _one_after_another(
        _call_beats(ops, _times(ops, codes))
    )


def _turns(ops: list[EagerOp], codes: Numbers, loops: list[Numbers]) -> Numbers:
    """Numbers the turns of loops that follow each other, from their beats."""
    if not loops:
        return np.zeros(len(codes), np.int64)
    times = _times(ops, codes)
    leads = np.array([_leads(op, at, loops, ops, codes) for op, at in zip(ops, times, strict=True)])
    beats = np.concatenate(loops)
    index = np.arange(len(codes))
    beats_before = beats.searchsorted(index, "left")
    begins = leads[codes]
    begins[beats] = True
    last_lead = np.maximum.accumulate(np.where(begins, index, -1))
    last_beat = np.append(-1, beats)[beats_before]
    return np.asarray(np.maximum(beats_before - (last_lead <= last_beat), 0), np.int64)


def _gradient_beats(ops: list[EagerOp], codes: Numbers) -> list[Numbers]:
    """For each place that asks for a gradient, where each of its backward passes ends."""
    places = (op.is_gradient and op.stack.frames[: op.stack.gradient_depth] for op in ops)
    sequence = numbered([False, *places])[1:][codes]  # 0 is no gradient.
    ends = np.flatnonzero(sequence != np.append(sequence[1:], 0))
    return [ends[sequence[ends] == place] for place in range(1, sequence.max(initial=0) + 1)]


def _call_beats(ops: list[EagerOp], times: list[Numbers]) -> list[Numbers]:
    """For each place that calls a function, its calls. The largest function comes first."""
    calls: dict[Hashable, list[Numbers]] = defaultdict(list)
    sizes: dict[Hashable, int] = {}
    for op, at in zip(ops, times, strict=True):
        if op.called:
            # The first call, which traces, takes another way through TensorFlow than the rest.
            place = op.called, tuple(f for f in op.stack.frames if not f.is_in("python/eager"))
            calls[place].append(at)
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


def _plain_beat(ops: list[EagerOp], codes: Numbers, source: SourceLoops) -> list[Numbers]:
    """Of the ops that recur for most of the run, one that stands in the fewest loops."""
    times = _times(ops, codes)
    spans = [int(at[-1] - at[0]) if len(at) else 0 for at in times]
    widest = max(spans, default=0)
    lasting = [index for index, span in enumerate(spans) if span and 2 * span >= widest]
    if not lasting:
        return []
    depths = {index: _loops_around(ops[index].stack, source) for index in lasting}
    least = min(depths.values())
    outermost = [index for index in lasting if depths[index] == least]
    # Some of these run only now and then, and some twice from one line: take the usual count.
    counts = Counter(len(times[index]) for index in outermost)
    usual = max(counts, key=lambda count: (counts[count], count))
    return [next(times[index] for index in outermost if len(times[index]) == usual)]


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


def _leads(
    op: EagerOp, times: Numbers, loops: list[Numbers], ops: list[EagerOp], codes: Numbers
) -> bool:
    """Whether, within a turn, the op comes before the beat."""
    if not len(times):
        return False
    beats = next((beats for beats in loops if times[0] <= beats[-1]), None)
    if beats is None:
        return False  # It first runs after the last beat of all.
    if times[0] <= beats[0]:
        return True
    if times[0] < beats[1] and len(times) >= len(beats):
        return False  # It follows the beat from the first turn on.
    # It runs only in some turns, so only its place in the source can tell.
    for mine, theirs in zip(op.stack.frames, ops[codes[beats[0]]].stack.frames, strict=False):
        if mine != theirs:
            return mine.func == theirs.func and (mine.line or 0) < (theirs.line or 0)
    return False
