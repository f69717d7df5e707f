"""Two runs: where they first differ, and what was changed."""

from typing import Any

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page
from tfdbg_sql.web.request_context import RequestContext


def compare(context: RequestContext, address: Address) -> Page:
    names = context.run_names()
    pair = {side: address.text(side) for side in ("baseline", "candidate")}
    baseline, candidate = (name and context.run(name)["name"] for name in pair.values())
    asked = address.text("repeats") or ""
    repeats = [asked] if asked in names else asked.split()
    tolerances: dict[str, Any] = {
        name: value for name in ("rtol", "atol") if (value := address.tolerance(name)) is not None
    }
    if not (baseline and candidate):
        return Page("compare.html", pair, extra={"names": names})

    def comparison() -> object:
        for name in "first_divergence", "layer_differences", "model_error_by_step", "error_by_step":
            context.cite(name, **pair, **tolerances)
        for name in "setting_changes", "op_changes", "source_changes":
            context.cite(name, **pair)
        return context.warehouse.diff(baseline, candidate, repeats=repeats, **tolerances)

    return Page("compare.html", pair, {"comparison": comparison}, ["comparison"], {"names": names})
