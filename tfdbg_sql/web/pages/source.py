"""A recorded source file, with each line's ops in the margin."""

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page
from tfdbg_sql.web.request_context import NotFoundError, RequestContext


def source(context: RequestContext, address: Address) -> Page:
    run = context.run(address.text("run"))
    name = run["name"]
    origin = context.origin(name)
    of_run = "FROM source_files JOIN runs USING (run_id) WHERE name = $run"
    files = context.own_files(name)
    context.cite("source_ops", run=name)
    ops = context.lookup("FROM internal.line_ops($run)", run=name)
    likeliest = [origin.get("file_path"), *(op["file_path"] for op in ops), *files]
    path = address.text("file") or next(filter(None, likeliest), None)
    texts = context.sql(
        f"SELECT lines {of_run} AND file_path = $path ORDER BY len(lines) = 0, wall_time LIMIT 1",
        run=name,
        path=path,
    )
    lines = (texts[0]["lines"] or None) if texts else None
    ops = [op for op in ops if op["file_path"] == path]
    if path and not texts and not ops and path not in likeliest:
        raise NotFoundError(f"run {name} recorded no text of {path}")
    return Page(
        "source.html",
        {"run": run, "files": files, "file_path": path, "lines": lines, "ops": ops},
        extra={
            "line": address.integer("line"),
            "origin": origin if origin.get("file_path") == path else {},
        },
    )
