"""`tfdbg-sql ingest`."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.options import argument
from tfdbg_sql.cli.output import print_json
from tfdbg_sql.cli.progress import progress_bar
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest.report import IngestedRun, IngestError, IngestReport
from tfdbg_sql.report.explanation_screen import print_explanation
from tfdbg_sql.report.json import to_json
from tfdbg_sql.report.terminal import safe, say
from tfdbg_sql.report.words import counted

if TYPE_CHECKING:
    from tfdbg_sql import FollowUpdate

_MOST_RUNS_SHOWN = 20


def ingest(
    paths: Annotated[
        list[str],
        argument(
            "PATH...", "A dump, one of its files, a tree of dumps, a zip or tar archive, or a URL."
        ),
    ],
    name: options.NewName = None,
    tag: options.NewTags = None,
    user_code: options.UserCode = None,
    library_code: options.LibraryCode = None,
    follow: Annotated[
        bool,
        typer.Option(
            "--follow", help="Keep up with running programs until Ctrl-C, and explain any harm."
        ),
    ] = False,
    strict: options.Strict = False,
    format: options.ReportAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Read dumps into the warehouse. Run again, it adds only what is new."""
    warehouse = options.warehouse(db, wait)
    settings: dict[str, Any] = {
        "name": name,
        "tags": options.pairs(tag, "--tag"),
        "user_code": user_code or (),
        "library_code": library_code or (),
        "strict": strict,
    }
    if follow:
        _show_updates(warehouse.follow(*paths, **settings), format)
        return
    work = partial(warehouse.ingest, *paths, **settings)
    run_and_report(work, "bytes", format, partial(_next_command, db=db), name)


def run_and_report(
    work: Callable[..., IngestReport],
    unit: Literal["bytes", "runs"],
    format: options.ReportFormat,
    next_command: Callable[[IngestReport], list[str]],
    name: str | None = None,
) -> None:
    """Do work that takes `progress`, and print what it stored, even if it then fails."""
    try:
        with progress_bar(unit) as progress:
            report = work(progress=progress)
    except IngestError as error:
        _print_report(error.report, format, next_command(error.report))
        raise
    warn_if_renamed(report, name)
    _print_report(report, format, next_command(report))


def warn_if_renamed(report: IngestReport, name: str | None) -> None:
    """Say so if the name was taken: a command that is given it would answer about another run."""
    new = [run.name for run in report.runs if run.change == "new"]
    if name and len(new) == len(report.runs) == 1 and new[0] != name:
        say(
            f"warning: {name} is still the earlier run of that name, and this one is {new[0]}; "
            f"to reuse a name, first `tfdbg-sql rm {shlex.quote(name)}`"
        )


def _print_report(report: IngestReport, format: options.ReportFormat, then: list[str]) -> None:
    if format == "json":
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
        print(f"\nNext: {safe(shlex.join(['tfdbg-sql', *then]))}")


def _show_updates(updates: Iterator["FollowUpdate"], format: options.ReportFormat) -> None:
    """Print updates until Ctrl-C, which is no failure. As JSON, each update is one line."""
    failures: list[str] = []
    explained: set[str] = set()
    say("Following; Ctrl-C stops")
    with suppress(KeyboardInterrupt):
        for update in updates:
            failures += update.failures
            for failure in update.failures:
                say(f"Skipped: {failure}")
            if format != "json":
                _show_update(update, explained)
            elif update.runs or update.failures or update.explanations:
                print(to_json(update))
            sys.stdout.flush()
    if failures:
        raise TfdbgSqlError(f"stopped; not every dump could be read: {failures[0]}")


def _show_update(update: "FollowUpdate", explained: set[str]) -> None:
    for run in update.runs:
        print(safe(describe(run)))
    for explanation in update.explanations:
        print()
        if explanation.run in explained:
            print(safe(f"More of {explanation.run} has reached the disk, and changes the answer:"))
        explained.add(explanation.run)
        print_explanation(explanation)
        print()


def describe(run: IngestedRun) -> str:
    change = {
        "new": "new run",
        "updated": counted(run.new_records, "new record"),
        "unchanged": "nothing new",
    }[run.change]
    contents = f"{counted(run.trace_count, 'trace')}, {counted(run.execution_count, 'execution')}"
    losses = ", ".join(f"{count:,} {kind}" for kind, count in run.losses.items())
    return f"{run.name}: {change}; {run.mode or 'no tensors'}, {contents}" + (
        f"; problems: {losses}" if losses else ""
    )


def _next_command(report: IngestReport, db: Path) -> list[str]:
    runs, words = report.runs, ["runs"]
    if len(runs) == 1:
        can_explain = runs[0].mode not in (None, "NO_TENSOR", "SHAPE")
        words = ["explain" if can_explain else "doctor", runs[0].name]
    return words if db == options.DB else [*words, "--db", str(db)]
