"""Two runs: where they first differ, and what was changed."""

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page
from tfdbg_sql.web.request_context import RequestContext


def compare(context: RequestContext, address: Address) -> Page:
    names = context.run_names()
    pair = {side: address.text(side) for side in ("baseline", "candidate")}
    baseline, candidate = (name and context.run(name)["name"] for name in pair.values())
    tolerances = {
        name: value for name in ("rtol", "atol") if (value := address.tolerance(name)) is not None
    }
    if not (baseline and candidate):
        return Page("compare.html", pair, extra={"names": names})

    def comparison() -> object:
        for name in "first_divergence", "error_by_step":
            context.cite(name, **pair, **tolerances)
        for name in "op_changes", "source_changes":
            context.cite(name, **pair)
        return context.warehouse.diff(baseline, candidate, **tolerances)

    return Page("compare.html", pair, {"comparison": comparison}, ["comparison"], {"names": names})
