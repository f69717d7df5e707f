"""Writes the op and the step of each execution, and keeps what the other links need of them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tfdbg_sql.model.eager.blocks import Span
from tfdbg_sql.model.eager.flow import EagerFlow
from tfdbg_sql.model.eager.pages import AllExecutions
from tfdbg_sql.model.eager.sample import Sampler, read_sample
from tfdbg_sql.model.infer.execution_steps import Counts, ExecutionSteps, StepCounter
from tfdbg_sql.model.notes import Notes
from tfdbg_sql.store.rows import RunTables


class EagerLinks(NamedTuple):
    """The dataflow and the steps of a run's executions; of a long run, those of a sample."""

    flow: EagerFlow
    steps: ExecutionSteps


@dataclass
class _Linked:
    counts: Counts = field(default_factory=Counts)
    sampler: Sampler = field(default_factory=Sampler)


def link_executions(
    run: RunTables, every: AllExecutions, counter: StepCounter, notes: Notes, *, is_new: bool
) -> EagerLinks:
    def premises(row: int) -> object:
        return every.premises(row), counter.premises(row)

    linked, spans = every.bookmarks.resume("steps", _Linked(), premises, _settled(every))
    counter.counts = linked.counts
    for page in map(every.page, spans):
        steps = counter.count(page)
        if is_new:
            run.insert("execution_links", steps.rows())
        else:
            run.replace_from_first_change(
                "execution_links", steps.rows(), page.executions.condition
            )
        if len(page.executions) == len(every):
            return EagerLinks(page.flow, steps)
        linked.sampler.look_at(page.flow, steps.iterations)
    picked = linked.sampler.picked()
    del linked, spans  # The sampler's memory is needed for the sample.
    if len(picked) > len(every) // 2:  # As when one step is most of the run.
        flow = every.page(Span(0, len(every))).flow
    else:
        flow = read_sample(run, every.ops, picked, notes.eager_tensors())
    columns = "counter_id::BIGINT, step::BIGINT, iteration::BIGINT"
    links = run.arrays(columns, "execution_links", flow.executions.condition, by="execution_id")
    return EagerLinks(flow, ExecutionSteps(flow.executions, counter.function_names, *links))


def _settled(every: AllExecutions) -> int:
    """Where a last backward pass begins: the rest of it can change the ops of its beginning."""
    trailing_gradients = np.append(every.is_gradient()[::-1], False).argmin()
    return len(every) - int(trailing_gradients)
