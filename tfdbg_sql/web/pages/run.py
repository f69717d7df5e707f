"""A run: its training, its explanation, where non-finite values are, and what else is wrong."""

from functools import partial

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Data, Page, paged
from tfdbg_sql.web.request_context import NotFoundError, RequestContext, is_large

_MOST_COLUMNS = 60
_SPANS = [factor * 10**power for power in range(19) for factor in (1, 2, 5)]
_ROWS = 20
_NO_FUNCTION = "-"  # In an address, the code outside every function.


def run(context: RequestContext, address: Address) -> Page:
    found = context.run(address.text("run"))
    name = found["name"]

    def explanation() -> object:
        context.cite("explain_nan", run=name)
        return context.warehouse.explain(name)

    def findings() -> object:
        judged = context.warehouse.check(name)
        for rule in judged.rules:
            context.cite(f"check_{rule}", run=name)
        return judged

    def doctor() -> Data:
        return {
            "findings": context.query("doctor", run=name),
            "questions": context.query("answerable", run=name),
        }

    def training() -> Data:
        curves = context.query("scalar_curves", run=name)
        return {
            "curves": curves,
            "marks": context.query("training_marks", run=name) if curves else [],
        }

    panels = {
        "training": training,
        "explanation": explanation,
        "heat_map": lambda: _heat_map(context, name, address),
        "findings": findings,
        "doctor": doctor,
    }
    slow = ["findings", "doctor", *(["heat_map"] if is_large(found) else [])]
    return Page("run.html", {"run": found}, panels, slow)


def _heat_map(context: RequestContext, run: str, address: Address) -> Data | None:
    """The heat map of one function, as each has its own steps: the origin's, or the busiest."""
    counters = context.query("step_counters", run=run)
    if not counters:
        return None
    origin = context.origin(run)
    by_name = {counter["function_name"] or _NO_FUNCTION: counter for counter in counters}
    if function := address.text("function"):
        if function not in by_name:
            raise NotFoundError(f"run {run} recorded no tensor of a function {function!r}")
        counter = by_name[function]
    elif origin.get("op_id") is not None:
        counter = by_name.get(origin["function_name"] or _NO_FUNCTION, counters[0])
    else:
        counter = counters[0]
    lowest, highest = counter["first_step"], counter["last_step"]
    first, last = address.integer("first_step"), address.integer("last_step")
    first = lowest if first is None else min(max(first, lowest), highest)
    last = highest if last is None else min(max(last, first), highest)
    view = {"first_step": first, "last_step": last}
    view["span"] = next(span for span in _SPANS if last - first < span * _MOST_COLUMNS)

    def fetch(skip: int, top: int) -> list[Data]:
        cells = query(skip=skip, top=top)
        return cells if any(cell["position"] for cell in cells) else []

    which = {"function": counter["function_name"], "gradients": not address.flag("forward")}
    query = partial(context.query, "heat_map", run=run, **which, **view)
    return {
        "counters": counters,
        "function_name": counter["function_name"],
        "origin_op_id": origin.get("op_id"),
        **view,
        **paged(fetch, address.page, _ROWS, "op_count"),
    }
