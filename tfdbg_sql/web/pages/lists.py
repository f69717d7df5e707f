"""The lists: runs, a run's tensors, and its executions."""

from functools import partial

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page, paged
from tfdbg_sql.web.visit import Visit


def runs(visit: Visit, address: Address) -> Page:
    fetch = partial(
        visit.query, "list_runs", search=address.text("search"), verdict=address.text("verdict")
    )
    return Page("runs.html", {"runs": paged(fetch, address.page, 50)})


def tensors(visit: Visit, address: Address) -> Page:
    ids = {name: address.integer(name) for name in ("op_id", "execution_id")}
    return _of_a_run("tensors", visit, address, **ids)


def executions(visit: Visit, address: Address) -> Page:
    return _of_a_run("executions", visit, address)


def _of_a_run(things: str, visit: Visit, address: Address, **filters: object) -> Page:
    run = visit.run(address.text("run"))
    fetch = partial(
        visit.query,
        f"list_{things}",
        run=run["name"],
        search=address.text("search"),
        step=address.integer("step"),
        nonfinite=address.flag("nonfinite"),
        **filters,
    )
    return Page(f"{things}.html", {"run": run, things: paged(fetch, address.page, 100)})
