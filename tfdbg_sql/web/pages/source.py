"""A recorded source file, with each line's ops in the margin."""

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page
from tfdbg_sql.web.request_context import NotFoundError, RequestContext


def source(context: RequestContext, address: Address) -> Page:
    run = context.run(address.text("run"))
    name = run["name"]
    origin = context.origin(name)
    of_run = "FROM source_files JOIN runs USING (run_id) WHERE name = $run"
    mine = context.sql(f"SELECT DISTINCT file_path {of_run} AND is_user_code ORDER BY 1", run=name)
    files = [row["file_path"] for row in mine]
    ops = context.query("source_ops", run=name)
    likeliest = [origin.get("file_path"), *(op["file_path"] for op in ops), *files]
    path = address.text("file") or next(filter(None, likeliest), None)
    with_text = f"{of_run} AND file_path = $path AND len(lines) > 0 ORDER BY wall_time LIMIT 1"
    texts = context.sql(f"SELECT lines {with_text}", run=name, path=path)
    lines = texts[0]["lines"] if texts else None
    ops = [op for op in ops if op["file_path"] == path]
    if path and lines is None and not ops and path not in likeliest:
        raise NotFoundError(f"run {name} recorded no text of {path}")
    return Page(
        "source.html",
        {"run": run, "files": files, "file_path": path, "lines": lines, "ops": ops},
        extra={
            "line": address.integer("line"),
            "origin": origin if origin.get("file_path") == path else {},
        },
    )
