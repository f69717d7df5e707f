"""Splits each eager gradient op by the forward ops that its executions differentiate."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import xxhash

from tfdbg_sql.dump.arrays import Flags
from tfdbg_sql.model.eager.blocks import Span
from tfdbg_sql.model.eager.executions import Codes
from tfdbg_sql.model.eager.flow import EagerFlow
from tfdbg_sql.model.eager.pages import AllExecutions, Page
from tfdbg_sql.model.infer.gradients import Matcher, Node

_MAX_PASSES_BACK = 4  # Several backward passes may follow one forward pass.


class _Pass(NamedTuple):
    """A backward pass and what leads up to it, as rows of a page."""

    page: Page
    start: int  # Where the forward pass that it reads begins.
    begin: int  # Where the backward pass before it ended.
    end: int


@dataclass
class _Splits:
    """The gradient ops so far. Each has the id of its first execution, and is numbered from 1."""

    op_ids: dict[tuple[int, int | None], int] = field(default_factory=dict)  # By op and forward op.
    numbers: Codes = field(default_factory=lambda: np.empty(0, np.int32))  # Of each execution.
    # Most steps run the same ops as an earlier one. By their digest, that one's gradients.
    known: dict[bytes, Span] = field(default_factory=dict)


def link_eager_gradients(every: AllExecutions) -> None:
    if not any(op.is_gradient for op in every.ops):
        return
    # Whether a pass ends before a row depends on that row too.
    splits, spans = every.bookmarks.resume(
        "gradients", _Splits(), lambda row: every.premises(row + 1), len(every)
    )
    numbers = np.zeros(len(every), np.int32)
    numbers[: len(splits.numbers)] = splits.numbers
    is_gradient = np.append(every.is_gradient(), False)
    bounds = [0, *(np.flatnonzero(is_gradient[:-1] > is_gradient[1:]) + 1).tolist()]
    for span in spans:
        for each in _passes(every, span, bounds, is_gradient):
            start, end = each.page.start + each.start, each.page.start + each.end
            pattern = xxhash.xxh3_128_digest(every.op_codes[start:end].data)
            if earlier := splits.known.get(pattern):
                found = numbers[slice(*earlier)]
            else:
                found = _match(each, splits.op_ids)
                splits.known[pattern] = Span(end - len(found), end)
            numbers[end - len(found) : end] = found
        splits.numbers = numbers[: span.end]
    ops = every.ops
    gradients = [
        replace(ops[code], op_id=op_id, forward=None if forward is None else ops[forward])
        for (code, forward), op_id in splits.op_ids.items()
    ]
    codes = np.where(numbers, numbers + len(ops) - 1, every.op_codes)
    every.replace_ops([*ops, *gradients], codes)


def _passes(
    every: AllExecutions, span: Span, bounds: list[int], is_gradient: Flags
) -> Iterator[_Pass]:
    """Those that end in this span. `bounds` has the row after each pass."""
    passes = range(bisect(bounds, span.start), bisect(bounds, span.end))
    if not passes:
        return
    page = every.page(Span(bounds[max(passes[0] - 1 - _MAX_PASSES_BACK, 0)], span.end))
    flow = page.flow
    made_at = np.append(flow.out_rows, -1)[flow.in_sources]
    made_at[~is_gradient[page.start + flow.in_rows]] = -1
    for number in passes:
        recent = bounds[max(number - 1 - _MAX_PASSES_BACK, 0) : number + 1]
        *recent, end = (bound - page.start for bound in recent)
        read = made_at[slice(*flow.in_rows.searchsorted([recent[-1], end]))]
        oldest = read[read >= recent[0]].min(initial=recent[-1])
        yield _Pass(page, recent[bisect(recent, oldest) - 1], recent[-1], end)


def _match(backward: _Pass, op_ids: dict[tuple[int, int | None], int]) -> Codes:
    """The number of the op of each of the pass's gradient executions. It adds the new ones."""
    page, start, begin, end = backward
    executions, codes = page.executions, page.executions.op_codes[start:end].tolist()
    found = Matcher(_nodes(page.flow, start, end)).match()
    forwards = {start + at: codes[to] for at, to in found.items()}
    ids = [
        op_ids.setdefault((codes[row - start], forwards.get(row)), int(executions.ids[row]))
        for row in range(begin, end)
        if executions.op_at(row).is_gradient
    ]
    return np.searchsorted(list(op_ids.values()), ids, "right").astype(np.int32)


def _nodes(eager: EagerFlow, start: int, end: int) -> list[Node]:
    rows = np.arange(start, end + 1)
    inputs, outputs = (
        [ids[first:last].tolist() for first, last in pairwise(of_rows.searchsorted(rows).tolist())]
        for ids, of_rows in ((eager.in_tf_ids, eager.in_rows), (eager.out_tf_ids, eager.out_rows))
    )
    ops = map(eager.executions.op_at, range(start, end))
    return [
        Node(op.type, "", op.stack, *ids) for op, *ids in zip(ops, inputs, outputs, strict=True)
    ]
