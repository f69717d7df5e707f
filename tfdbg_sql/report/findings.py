"""The findings of `check` and `doctor`: in words, and as paragraphs for a person."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tfdbg_sql.analysis.check.causes import Finding
from tfdbg_sql.analysis.check.gate import NOT_JUDGED, Findings
from tfdbg_sql.analysis.check.rules import SEVERITIES
from tfdbg_sql.analysis.facts import Fact
from tfdbg_sql.query.caveats import how_to_record
from tfdbg_sql.report import diff, diff_sentences
from tfdbg_sql.report.notebook import Shown
from tfdbg_sql.report.terminal import aligned, safe, show, wrapped
from tfdbg_sql.report.words import counted

_SHOWN_OF_A_RULE = 3
_HEADINGS = {
    "yes": "It can tell you",
    "partly": "For the part that was recorded, it can tell you",
    "no": "It cannot tell you",
}


class ShownFindings(Findings, Shown):
    """The findings as `check` hands them out."""

    _panel = "checks"

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings.runs, findings.rules)
        self.extend(findings)
        self.ignored = findings.ignored


def word_findings(findings: Findings) -> list[str]:
    """Put a sentence in place of each fact, and return a remark on each ignore."""
    for finding in findings:
        if isinstance(fact := finding["message"], Fact):
            finding["message"] = _WORDS.get(fact.kind, partial(_sentence, fact.kind))(
                **fact.details
            )
    remarks = []
    for ignore, count in findings.ignored:
        named = [f"{k} {v}" for k, v in vars(ignore).items() if v is not None and k != "reason"]
        remarks.append(f"Ignored {count or 'no'} finding{'s' * (count != 1)} of {', '.join(named)}")
    return remarks


def _no_cause(text: str, silent: Sequence[str], suspects: Sequence[str]) -> str:
    sentences = [
        f"{text} No rule knows why.",
        f"These found nothing: {', '.join(silent)}." if silent else "",
        f"See the findings of {', '.join(suspects)}." if suspects else "",
        "None can tell whether the labels belong to their inputs, or follow from them.",
    ]
    return " ".join(filter(None, sentences))


def _departs(origin: Mapping[str, Any], baseline: str) -> str:
    what, reason = diff.subject(dict(origin)), diff_sentences.sentence(origin["reason"])
    return f"The run leaves the spread of {baseline} and its repeats, in {what}. {reason}"


_WORDS: dict[str, Callable[..., str]] = {
    "no_cause": _no_cause,
    "after_harm": lambda text: f"{text} Mend the NaN or infinity first, which may be why.",
    "departs": _departs,
    "few_repeats": lambda **band: diff_sentences.sentence(Fact("few_repeats", **band)),
    "within_spread": lambda facts: " ".join(
        ["It is equivalent.", *map(diff_sentences.sentence, facts)]
    ),
}


def _sentence(kind: str, query: str = "", columns: Sequence[str] = (), mode: str = "") -> str:
    if kind == "no_message":
        return f"{query} found this."
    lack = f"the run ({mode or 'no tensors'}) recorded no {' or '.join(columns)}"
    is_the_mode = mode != "FULL_NUMERICS" or "FULL_TENSOR" in how_to_record(columns[0])
    how = how_to_record(columns[0]) if is_the_mode else "`tfdbg-sql doctor` says why"
    return f"{NOT_JUDGED}: {lack}; {how}."


def print_findings(findings: Findings) -> None:
    for run in findings.runs:
        if run != findings.runs[0]:
            print()
        _print_run(run, [f for f in findings if f["run"] == run], len(findings.rules))


def _print_run(run: str, findings: list[Finding], rule_count: int) -> None:
    unjudged = [f for f in findings if f["message"].startswith(NOT_JUDGED)]
    judged = [f for f in findings if not f["message"].startswith(NOT_JUDGED)]
    headlines = defaultdict(list)
    for finding in judged:
        if not finding["caused_by"]:
            headlines[finding["severity"], finding["rule"]].append(finding)
    for (severity, rule), group in headlines.items():
        for finding in group[:_SHOWN_OF_A_RULE]:
            _print_heading(severity, rule, describe_place(finding))
            if finding["code"]:
                print(safe(f"    {finding['code']}"))
            show(wrapped(finding["message"], "  "))
        if (more := len(group) - _SHOWN_OF_A_RULE) > 0:
            print(safe(f"... and {more:,} more of {rule}; --format json lists them"))
        if severity != "info" and (sequels := describe_symptoms(rule, judged)):
            show(wrapped(sequels, "  "))
        print()
    for message in dict.fromkeys(finding["message"] for finding in unjudged):
        _print_heading("info", ", ".join(f["rule"] for f in unjudged if f["message"] == message))
        show(wrapped(message, "  "))
        print()
    print(safe(verdict_of(run, findings, rule_count)))


def verdict_of(run: str, findings: Sequence[Finding], rule_count: int) -> str:
    unjudged = [f for f in findings if f["message"].startswith(NOT_JUDGED)]
    counts = Counter(finding["severity"] for finding in findings if not finding["caused_by"])
    faults = [counted(counts[s], s) for s in SEVERITIES[:2] if counts[s]]
    verdict = f"failed with {' and '.join(faults)}" if faults else "passed"
    judging = rule_count - len({finding["rule"] for finding in unjudged})
    return f"{run} {verdict}; {judging} of {rule_count} rules could judge it"


def describe_symptoms(cause: str, findings: Sequence[Finding]) -> str:
    """What follows from a rule's finding, in one sentence; empty if nothing does."""
    places = defaultdict(list)
    for each in findings:
        if each["caused_by"] == cause and each["rule"] != "flat_loss":
            places[each["rule"]].append(each["layer"] or (each["line"] and f"line {each['line']}"))
    named = {rule: list(dict.fromkeys(filter(None, found))) for rule, found in places.items()}
    listed = [
        f"{rule} ({', '.join(at[:_SHOWN_OF_A_RULE])}{', ...' * (len(at) > _SHOWN_OF_A_RULE)})"
        if at
        else rule
        for rule, at in named.items()
    ]
    return f"What likely follows from it: {', '.join(listed)}." if listed else ""


def print_doctor(report: dict[str, Any]) -> None:
    traces, executions = report["trace_count"] or 0, report["execution_count"] or 0
    contents = f"{traces:,} graph tensors, {executions:,} eager ops and calls"
    show(wrapped(f"{report['run']}: {report['mode'] or 'no mode'}, {contents}"))
    for finding in report["findings"]:
        print()
        _print_heading(finding["severity"], finding["kind"], _file_and_line(finding))
        show(wrapped(finding["message"], "  "))
        show(wrapped(f"Remedy: {finding['remedy']}", "  "))
    if not report["findings"]:
        print("\nThe recording shows no sign of loss.")
    for answer, heading in _HEADINGS.items():
        if questions := [row for row in report["questions"] if row["answer"] == answer]:
            print(f"\n{heading}")
            show(aligned(((q["question"], q["remedy"] or "") for q in questions), "  "))


def _print_heading(severity: str, name: str, place: str = "") -> None:
    print(safe(f"{severity}: {name}  {place}".rstrip()))


def _file_and_line(finding: Mapping[str, Any]) -> str:
    """The place as editors and terminals link it; empty where the finding has no place."""
    parts = (finding["file_path"], finding["line"]) if finding["file_path"] else ()
    return ":".join(str(part) for part in parts if part is not None)


def describe_place(finding: Mapping[str, Any]) -> str:
    """The place in words, such as `train.py:19, Sub loss/sub, step 0`."""
    names = dict.fromkeys(str(finding[key]) for key in ("op_type", "op_name") if finding[key])
    step = "" if finding["step"] is None else f"step {finding['step']}"
    layer = finding.get("layer") and f"layer {finding['layer']}"
    return ", ".join(filter(None, (_file_and_line(finding), layer, " ".join(names), step)))
