"""Splits each eager gradient op by the forward ops that its executions differentiate."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import xxhash

from tfdbg_sql.model.eager.executions import EagerOp
from tfdbg_sql.model.eager.flow import EagerFlow
from tfdbg_sql.model.eager.pages import AllExecutions, Page, Span
from tfdbg_sql.model.infer.gradients import Matcher, Node

_MAX_PASSES_BACK = 4  # Several backward passes may follow one forward pass.


class _Pass(NamedTuple):
    """A backward pass and what leads up to it, as rows of a page."""

    page: Page
    start: int  # Where the forward pass that it reads begins.
    begin: int  # Where the backward pass before it ended.
    end: int


def link_eager_gradients(every: AllExecutions) -> None:
    if not any(op.is_gradient for op in every.ops):
        return
    ops, codes = list(every.ops), every.op_codes.copy()
    split: dict[tuple[EagerOp, EagerOp | None], int] = {}

    def code_of(op: EagerOp, forward: EagerOp | None, execution_id: int) -> int:
        if (op, forward) not in split:
            split[op, forward] = len(ops)
            ops.append(replace(op, op_id=execution_id, forward=forward))
        return split[op, forward]

    known: dict[bytes, list[int]] = {}  # Most steps run the same ops as the step before.
    for page, start, begin, end in _passes(every):
        executions = page.executions
        pattern = xxhash.xxh3_128_digest(executions.op_codes[start:end].tobytes())
        if pattern not in known:
            found = Matcher(_nodes(page.flow, start, end)).match()
            forwards = {start + at: executions.op_at(start + to) for at, to in found.items()}
            known[pattern] = [
                code_of(op, forwards.get(row), int(executions.ids[row]))
                for row in range(begin, end)
                if (op := executions.op_at(row)).is_gradient
            ]
        codes[page.start + end - len(known[pattern]) : page.start + end] = known[pattern]
    every.replace_ops(ops, codes)


def _passes(every: AllExecutions) -> Iterator[_Pass]:
    is_gradient = np.append(every.whose_op(lambda op: op.is_gradient), False)
    bounds = [0, *(np.flatnonzero(is_gradient[:-1] > is_gradient[1:]) + 1).tolist()]
    for span in every.spans:
        # The passes that end in this page.
        numbers = range(bisect(bounds, span.start), bisect(bounds, span.end))
        if not numbers:
            continue
        page = every.page(Span(bounds[max(numbers[0] - 1 - _MAX_PASSES_BACK, 0)], span.end))
        flow = page.flow
        made_at = np.append(flow.out_rows, -1)[flow.in_sources]
        made_at[~is_gradient[page.start + flow.in_rows]] = -1
        for number in numbers:
            recent = bounds[max(number - 1 - _MAX_PASSES_BACK, 0) : number + 1]
            *recent, end = (bound - page.start for bound in recent)
            read = made_at[slice(*flow.in_rows.searchsorted([recent[-1], end]))]
            oldest = read[read >= recent[0]].min(initial=recent[-1])
            yield _Pass(page, recent[bisect(recent, oldest) - 1], recent[-1], end)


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
