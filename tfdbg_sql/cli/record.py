"""`tfdbg-sql record`."""

import shlex
from dataclasses import replace
from typing import Annotated

import typer

from tfdbg_sql.api.recording import DEFAULT_MODE, MODES, check_destination, record_script
from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.cli import options
from tfdbg_sql.cli.ingest import describe, warn_if_renamed
from tfdbg_sql.cli.options import argument, option
from tfdbg_sql.cli.output import print_json
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.report.terminal import say


def record(
    script: Annotated[str, argument("SCRIPT", "The Python program to run.")],
    arguments: Annotated[list[str] | None, argument("[ARG]...", "Its arguments.")] = None,
    is_module: Annotated[
        bool, typer.Option("-m", help="SCRIPT is the name of a module, as in python -m.")
    ] = False,
    dump: Annotated[
        str | None, option("DIR", "Where to record. Default: a new folder in tfdbg-dumps.")
    ] = None,
    watch: Annotated[
        bool,
        typer.Option(
            "--watch",
            help="Run at nearly full speed; trace the first and last step and those before a harm.",
        ),
    ] = False,
    every: Annotated[
        int | None, option("N", "Trace each Nth step, and those before a harm.")
    ] = None,
    mode: Annotated[
        str, option("MODE", f"What to keep of tensors: {', '.join(MODES)}.", "--mode")
    ] = DEFAULT_MODE,
    op_regex: Annotated[
        str | None, option("REGEX", "Keep only the outputs of op types that begin so.")
    ] = None,
    stop_at_harm: Annotated[
        bool,
        typer.Option("--stop-at-harm", help="End the script at the first harmful NaN or infinity."),
    ] = False,
    name: options.NewName = None,
    tag: options.NewTags = None,
    format: options.ReportAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Run and record a TensorFlow script; explain and check it.

    The script needs no change. The exit status is the script's.
    """
    from tfdbg_sql.api.live import announced
    from tfdbg_sql.api.outcomes import outcome_of
    from tfdbg_sql.report.outcome import print_outcome

    check_destination(db)
    with announced(Warehouse(db).path, name) as folder_list:
        outcome, folder = record_script(
            script,
            arguments or (),
            is_module,
            dump,
            mode=mode.upper(),
            op_regex=op_regex,
            stop_at_harm=stop_at_harm,
            tags=options.pairs(tag, "--tag"),
            watch=watch,
            every=every,
            folder_list=folder_list,
        )

    if outcome.returncode:
        say(f"The script {outcome.ending}.")
    if not outcome.folders:
        say("Nothing was recorded: the script ran no TensorFlow op.")
        raise typer.Exit(outcome.exit_status)
    try:
        warehouse = options.warehouse(db, wait)
        report = warehouse.ingest(*outcome.folders, name=name)
        # `serve` or a follower may have been there first.
        report = replace(report, runs=[replace(run, change="new") for run in report.runs])
        for run in report.runs:
            say("")
            say(f"Recorded in {run.path}")
            say(describe(run))
            say("")
            found = outcome_of(warehouse, run.name)
            if format == "json":
                print_json(found.as_json())
            else:
                print_outcome(found)
        warn_if_renamed(report, name)
    except TfdbgSqlError as error:
        say(f"error: {error}; the dump is kept: tfdbg-sql ingest {shlex.quote(folder)}")
        raise typer.Exit(outcome.exit_status or 2) from None
    raise typer.Exit(outcome.exit_status)
