"""`tfdbg-sql ingest`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.output import print_json
from tfdbg_sql.cli.terminal import safe
from tfdbg_sql.ingest.report import IngestedRun, IngestError, IngestReport, Progress

_MOST_RUNS_SHOWN = 20


def ingest(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="A dump, one of its files, or a tree of dumps."),
    ],
    name: Annotated[
        str | None, typer.Option(help="The run's name. Default: that of its folder.")
    ] = None,
    tag: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A tag. May be repeated.")
    ] = None,
    user_code: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PATTERN",
            help="Count these files as your own code: a package's name, part of a path, or a glob.",
        ),
    ] = None,
    library_code: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Count these files as a library.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Fail if any part of a dump is missing or damaged.")
    ] = False,
    format: options.ReportAs = options.ReportFormat.TABLE,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Read dumps into the warehouse. Run again, it adds only what is new."""
    try:
        with _progress_bar() as progress:
            report = options.warehouse(db, wait).ingest(
                *paths,
                name=name,
                tags=options.pairs(tag, "--tag"),
                user_code=user_code or (),
                library_code=library_code or (),
                strict=strict,
                progress=progress,
            )
    except IngestError as error:
        _show(error.report, format, db)
        raise
    _show(report, format, db)


@contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich import console, progress

    with progress.Progress(
        progress.TextColumn("Reading"),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _show(report: IngestReport, format: options.ReportFormat, db: Path) -> None:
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
        print(f"\nNext: {safe(_next_command(runs, db))}")


def describe(run: IngestedRun) -> str:
    change = {
        "new": "new run",
        "updated": f"{run.new_records:,} new records",
        "unchanged": "nothing new",
    }[run.change]
    contents = f"{run.trace_count:,} traces, {run.execution_count:,} executions"
    losses = ", ".join(f"{count:,} {kind}" for kind, count in run.losses.items())
    return f"{run.name}: {change}; {run.mode or 'no tensors'}, {contents}" + (
        f"; problems: {losses}" if losses else ""
    )


def _next_command(runs: list[IngestedRun], db: Path) -> str:
    words = ["runs"]
    if len(runs) == 1:
        can_explain = runs[0].mode not in (None, "NO_TENSOR", "SHAPE")
        words = ["explain" if can_explain else "doctor", runs[0].name]
    return shlex.join(["tfdbg-sql", *words, *(["--db", str(db)] if db != options.DB else [])])
