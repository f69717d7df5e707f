"""Writes the op and the step of each execution, and keeps what the other links need of them."""

from typing import NamedTuple

from tfdbg_sql.model.eager.flow import EagerFlow
from tfdbg_sql.model.eager.pages import AllExecutions, Span
from tfdbg_sql.model.eager.sample import Sampler, read_sample
from tfdbg_sql.model.infer.execution_steps import ExecutionSteps, StepCounter
from tfdbg_sql.model.notes import Notes
from tfdbg_sql.store.rows import RunTables


class EagerLinks(NamedTuple):
    """The dataflow and the steps of a run's executions; of a long run, those of a sample."""

    flow: EagerFlow
    steps: ExecutionSteps


def link_executions(
    run: RunTables, every: AllExecutions, counter: StepCounter, notes: Notes, *, is_new: bool
) -> EagerLinks:
    sampler = Sampler()
    for page in map(every.page, every.spans):
        steps = counter.count(page)
        if is_new:
            run.insert("execution_links", steps.rows())
        else:
            run.replace_from_first_change(
                "execution_links", steps.rows(), page.executions.condition
            )
        if len(every.spans) == 1:
            return EagerLinks(page.flow, steps)
        sampler.look_at(page.flow, steps.iterations)
    picked = sampler.picked()
    del sampler
    if len(picked) > len(every) // 2:  # As when one step is most of the run.
        flow = every.page(Span(0, len(every))).flow
    else:
        flow = read_sample(run, every.ops, picked, notes.eager_tensors())
    columns = "counter_id::BIGINT, step::BIGINT, iteration::BIGINT"
    links = run.arrays(columns, "execution_links", flow.executions.condition, by="execution_id")
    return EagerLinks(flow, ExecutionSteps(flow.executions, counter.function_names, *links))
