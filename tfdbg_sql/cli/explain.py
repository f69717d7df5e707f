"""`tfdbg-sql explain`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tfdbg_sql.cli import options
from tfdbg_sql.cli.output import print_json

if TYPE_CHECKING:
    from tfdbg_sql.report.explanation import Explanation


def explain(
    run: options.Run = None,
    format: options.PageAs = options.PageFormat.TABLE,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Name the op, line and step that made a harmful NaN or infinity."""
    report = options.warehouse(db, wait).explain(run)
    if format == options.PageFormat.JSON:
        print_json(report)
    elif format == options.PageFormat.HTML:
        from tfdbg_sql.report.html.rendering import render_report

        print(render_report("explanation", f"Run {report.run}", report))
    else:
        print_explanation(report)


def print_explanation(report: Explanation) -> None:
    from tfdbg_sql.report.explanation_screen import show

    show(report)
