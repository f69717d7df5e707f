"""Which step the model's pages show, and of which split: training, evaluation or prediction."""

from tfdbg_sql.query.runner import Row
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Data
from tfdbg_sql.web.request_context import RequestContext


def moment(context: RequestContext, address: Address, run: str) -> Data:
    """What the address asks for, as near as it was traced; or else the origin's, or the end."""
    splits = {r["split"]: r for r in context.lookup("FROM internal.traced_steps($run)", run=run)}
    origin, asked = context.origin(run), address.integer("step")
    found: Data = dict.fromkeys(("split", "step", "before", "after", "function"))
    if not splits:
        return found | {"splits": [], "origin": origin}

    has_origin = origin.get("step") is not None
    harmed = _split_of(splits, origin["function_name"] or "-") if has_origin else None
    likeliest = [_split_of(splits, address.text("function"))]
    likeliest += [harmed] if asked in (None, origin.get("step")) else []
    if address.text("split") == "validation" and "evaluate" in splits:  # As the curves call it.
        split = "evaluate"
    else:
        split = address.choice("split", dict.fromkeys(filter(None, [*likeliest, *splits]))) or ""
    if harmed not in (None, split):
        origin = {}  # It lies in none of what the page shows.

    steps, functions = splits[split]["steps"], splits[split]["functions"]
    wanted = next(step for step in (asked, origin.get("step"), steps[-1]) if step is not None)
    at = min(range(len(steps)), key=lambda at: abs(steps[at] - wanted))
    found["before"], found["step"], found["after"] = [None, *steps, None][at : at + 3]
    if "evaluate" in splits and len(functions) == 1:  # Validation has the steps of training.
        found["function"] = functions[0]
    return found | {"splits": list(splits), "split": split, "origin": origin}


def _split_of(splits: dict[str, Row], function: str | None) -> str | None:
    return next((name for name, row in splits.items() if function in row["functions"]), None)
