"""`tfdbg-sql query`."""

import os
from typing import Annotated, Any

import typer

from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.cli import options
from tfdbg_sql.cli.options import argument
from tfdbg_sql.cli.output import print_json, write_dicts, write_rows
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.saved import SavedQuery
from tfdbg_sql.report.table import cell_text
from tfdbg_sql.report.terminal import aligned, safe, say


def complete_query(ctx: typer.Context, incomplete: str) -> list[str]:
    folders = ctx.params.get("queries") or os.environ.get("TFDBG_SQL_QUERIES", "").split(os.pathsep)
    try:
        saved = Warehouse(queries=filter(None, folders)).queries()
    except TfdbgSqlError:
        return []
    return [query.name for query in saved if query.name.startswith(incomplete)]


def query(
    name: Annotated[
        str | None, argument("[NAME]", "A saved query.", autocompletion=complete_query)
    ] = None,
    param: options.Params = None,
    describe: Annotated[
        bool, typer.Option("--describe", help="Show its parameters and columns, and do not run it.")
    ] = False,
    format: options.RowsAs = None,
    out: options.Out = None,
    queries: options.Queries = None,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Run a saved query, or list them all."""
    warehouse = options.warehouse(db, wait, queries)
    brief = format == "table" or not (format or out)
    if name is None:
        saved = sorted(warehouse.queries(), key=lambda q: (not q.builtin, q.topic, q.name))
        columns = ["name", "topic", "title", *([] if brief else ["use", "params"])]
        listing = (_facts(q) | {"params": [p.name for p in q.params]} for q in saved)
        write_dicts(columns, listing, format, out)
        if brief:
            say("`tfdbg-sql query NAME --describe` shows a query's parameters and columns")
    elif not describe:
        with warehouse.stream_query(name, **options.pairs(param, "-p")) as rows:
            write_rows(rows, format, out)
    elif brief:
        _print_description(warehouse.describe_query(name))
    elif format == "json" and not out:
        print_json(_facts(warehouse.describe_query(name)))
    else:
        raise TfdbgSqlError("--describe prints text or --format json, on standard output")


def _facts(query: SavedQuery) -> dict[str, Any]:
    keys = ("name", "topic", "title", "use", "needs", "params", "columns", "sql")
    return {key: getattr(query, key) for key in keys}


def _print_description(query: SavedQuery) -> None:
    params = {
        f"{p.name} {p.type}" + ("" if p.required else f" = {cell_text(p.default)}"): p.description
        for p in query.params
    }
    lines = [f"{query.name}: {query.title or query.path}", *filter(None, [query.use])]
    if query.needs:
        lines.append(f"The run must have recorded: {', '.join(map(' or '.join, query.needs))}")
    for heading, entries in ("Parameters (-p NAME=VALUE)", params), ("Columns", query.columns):
        if entries:
            lines += ["", heading, *aligned(entries.items(), "  ")]
    if query.like:
        lines += ["", f"Any other columns are as in {query.like}."]
    if query.builtin and query.kind == "table":
        arguments = [p.name.upper() for p in query.params if p.required]
        arguments += [f"p_{p.name} := ..." for p in query.params if not p.required]
        lines += ["", f"In SQL: FROM {query.name}({', '.join(arguments)})"]
    print("\n".join(safe(line).rstrip() for line in lines))
