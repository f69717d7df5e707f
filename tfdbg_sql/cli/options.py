"""Options and arguments that several commands share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from tfdbg_sql.api.warehouse import DEFAULT_PATH, Warehouse
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.report.terminal import say

DB = Path(DEFAULT_PATH)
WAIT = 60.0

RowFormat = Literal["table", "json", "jsonl", "csv", "markdown", "parquet"]
ReportFormat = Literal["table", "json"]
_FORMAT = "How to write the answer."


def complete_run(ctx: typer.Context, incomplete: str) -> list[str]:
    path = ctx.params.get("db") or os.environ.get("TFDBG_SQL_DB") or DB
    try:
        with Warehouse(path, wait=0).stream_sql("SELECT name FROM runs ORDER BY name") as rows:
            return [name for (name,) in rows if name.startswith(incomplete)]
    except TfdbgSqlError:
        return []


def option(metavar: str, help: str, *flags: str, **settings: Any) -> Any:
    """An option that takes a value. Without `flags` it is named after its parameter."""
    return typer.Option(*flags, metavar=metavar, help=help, **settings)


def repeated(metavar: str, help: str, *flags: str, **settings: Any) -> Any:
    return option(metavar, f"{help} May be repeated.", *flags, **settings)


def argument(metavar: str | None, help: str, **settings: Any) -> Any:
    return typer.Argument(metavar=metavar, help=help, **settings)


def run_argument(help: str, metavar: str | None = None) -> Any:
    """An argument that names runs, which the shell can complete."""
    return argument(metavar, help, autocompletion=complete_run)


Db = Annotated[Path, option("FILE", "The warehouse, or a lake.", "--db", envvar="TFDBG_SQL_DB")]
Wait = Annotated[
    float, option("SECONDS", "How long to wait for a warehouse that is in use.", "--wait", min=0)
]
Queries = Annotated[
    list[Path] | None,
    repeated("DIR", "A folder of your own saved queries.", "--queries", envvar="TFDBG_SQL_QUERIES"),
]
RowsAs = Annotated[
    RowFormat | None,
    typer.Option("--format", help="How to write the rows. Default: table, or as --out ends."),
]
ReportAs = Annotated[ReportFormat, typer.Option("--format", help=_FORMAT)]
CheckAs = Annotated[Literal[ReportFormat, "junit"], typer.Option("--format", help=_FORMAT)]
PageAs = Annotated[
    Literal[ReportFormat, "html"],
    typer.Option("--format", help=f"{_FORMAT} html is one page that stands alone."),
]
Out = Annotated[Path | None, option("FILE", "Write to this file.", "--out", "-o")]
Params = Annotated[list[str] | None, repeated("NAME=VALUE", "A parameter.", "--param", "-p")]
Write = Annotated[bool, typer.Option("--write", help="Allow changes to the warehouse.")]
Run = Annotated[str | None, run_argument("A run. Default: the newest.", "[RUN]")]
NamedRuns = Annotated[list[str], run_argument("Their names.", "RUN...")]
NewName = Annotated[
    str | None, option("NAME", "A new run's name. Default: that of its folder.", "--name")
]
NewTags = Annotated[list[str] | None, repeated("KEY=VALUE", "A tag.", "--tag")]
WithTags = Annotated[list[str] | None, repeated("KEY=VALUE", "Only runs with this tag.", "--tag")]
UserCode = Annotated[
    list[str] | None,
    option(
        "PATTERN",
        "Count these files as your own code: a package's name, part of a path, or a glob.",
        "--user-code",
    ),
]
LibraryCode = Annotated[
    list[str] | None, option("PATTERN", "Count these files as a library.", "--library-code")
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Fail if any part of a dump is missing or damaged.")
]


def warehouse(db: Path, wait: float = WAIT, queries: Iterable[Path] | None = None) -> Warehouse:
    """The warehouse of a command, with its remarks on standard error."""
    return Warehouse(db, queries=queries or (), wait=wait, notify=say)


def pairs(items: Iterable[str] | None, flag: str) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option."""
    found = {}
    for item in items or ():
        name, equals, value = item.partition("=")
        if not (name and equals):
            form = "NAME=VALUE" if flag == "-p" else "KEY=VALUE"
            raise TfdbgSqlError(f"{flag} takes {form}, not {item!r}")
        found[name] = value
    return found
