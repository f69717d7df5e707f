"""The stored answers of the built-in rules. To ask them all of a large model takes seconds."""

import json
from collections.abc import Iterator

from tfdbg_sql.analysis.check.rules import find_rules
from tfdbg_sql.query.library import fingerprint
from tfdbg_sql.query.runner import Row, Runner

# They read the verdict's words or the state of the ingest, which can change without a new link.
_NOT_STORED = ("nonfinite", "raised", "incomplete_recording")


def answer_rows(runner: Runner, run: str) -> Iterator[Row]:
    """The rows of `answer_links`."""
    for name, rule in find_rules(runner.library).items():
        if name not in _NOT_STORED and not rule.needs_baseline:
            answer = json.dumps(runner.query(rule.query.name, run=run))
            yield {"rule": name, "library": fingerprint(), "answer": answer}


def stored_answers(runner: Runner, run_id: int) -> dict[str, list[Row]]:
    """By rule. Those of other saved queries than today's are left out."""
    rows = runner.sql(
        f"FROM internal.answer_links WHERE run_id = {run_id} AND library = '{fingerprint()}'"
    )
    return {row["rule"]: json.loads(row["answer"]) for row in rows}
