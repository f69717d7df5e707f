"""A recorded source file, with each line's ops in the margin."""

from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Page
from tfdbg_sql.web.request_context import NotFoundError, RequestContext


def source(context: RequestContext, address: Address) -> Page:
    run = context.run(address.text("run"))
    name = run["name"]
    origin = context.origin(name)
    files = [
        row["file_path"]
        for row in context.sql(
            "SELECT DISTINCT file_path FROM source_files JOIN runs USING (run_id) "
            "WHERE name = $run AND is_user_code ORDER BY file_path",
            run=name,
        )
    ]
    ops = context.query("source_ops", run=name)
    likeliest = [origin.get("file_path"), *(op["file_path"] for op in ops), *files]
    path = address.text("file") or next(filter(None, likeliest), None)
    lines = source_lines(context, name, path)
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


def source_lines(context: RequestContext, run: str, path: str | None) -> list[str] | None:
    rows = context.sql(
        "SELECT lines FROM source_files JOIN runs USING (run_id) "
        "WHERE name = $run AND file_path = $path AND len(lines) > 0 ORDER BY wall_time LIMIT 1",
        run=run,
        path=path,
    )
    return rows[0]["lines"] if rows else None
