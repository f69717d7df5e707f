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


def run_argument(help: str, metavar: str | None = None) -> Any:
    """An argument that names runs, which the shell can complete."""
    return typer.Argument(metavar=metavar, help=help, autocompletion=complete_run)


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
ReportAs = Annotated[ReportFormat, typer.Option("--format", help=_FORMAT)]
CheckAs = Annotated[Literal[ReportFormat, "junit"], typer.Option("--format", help=_FORMAT)]
PageAs = Annotated[
    Literal[ReportFormat, "html"],
    typer.Option("--format", help=f"{_FORMAT} html is one page that stands alone."),
]
Out = Annotated[
    Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write to this file.")
]
Params = Annotated[
    list[str] | None,
    typer.Option("--param", "-p", metavar="NAME=VALUE", help="A parameter. May be repeated."),
]
Write = Annotated[bool, typer.Option("--write", help="Allow changes to the warehouse.")]
Run = Annotated[str | None, run_argument("A run. Default: the newest.", "[RUN]")]
NamedRuns = Annotated[list[str], run_argument("Their names.", "RUN...")]
NewName = Annotated[
    str | None,
    typer.Option("--name", metavar="NAME", help="A new run's name. Default: that of its folder."),
]
NewTags = Annotated[
    list[str] | None, typer.Option("--tag", metavar="KEY=VALUE", help="A tag. May be repeated.")
]
WithTags = Annotated[
    list[str] | None,
    typer.Option("--tag", metavar="KEY=VALUE", help="Only runs with this tag. May be repeated."),
]
UserCode = Annotated[
    list[str] | None,
    typer.Option(
        "--user-code",
        metavar="PATTERN",
        help="Count these files as your own code: a package's name, part of a path, or a glob.",
    ),
]
LibraryCode = Annotated[
    list[str] | None,
    typer.Option("--library-code", metavar="PATTERN", help="Count these files as a library."),
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Fail if any part of a dump is missing or damaged.")
]


def warehouse(db: Path, wait: float = WAIT, queries: Iterable[Path] | None = None) -> Warehouse:
    """The warehouse of a command, with its remarks on standard error."""
    return Warehouse(db, queries=queries or (), wait=wait, notify=say)


def pairs(items: Iterable[str] | None, option: str) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option."""
    found = {}
    for item in items or ():
        name, equals, value = item.partition("=")
        if not (name and equals):
            form = "NAME=VALUE" if option == "-p" else "KEY=VALUE"
            raise TfdbgSqlError(f"{option} takes {form}, not {item!r}")
        found[name] = value
    return found
