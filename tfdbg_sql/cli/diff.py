"""`tfdbg-sql diff`."""

from typing import Annotated

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.output import print_json


def diff(
    baseline: options.NamedRun,
    candidate: options.NamedRun,
    rtol: Annotated[
        float, typer.Option(metavar="X", help="Tolerance relative to the baseline's value.")
    ] = 1e-5,
    atol: Annotated[
        float | None,
        typer.Option(metavar="X", help="Absolute tolerance. Default: 1e-6; 0 for a constant."),
    ] = None,
    format: options.ReportAs = options.ReportFormat.TABLE,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Find where two runs first differ. Exits with 1 unless they are identical."""
    report = options.warehouse(db, wait).diff(baseline, candidate, rtol=rtol, atol=atol)
    if format is options.ReportFormat.JSON:
        print_json(report)
    else:
        from tfdbg_sql.cli.diff_screen import print_diff

        print_diff(report)
    if report.verdict != "identical":
        raise typer.Exit(1)
