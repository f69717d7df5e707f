"""Writes the op and the step of each execution, and keeps what the other links need of them."""

from typing import NamedTuple

from tfdbg_sql.model.eager.flow import EagerFlow
from tfdbg_sql.model.eager.pages import AllExecutions
from tfdbg_sql.model.eager.sample import Sampler
from tfdbg_sql.model.infer.execution_steps import ExecutionSteps, StepCounter
from tfdbg_sql.model.notes import Notes
from tfdbg_sql.store.rows import RunTables


class EagerLinks(NamedTuple):
    """Of the same executions: all of a run with one page, and a sample of a longer one."""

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
    flow = sampler.read(run, every.ops, notes.eager_tensors())
    with run.among("execution_id", flow.executions.ids) as these:
        columns = "counter_id::BIGINT, step::BIGINT, iteration::BIGINT"
        links = run.arrays(columns, "execution_links", these, by="execution_id")
    return EagerLinks(flow, ExecutionSteps(flow.executions, counter.function_names, *links))
