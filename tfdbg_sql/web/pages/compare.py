"""Two runs: where they first differ, and what was changed."""

from typing import Any

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page
from tfdbg_sql.web.request_context import NotFoundError, RequestContext


def compare(context: RequestContext, address: Address) -> Page:
    names = context.run_names()
    pair = {side: address.text(side) for side in ("baseline", "candidate")}
    asked = address.text("repeats") or ""
    repeats = [asked] if asked in names else asked.split()
    try:
        runs = {side: context.run(name) for side, name in pair.items() if name}
        given = {name: address.tolerance(name) for name in ("rtol", "atol")}
    except TfdbgSqlError as error:  # The form stays, with what was typed into it.
        status = 404 if isinstance(error, NotFoundError) else 400
        return Page(
            "compare.html", pair | {"error": str(error)}, extra={"names": names}, status=status
        )
    tolerances: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if len(runs) < len(pair):
        return Page("compare.html", pair, extra={"names": names})
    baseline, candidate = (run["name"] for run in runs.values())

    def comparison() -> object:
        for name in "first_divergence", "layer_differences", "model_error_by_step", "error_by_step":
            context.cite(name, **pair, **tolerances)
        for name in "setting_changes", "op_changes", "source_changes":
            context.cite(name, **pair)
        return context.warehouse.diff(baseline, candidate, repeats=repeats, **tolerances)

    extra = {"names": names, "sides": runs}
    return Page("compare.html", pair, {"comparison": comparison}, ["comparison"], extra)
