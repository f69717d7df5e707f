"""`tfdbg-sql sql` and `shell`."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.options import argument, option
from tfdbg_sql.cli.output import write_rows
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.text_files import decode, read_text


def sql(
    query: Annotated[str | None, argument("[QUERY]", "The SQL, or - for standard input.")] = None,
    file: Annotated[
        Path | None, option("FILE", "Read the SQL from a file.", "--file", "-f")
    ] = None,
    param: options.Params = None,
    format: options.RowsAs = None,
    out: options.Out = None,
    write: options.Write = False,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Run SQL on the warehouse.

    Each -p NAME=VALUE is bound to $NAME. It stays text until it is compared with a number; for
    arithmetic write $NAME::DOUBLE.
    """
    if file and query is None:
        query = read_text(file)
    elif file or query is None:
        raise TfdbgSqlError('give either SQL or a file: tfdbg-sql sql "FROM runs", or -f FILE')
    elif query == "-":
        query = decode(sys.stdin.buffer.read())
    elif re.fullmatch(r"--?[\w=-]+", query):  # Not SQL that begins with a comment.
        raise TfdbgSqlError(f"there is no option {query}; `tfdbg-sql sql --help` lists them")
    params = options.pairs(param, "-p")
    with options.warehouse(db, wait).stream_sql(query, params, write=write) as rows:
        write_rows(rows, format, out)


def shell(
    arguments: Annotated[
        list[str] | None, argument("[-- ARG...]", "Options for the shell itself, such as -csv.")
    ] = None,
    write: options.Write = False,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Open the DuckDB shell on the warehouse, read-only.

    Start with `FROM runs;` or `DESCRIBE tensors;`. An ingest waits while the shell is open.
    """
    raise typer.Exit(options.warehouse(db, wait).shell(*arguments or (), write=write))
