"""One tensor: where it came from and went, how it changed, what it holds and what made it."""

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.runner import Row
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Data, Page
from tfdbg_sql.web.pages.values import describe_values
from tfdbg_sql.web.request_context import NotFoundError, RequestContext, is_large

_MANY_ELEMENTS = 1_000_000


def tensor(context: RequestContext, address: Address) -> Page:
    run = context.run(address.text("run"))
    if (tensor_id := address.integer("id")) is None:
        raise TfdbgSqlError("the address lacks the tensor's id; pick a tensor from the run's list")
    which = {"run": run["name"], "tensor_id": tensor_id}
    rows = context.sql("FROM tensors WHERE run = $run AND tensor_id = $tensor_id", **which)
    if not rows:
        raise NotFoundError(f"run {run['name']} has no tensor {tensor_id}")
    found = rows[0]

    def lineage() -> list[Row]:
        return context.query("tensor_neighbours", **which, steps=1 if is_large(run) else None)

    def history() -> Data:
        steps = context.query("tensor_history", **which)
        ran_again = any(row["iteration"] or row["tensor_count"] > 1 for row in steps)
        within = context.query("tensor_history", **which, one_step=True) if ran_again else []
        return {"steps": steps, "iterations": within if len(within) > 1 else []}

    def values() -> Data | None:
        if found["blob_id"] is None:
            return None
        array = context.warehouse.tensor(run["name"], tensor_id=tensor_id)
        return describe_values(array, address.integer("element"))

    slow = ["lineage", "history"] if is_large(run) else []
    if found["blob_id"] is not None and (found["element_count"] or 0) > _MANY_ELEMENTS:
        slow.append("values")
    data = {
        "run": run,
        "tensor": found,
        "source": _source(context, found),
        "stack": context.query("tensor_stack", **which, libraries=True),
    }
    panels = {"lineage": lineage, "history": history, "values": values}
    return Page("tensor.html", data, panels, slow, {"origin": context.origin(run["name"])})


def _source(context: RequestContext, tensor: Row) -> Data | None:
    """The line that made the tensor, in its context. For a gradient, that of its forward op."""
    [place] = context.lookup(
        "SELECT file_path, line, code FROM internal.placed_tensors($run) WHERE tensor_id = $id",
        run=tensor["run"],
        id=tensor["tensor_id"],
    )
    around = "FROM internal.source_around($run, $file_path, $line, p_code := $code, p_reach := 3)"
    lines = context.lookup(around, run=tensor["run"], **place)
    del place["code"]
    return None if place["line"] is None else place | {"lines": lines}
