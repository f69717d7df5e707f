"""Findings as JUnit XML: a suite for each run, and a test case for each rule."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tfdbg_sql.analysis.check.causes import Finding
from tfdbg_sql.analysis.check.gate import NOT_JUDGED, Findings
from tfdbg_sql.report.findings import describe_place
from tfdbg_sql.report.terminal import safe


def junit_xml(findings: Findings) -> str:
    root = Element("testsuites", name="tfdbg-sql check")
    for run in findings.runs:
        suite = SubElement(root, "testsuite", name=_text(run))
        for rule in findings.rules:
            case = SubElement(suite, "testcase", classname=_text(run), name=_text(rule))
            _fill(case, [f for f in findings if (f["run"], f["rule"]) == (run, rule)])
        _count(suite)
    _count(root)
    indent(root)
    document: bytes = tostring(root, encoding="us-ascii", xml_declaration=True)
    return document.decode() + "\n"


def _fill(case: Element, findings: list[Finding]) -> None:
    """Give a case its outcome. CI servers show one failure, so its text holds every finding."""
    if not findings:
        return
    first = findings[0]
    text = "\n".join(
        _text(f"{f['severity']}: {describe_place(f)} {f['message']}") for f in findings
    )
    if first["severity"] != "info":
        for attribute, key in (("file", "file_path"), ("line", "line")):
            if first[key] is not None:
                case.set(attribute, _text(first[key]))
        failure = SubElement(case, "failure", type=first["severity"])
        failure.set("message", _text(first["message"]))
        failure.text = text
    elif first["message"].startswith(NOT_JUDGED):
        SubElement(case, "skipped", message=_text(first["message"]))
    else:
        SubElement(case, "system-out").text = text


def _count(element: Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
        element.set(attribute, str(sum(1 for _ in element.iter(tag))))
    element.set("errors", "0")


def _text(value: object) -> str:
    """The value as text, without the characters that XML forbids."""
    return safe(value).replace("\ufffe", "").replace("\uffff", "")
