"""The recorded dumps of `tests/dumps/`, and the answers that they are known to hold.

Each `NAME.tar.xz` there has its questions beside it in `NAME.jsonl`, one case a line:

    ask       counts, sql, explain, diff or check
    dump      the folder asked about; `nth_run` picks among its runs, oldest first
    baseline  for diff, the other folder
    sql       for sql, the query, with `{run}` for the run's name and `{runs}` for its ids
    expect    the answer. In an object, a list means any one of its values and `file` is the last
              part of `file_path`. For check, `"rule": null` means no warning or error at all

Where the program is in `tests/programs/`, `expect` gives a `marker` in place of a `line`: the
comment that ends the line in question.
"""

import json
import math
import tarfile
from pathlib import Path

DUMPS = Path(__file__).parent / "dumps"
PROGRAMS = Path(__file__).parent / "programs"


def unpack(destination):
    """Put every dump at `destination/<name>`, and return `destination`."""
    for path in sorted(DUMPS.glob("*.tar.xz")):
        with tarfile.open(path) as archive:
            archive.extractall(destination, filter="data")
    return Path(destination)


def cases(kind, archive="*"):
    """The cases that ask `kind`, of every archive or of one."""
    lines = [
        line
        for path in sorted(DUMPS.glob(f"{archive}.jsonl"))
        for line in path.read_text().splitlines()
    ]
    return [_with_line(case) for case in map(json.loads, lines) if case["ask"] == kind]


def label(case):
    """A readable test id."""
    return "-".join(case[key] for key in ("baseline", "dump") if key in case)


def is_right(case, answer):
    """Mark the rows of a query, the findings of check, or the JSON of explain or diff."""
    expected = case["expect"]
    match case["ask"]:
        case "sql":
            return _same(expected, [list(row.values()) for row in answer])
        case "counts":
            return _holds(expected, answer)
        case "check":
            findings = [finding for finding in answer if finding["severity"] != "info"]
            if expected["rule"] is None:
                return not findings
            return any(_holds(expected, finding) for finding in findings)
        case _:
            return _holds(expected, {**(answer["origin"] or {}), "verdict": answer["verdict"]})


def marked_line(file, marker):
    """The number of the one line of a program that ends in `# marker`."""
    (number,) = (
        number
        for path in PROGRAMS.rglob(file)
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if line.endswith(f"# {marker}")
    )
    return number


def _with_line(case):
    expected = case["expect"]
    if isinstance(expected, dict) and "marker" in expected:
        markers = _options(expected.pop("marker"))
        lines = [marked_line(expected["file"], marker) for marker in markers]
        expected["line"] = lines if len(lines) > 1 else lines[0]
    return case


def _options(value):
    return value if isinstance(value, list) else [value]


def _holds(expected, answer):
    answer = {**answer, "file": Path(answer.get("file_path") or "").name}
    return all(answer.get(key) in _options(value) for key, value in expected.items())


def _same(expected, answer):
    if isinstance(expected, list) and isinstance(answer, list):
        return len(expected) == len(answer) and all(map(_same, expected, answer))
    if isinstance(expected, float) and isinstance(answer, int | float):
        return math.isclose(expected, answer, rel_tol=1e-7)
    return expected == answer
