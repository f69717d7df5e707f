"""`tfdbg-sql shell`."""

from typing import Annotated

import typer

from tfdbg_sql.cli import options


def shell(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- ARG...]", help="Options for the shell itself, such as -csv."),
    ] = None,
    write: options.Write = False,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Open the DuckDB shell on the warehouse, read-only.

    Start with `FROM runs;` or `DESCRIBE tensors;`. An ingest waits while the shell is open.
    """
    raise typer.Exit(options.warehouse(db, wait).shell(*arguments or (), write=write))
