"""Options and arguments that several commands share."""

import os
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tfdbg_sql.cli.terminal import say
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.warehouse import DEFAULT_PATH, Warehouse

DB = Path(DEFAULT_PATH)
WAIT = 60.0


class RowFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    MARKDOWN = "markdown"
    PARQUET = "parquet"


class ReportFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


class PageFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    HTML = "html"


def complete_run(ctx: typer.Context, incomplete: str) -> list[str]:
    path = ctx.params.get("db") or os.environ.get("TFDBG_SQL_DB") or DB
    try:
        with Warehouse(path, wait=0).stream_sql("SELECT name FROM runs ORDER BY name") as rows:
            return [name for (name,) in rows if name.startswith(incomplete)]
    except TfdbgSqlError:
        return []


Db = Annotated[
    Path,
    typer.Option("--db", envvar="TFDBG_SQL_DB", metavar="FILE", help="The warehouse, or a lake."),
]
Wait = Annotated[
    float,
    typer.Option(
        "--wait", min=0, metavar="SECONDS", help="How long to wait for a warehouse that is in use."
    ),
]
Queries = Annotated[
    list[Path] | None,
    typer.Option(
        "--queries",
        envvar="TFDBG_SQL_QUERIES",
        metavar="DIR",
        help="A folder of your own saved queries. May be repeated.",
    ),
]
RowsAs = Annotated[
    RowFormat | None,
    typer.Option("--format", help="How to write the rows. Default: table, or as --out ends."),
]
ReportAs = Annotated[ReportFormat, typer.Option("--format", help="How to write the answer.")]
PageAs = Annotated[
    PageFormat,
    typer.Option("--format", help="How to write the answer. html is one page that stands alone."),
]
Out = Annotated[
    Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write to this file.")
]
Params = Annotated[
    list[str] | None,
    typer.Option("--param", "-p", metavar="NAME=VALUE", help="A parameter. May be repeated."),
]
Write = Annotated[bool, typer.Option("--write", help="Allow changes to the warehouse.")]
Run = Annotated[
    str | None,
    typer.Argument(
        metavar="[RUN]", help="A run. Default: the newest.", autocompletion=complete_run
    ),
]
NamedRun = Annotated[str, typer.Argument(help="A run's name.", autocompletion=complete_run)]


def warehouse(db: Path, wait: float = WAIT, queries: Iterable[Path] | None = None) -> Warehouse:
    """The warehouse of a command, with its remarks on standard error."""
    return Warehouse(db, queries=queries or (), wait=wait, notify=say)


def pairs(items: Iterable[str] | None, option: str) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option."""
    found = {}
    for item in items or ():
        name, equals, value = item.partition("=")
        if not (name and equals):
            raise TfdbgSqlError(f"{option} takes NAME=VALUE, not {item!r}")
        found[name] = value
    return found
