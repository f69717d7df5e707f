"""`tfdbg-sql query`."""

from typing import Annotated

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.output import write_dicts, write_rows


def query(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="A saved query.")] = None,
    param: options.Params = None,
    format: options.RowsAs = None,
    out: options.Out = None,
    queries: options.Queries = None,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Run a saved query, or list them all."""
    warehouse = options.warehouse(db, wait, queries)
    if name is None:
        listing = [{"name": q.name, "title": q.title} for q in warehouse.queries()]
        write_dicts(["name", "title"], listing, format, out)
        return
    with warehouse.stream_query(name, **options.pairs(param, "-p")) as rows:
        write_rows(rows, format, out)
