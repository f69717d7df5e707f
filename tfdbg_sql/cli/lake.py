"""`tfdbg-sql export` and `tfdbg-sql lake ...`."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.ingest import describe
from tfdbg_sql.cli.output import print_json, write_dicts
from tfdbg_sql.cli.query import complete_query
from tfdbg_sql.cli.terminal import safe, say
from tfdbg_sql.ingest.report import IngestError, IngestReport, Progress

_MOST_RUNS_SHOWN = 20

Lake = Annotated[
    Path, typer.Option("--db", envvar="TFDBG_SQL_DB", metavar="DIR", help="The lake, or its URL.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A running Dask scheduler. Default: a local cluster."),
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Processes of the local cluster. Default: one a core."),
]

commands = typer.Typer(
    name="lake",
    help="Build and query a Parquet lake of runs on many machines.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


def export(
    lake: Annotated[str, typer.Argument(metavar="DIR", help="A lake, a new folder, or a URL.")],
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN]...", help="Runs. Default: all.", autocompletion=options.complete_run
        ),
    ] = None,
    format: options.ReportAs = options.ReportFormat.TABLE,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Write runs as a Parquet lake. Run again, it writes only what has changed."""
    warehouse = options.warehouse(db, wait)
    _report(lambda bar: warehouse.export(lake, *runs or (), progress=bar), lake, format)


@commands.command("ingest")
def lake_ingest(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Dumps, as paths or URLs that every worker sees."),
    ],
    to: Annotated[str, typer.Option(metavar="DIR", help="A lake, a new folder, or a URL.")],
    scheduler: Scheduler = None,
    workers: Workers = None,
    name: Annotated[
        str | None, typer.Option(help="A new run's name. Default: that of its folder.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A tag. May be repeated.")
    ] = None,
    user_code: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Count these files as your own code."),
    ] = None,
    library_code: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Count these files as a library.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail if any part of a dump is missing or damaged.")
    ] = False,
    format: options.ReportAs = options.ReportFormat.TABLE,
) -> None:
    """Read dumps into a lake, a run to each Dask task. Run again, it adds only what is new."""
    _report(
        lambda bar: options.warehouse(Path(to)).lake_ingest(
            *paths,
            scheduler=scheduler,
            workers=workers,
            name=name,
            tags=options.pairs(tag, "--tag"),
            user_code=user_code or (),
            library_code=library_code or (),
            strict=strict,
            progress=bar,
        ),
        to,
        format,
    )


@commands.command("query")
def lake_query(
    name: Annotated[
        str, typer.Argument(help="A saved query about a run.", autocompletion=complete_query)
    ],
    db: Lake,
    param: options.Params = None,
    run: Annotated[
        list[str] | None,
        typer.Option("--run", metavar="RUN", help="Only this run. May be repeated."),
    ] = None,
    tag: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Only runs with this tag. May be repeated."),
    ] = None,
    scheduler: Scheduler = None,
    workers: Workers = None,
    format: options.RowsAs = None,
    out: options.Out = None,
    queries: options.Queries = None,
) -> None:
    """Run a saved query for each run of a lake, on Dask, and gather the rows."""
    result = options.warehouse(db, queries=queries).lake_query(
        name,
        options.pairs(param, "-p"),
        runs=run or (),
        tags=options.pairs(tag, "--tag"),
        scheduler=scheduler,
        workers=workers,
    )
    write_dicts(result.columns, result, format, out)


@commands.command("rm")
def lake_rm(
    runs: Annotated[
        list[str],
        typer.Argument(metavar="RUN...", help="Their names.", autocompletion=options.complete_run),
    ],
    db: Lake,
) -> None:
    """Remove runs from a lake. Their dumps are not touched."""
    options.warehouse(db).lake_rm(*runs)
    say(f"Removed {', '.join(dict.fromkeys(runs))}")


def _report(
    work: Callable[[Progress | None], IngestReport], lake: str, format: options.ReportFormat
) -> None:
    try:
        with _progress_bar() as bar:
            report = work(bar)
    except IngestError as error:
        _show(error.report, lake, format)
        raise
    _show(report, lake, format)


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("Runs"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _show(report: IngestReport, lake: str, format: options.ReportFormat) -> None:
    if format == options.ReportFormat.JSON:
        print_json(report)
        return
    runs = sorted(report.runs, key=lambda run: (run.change == "unchanged", not run.losses))
    for run in runs[:_MOST_RUNS_SHOWN]:
        print(safe(describe(run)))
    if len(runs) > _MOST_RUNS_SHOWN:
        changed = sum(run.change != "unchanged" for run in runs)
        print(f"... {len(runs):,} runs in all, {changed:,} of them new or updated")
    if len(report.failures) > 1:
        for failure in report.failures:
            print(safe(f"Skipped: {failure}"))
    if runs:
        print(safe(f"Next: {shlex.join(['tfdbg-sql', 'runs', '--db', lake])}"))
