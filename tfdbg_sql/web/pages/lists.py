"""The lists: runs, a run's tensors, and its executions."""

from functools import partial

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page, paged
from tfdbg_sql.web.request_context import RequestContext


def runs(context: RequestContext, address: Address) -> Page:
    fetch = partial(
        context.query, "list_runs", search=address.text("search"), verdict=address.text("verdict")
    )
    return Page("runs.html", {"runs": paged(fetch, address.page, 50)})


def tensors(context: RequestContext, address: Address) -> Page:
    ids = {name: address.integer(name) for name in ("op_id", "execution_id")}
    return _of_a_run("tensors", context, address, **ids)


def executions(context: RequestContext, address: Address) -> Page:
    return _of_a_run("executions", context, address)


def _of_a_run(things: str, context: RequestContext, address: Address, **filters: object) -> Page:
    run = context.run(address.text("run"))
    fetch = partial(
        context.query,
        f"list_{things}",
        run=run["name"],
        search=address.text("search"),
        step=address.integer("step"),
        nonfinite=address.flag("nonfinite"),
        **filters,
    )
    return Page(f"{things}.html", {"run": run, things: paged(fetch, address.page, 100)})
