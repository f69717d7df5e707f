"""`tfdbg-sql doctor`."""

from typing import Any

from tfdbg_sql.cli import options
from tfdbg_sql.cli.output import print_json
from tfdbg_sql.report.findings import file_and_line, print_heading, print_paragraph
from tfdbg_sql.report.terminal import safe

_HEADINGS = {
    "yes": "It can tell you",
    "partly": "For the part that was recorded, it can tell you",
    "no": "It cannot tell you",
}


def doctor(
    run: options.Run = None,
    format: options.ReportAs = options.ReportFormat.TABLE,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Say what a run can answer, and how to record it better."""
    report = options.warehouse(db, wait).doctor(run)
    if format is options.ReportFormat.JSON:
        print_json(report)
    else:
        _print(report)


def _print(report: dict[str, Any]) -> None:
    print_paragraph(
        f"{report['run']}: {report['mode'] or 'no mode'}, {report['trace_count'] or 0:,} graph "
        f"tensors, {report['execution_count'] or 0:,} eager ops and calls"
    )
    for finding in report["findings"]:
        print()
        print_heading(finding["severity"], finding["kind"], file_and_line(finding))
        print_paragraph(finding["message"], indent=2)
        print_paragraph(f"Remedy: {finding['remedy']}", indent=2)
    if not report["findings"]:
        print("\nThe recording shows no sign of loss.")
    for answer, heading in _HEADINGS.items():
        if questions := [row for row in report["questions"] if row["answer"] == answer]:
            print(f"\n{heading}")
            width = max(len(row["question"]) for row in questions)
            for row in questions:
                print(safe(f"  {row['question']:{width}}  {row['remedy'] or ''}".rstrip()))
