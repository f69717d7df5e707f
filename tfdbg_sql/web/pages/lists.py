"""The lists of a run's tensors and of its executions."""

from functools import partial

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page, paged
from tfdbg_sql.web.request_context import RequestContext


def tensors(context: RequestContext, address: Address) -> Page:
    filters: dict[str, object] = {name: address.integer(name) for name in ("op_id", "execution_id")}
    filters |= {"function": address.text("function"), "layer_path": address.text("layer")}
    return _of_a_run("tensors", context, address, **filters, gradients=not address.flag("forward"))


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
