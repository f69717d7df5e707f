"""`tfdbg-sql diff`."""

from typing import Annotated

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.output import print_json


def diff(
    baseline: Annotated[
        str, typer.Argument(help="The run to compare with.", autocompletion=options.complete_run)
    ],
    candidate: Annotated[
        str, typer.Argument(help="The run in question.", autocompletion=options.complete_run)
    ],
    rtol: Annotated[
        float, typer.Option(metavar="X", help="Tolerance relative to the baseline's value.")
    ] = 1e-5,
    atol: Annotated[
        float | None,
        typer.Option(metavar="X", help="Absolute tolerance. Default: 1e-6; 0 for a constant."),
    ] = None,
    format: options.PageAs = options.PageFormat.TABLE,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Find where two runs first differ. Exits with 1 unless they are identical."""
    report = options.warehouse(db, wait).diff(baseline, candidate, rtol=rtol, atol=atol)
    if format is options.PageFormat.JSON:
        print_json(report)
    elif format is options.PageFormat.HTML:
        from tfdbg_sql.report.html.rendering import render_report

        print(render_report("comparison", f"{report.candidate} against {report.baseline}", report))
    else:
        from tfdbg_sql.report.diff_screen import print_diff

        print_diff(report)
    if report.verdict != "identical":
        raise typer.Exit(1)
