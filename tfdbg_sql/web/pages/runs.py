"""The list of runs, with their settings and results, and the curves of those that are chosen."""

from functools import partial

from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.html.curves import MOST_RUNS
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page, paged
from tfdbg_sql.web.request_context import RequestContext

_RESULTS = ("final_loss", "final_validation_loss")
_SETTINGS_SHOWN = 3


def runs(context: RequestContext, address: Address) -> Page:
    filters = {name: address.text(name) for name in ("search", "verdict", "sort")}
    fetch = partial(context.query, "list_runs", **filters, descending=address.flag("descending"))
    available = context.query("run_columns")
    names = {column["name"] for column in available}
    usual = _usual_columns(available)
    columns = [name for name in address.many("column") if name in names] or usual
    data = {"runs": paged(fetch, address.page, 50), "columns": columns}
    known = set(context.run_names())
    shown = [name for name in address.many("show") if name in known]

    def overlay() -> dict[str, list[Row]]:
        return {name: context.query("scalar_curves", run=name) for name in shown[:MOST_RUNS]}

    extra = {"available": available, "shown": shown}
    return Page("runs.html", data, {"overlay": overlay} if shown else {}, extra=extra)


def _usual_columns(available: list[Row]) -> list[str]:
    """The settings that differ most, and the losses. Without a loss, the recording's size."""
    results = [column["name"] for column in available if column["name"] in _RESULTS]
    if not results:
        return ["mode", "traces", "executions"]
    varied = [c for c in available if c["kind"] == "setting" and c["value_count"] > 1]
    # An argument of the script mostly repeats a setting.
    varied.sort(key=lambda c: (c["name"].startswith("arguments"), -c["value_count"]))
    return [c["name"] for c in varied if c["name"] != "arguments"][:_SETTINGS_SHOWN] + results
