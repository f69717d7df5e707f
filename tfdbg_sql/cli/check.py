"""`tfdbg-sql check`."""

from collections import Counter, defaultdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tfdbg_sql.analysis.check.rules import NOT_JUDGED, SEVERITIES
from tfdbg_sql.cli import options
from tfdbg_sql.cli.output import print_json, replacing
from tfdbg_sql.report.findings import describe_place, print_heading, print_paragraph
from tfdbg_sql.report.terminal import safe

if TYPE_CHECKING:
    from tfdbg_sql.analysis.check.gate import Finding

_SHOWN_OF_A_RULE = 3


class CheckFormat(StrEnum):
    TABLE = "table"
    JSON = "json"
    JUNIT = "junit"


def check(
    runs: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[RUN]...",
            help="The runs to judge. Default: the newest.",
            autocompletion=options.complete_run,
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            metavar="RUN",
            help="Also fail on a difference from this run.",
            autocompletion=options.complete_run,
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of thresholds and ignores.")
    ] = None,
    format: Annotated[
        CheckFormat, typer.Option("--format", help="How to write the answer.")
    ] = CheckFormat.TABLE,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML to this file.")
    ] = None,
    queries: options.Queries = None,
    db: options.Db = options.DB,
    wait: options.Wait = options.WAIT,
) -> None:
    """Look for NaNs, dead units, regressions and other faults.

    Exits with 1 on a warning or an error. A rule is a saved query named check_RULE; those in a
    --queries folder count too.
    """
    from tfdbg_sql.report.junit import junit_xml

    warehouse = options.warehouse(db, wait, queries)
    findings = warehouse.check(*runs or (), baseline=baseline, config=config)
    if junit:
        with replacing(junit) as file:
            file.write(junit_xml(findings))
    if format is CheckFormat.JSON:
        print_json(findings)
    elif format is CheckFormat.JUNIT:
        print(junit_xml(findings), end="")
    else:
        for run in findings.runs:
            if run != findings.runs[0]:
                print()
            _print_run(run, [f for f in findings if f["run"] == run], len(findings.rules))
    if not findings.passed:
        raise typer.Exit(1)


def _print_run(run: str, findings: "list[Finding]", rule_count: int) -> None:
    unjudged = [f for f in findings if f["message"].startswith(NOT_JUDGED)]
    judged = [f for f in findings if not f["message"].startswith(NOT_JUDGED)]
    by_rule = defaultdict(list)
    for finding in judged:
        by_rule[finding["severity"], finding["rule"]].append(finding)
    for (severity, rule), group in by_rule.items():
        for finding in group[:_SHOWN_OF_A_RULE]:
            print_heading(severity, rule, describe_place(finding))
            if finding["code"]:
                print(safe(f"    {finding['code']}"))
            print_paragraph(finding["message"], indent=2)
        if (more := len(group) - _SHOWN_OF_A_RULE) > 0:
            print(safe(f"... and {more:,} more of {rule}; --format json lists them"))
        print()
    for message in dict.fromkeys(finding["message"] for finding in unjudged):
        print_heading("info", ", ".join(f["rule"] for f in unjudged if f["message"] == message))
        print_paragraph(message, indent=2)
        print()

    counts = Counter(finding["severity"] for finding in findings)
    faults = [f"{counts[s]} {s}{'s' * (counts[s] > 1)}" for s in SEVERITIES[:2] if counts[s]]
    verdict = f"failed with {' and '.join(faults)}" if faults else "passed"
    judging = rule_count - len({finding["rule"] for finding in unjudged})
    print(safe(f"{run} {verdict}; {judging} of {rule_count} rules could judge it"))
