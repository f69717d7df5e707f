"""`tfdbg-sql export` and `tfdbg-sql lake ...`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.ingest import run_and_report
from tfdbg_sql.cli.options import argument, option, repeated
from tfdbg_sql.cli.output import write_rows
from tfdbg_sql.cli.query import complete_query
from tfdbg_sql.cli.usage import Command
from tfdbg_sql.report.terminal import say

Lake = Annotated[Path, option("DIR", "The lake, or its URL.", "--db", envvar="TFDBG_SQL_DB")]
Scheduler = Annotated[
    str | None, option("ADDRESS", "A running Dask scheduler. Default: a local cluster.")
]
Workers = Annotated[
    int | None, option("N", "Processes of the local cluster. Default: one a core.", min=1)
]

commands = typer.Typer(
    name="lake",
    help="Build and query a Parquet lake of runs on many machines.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def export(
    lake: Annotated[str, argument("DIR", "A lake, a new folder, or a URL.")],
    runs: Annotated[
        list[str] | None, options.run_argument("Runs. Default: all.", "[RUN]...")
    ] = None,
    format: options.ReportAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Write runs as a Parquet lake. Run again, it writes only what has changed."""
    work = partial(options.warehouse(db, wait).export, lake, *runs or ())
    run_and_report(work, "runs", format, lambda _: ["runs", "--db", lake])


@commands.command("ingest", cls=Command)
def lake_ingest(
    paths: Annotated[
        list[str], argument("PATH...", "Dumps, as paths or URLs that every worker sees.")
    ],
    to: Annotated[str, option("DIR", "A lake, a new folder, or a URL.")],
    scheduler: Scheduler = None,
    workers: Workers = None,
    name: options.NewName = None,
    tag: options.NewTags = None,
    user_code: options.UserCode = None,
    library_code: options.LibraryCode = None,
    strict: options.Strict = False,
    format: options.ReportAs = "table",
) -> None:
    """Read dumps into a lake, a run to each Dask task. Run again, it adds only what is new."""
    work = partial(
        options.warehouse(Path(to)).lake_ingest,
        *paths,
        scheduler=scheduler,
        workers=workers,
        name=name,
        tags=options.pairs(tag, "--tag"),
        user_code=user_code or (),
        library_code=library_code or (),
        strict=strict,
    )
    run_and_report(work, "runs", format, lambda _: ["runs", "--db", to])


@commands.command("query", cls=Command)
def lake_query(
    name: Annotated[
        str, typer.Argument(help="A saved query about a run.", autocompletion=complete_query)
    ],
    db: Lake,
    param: options.Params = None,
    run: Annotated[list[str] | None, repeated("RUN", "Only this run.", "--run")] = None,
    tag: options.WithTags = None,
    scheduler: Scheduler = None,
    workers: Workers = None,
    format: options.RowsAs = None,
    out: options.Out = None,
    queries: options.Queries = None,
) -> None:
    """Run a saved query for each run of a lake, on Dask."""
    result = options.warehouse(db, queries=queries).lake_query(
        name,
        options.pairs(param, "-p"),
        runs=run or (),
        tags=options.pairs(tag, "--tag"),
        scheduler=scheduler,
        workers=workers,
    )
    write_rows(result, format, out)


@commands.command("rm", cls=Command)
def lake_rm(
    runs: Annotated[list[str], options.run_argument("Their names, or run_id=N.", "RUN...")],
    db: Lake,
) -> None:
    """Remove runs from a lake. Their dumps are not touched."""
    options.warehouse(db).lake_rm(*runs)
    say(f"Removed {', '.join(dict.fromkeys(runs))}")


@commands.command("verify", cls=Command)
def lake_verify(db: Lake) -> None:
    """Check every file of a lake against its checksums."""
    say(f"{options.warehouse(db).lake_verify():,} files match their checksums")
