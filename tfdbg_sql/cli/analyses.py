"""`tfdbg-sql explain`, `repro`, `diff`, `check` and `doctor`: ask, and pick a layout."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.cli import options
from tfdbg_sql.cli.options import option, run_argument
from tfdbg_sql.cli.output import print_report, replacing
from tfdbg_sql.report.diff_screen import print_diff
from tfdbg_sql.report.explanation_screen import print_explanation
from tfdbg_sql.report.terminal import aligned, say, show

_Repeats = Annotated[
    list[str] | None,
    options.repeated(
        "RUN",
        "A repeat of the baseline, or the tag of several. What is within their spread passes.",
        "--repeat",
        autocompletion=options.complete_run,
    ),
]


def explain(
    run: options.Run = None,
    format: options.PageAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Name the layer, line and step of a harmful NaN or a crash."""
    warehouse = options.warehouse(db, wait)
    report = warehouse.explain(run)
    if format == "html":
        _print_page("explanation", f"Run {report.run}", report, warehouse, report.run)
    else:
        print_report(report, format, print_explanation)


def repro(
    run: Annotated[str, run_argument("The run that came to harm.")],
    folder: Annotated[Path, options.argument("DIR", "Where to write. Nothing is overwritten.")],
    format: options.ReportAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Write the guilty batch, the weights, and a script to show it."""

    def on_screen(report: dict[str, Any]) -> None:
        show(aligned(report["files"].items()))
        for caveat in report["caveats"]:
            say(caveat)

    print_report(options.warehouse(db, wait).repro(run, folder), format, on_screen)


def diff(
    baseline: Annotated[str, run_argument("The run to compare with.")],
    candidate: Annotated[str, run_argument("The run in question.")],
    rtol: Annotated[float, option("X", "Tolerance relative to the baseline's value.")] = 1e-5,
    atol: Annotated[
        float | None, option("X", "Absolute tolerance. Default: 1e-6; 0 for a constant.")
    ] = None,
    repeat: _Repeats = None,
    format: options.PageAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Find where two runs first differ. Exits with 1 unless they are identical or equivalent."""
    warehouse = options.warehouse(db, wait)
    report = warehouse.diff(baseline, candidate, rtol=rtol, atol=atol, repeats=repeat or ())
    if format == "html":
        title = f"Runs {baseline} and {candidate}"
        _print_page("comparison", title, report, warehouse, baseline, candidate)
    else:
        print_report(report, format, print_diff)
    if not report.passed:
        raise typer.Exit(1)


def check(
    runs: Annotated[
        list[str] | None, run_argument("The runs to judge. Default: the newest.", "[RUN]...")
    ] = None,
    baseline: Annotated[
        str | None,
        option(
            "RUN", "Also fail on a difference from this run.", autocompletion=options.complete_run
        ),
    ] = None,
    repeat: _Repeats = None,
    config: Annotated[Path | None, option("FILE", "A TOML file of thresholds and ignores.")] = None,
    format: options.CheckAs = "table",
    junit: Annotated[Path | None, option("FILE", "Also write JUnit XML to this file.")] = None,
    queries: options.Queries = None,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Look for NaNs, dead units, regressions and other faults.

    Exits with 1 on a warning or an error. A rule is a saved query named check_RULE; those in a
    --queries folder count too.
    """
    from tfdbg_sql.report.findings import print_findings
    from tfdbg_sql.report.junit import junit_xml

    warehouse = options.warehouse(db, wait, queries)
    findings = warehouse.check(*runs or (), baseline=baseline, config=config, repeats=repeat or ())
    if junit:
        with replacing(junit) as file:
            file.write(junit_xml(findings))
    if format == "junit":
        print(junit_xml(findings), end="")
    else:
        print_report(findings, format, print_findings)
    if not findings.passed:
        raise typer.Exit(1)


def doctor(
    run: options.Run = None,
    format: options.ReportAs = "table",
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Say what a run can answer, and how to record it better."""
    from tfdbg_sql.report.findings import print_doctor

    print_report(options.warehouse(db, wait).doctor(run), format, print_doctor)


def _print_page(panel: str, title: str, report: object, warehouse: Warehouse, *runs: str) -> None:
    from tfdbg_sql.api.outcomes import circumstances
    from tfdbg_sql.report.html.rendering import render_report

    print(render_report(panel, title, report, [circumstances(warehouse, run) for run in runs]))
