"""Stores each run's verdict, as facts and in words, so that the DuckDB shell can read it."""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tfdbg_sql.analysis.explain.facts import Facts
from tfdbg_sql.query.library import fingerprint
from tfdbg_sql.store.cache import digest
from tfdbg_sql.store.connection import Connection, transaction
from tfdbg_sql.store.memory import scanning_values
from tfdbg_sql.store.sql_text import literal

if TYPE_CHECKING:
    from tfdbg_sql.store.rows import RunTables

# The many joins of an analysis each hold a few blocks, which together pass the limit of a writer.
_SEARCH_BYTES, _RULE_BYTES = 350_000_000, 600_000_000


@cache
def wording() -> str:
    """A digest that changes with the sentences of an explanation."""
    report = Path(__file__).parents[1] / "report"
    return digest([path.read_bytes() for path in sorted(report.glob("*words.py"))])


def store_verdict(connection: Connection, run_id: int) -> None:
    """Explain a run that has just been linked. Call it within the same transaction."""
    from tfdbg_sql.analysis.explain.program import Program
    from tfdbg_sql.analysis.explain.verdict import find_verdict

    program = Program(connection, run_id)
    with scanning_values(connection, _SEARCH_BYTES):
        facts, bridges = find_verdict(program)
    program.insert("bridge_links", bridges)
    program.insert("origin_links", [{"facts": json.dumps(facts)}])
    _store_words(connection, {run_id: facts}, str(run_id))
    if facts.get("extent", {}).get("cut") != "killed" or facts["extent"]["ending"]:
        _store_findings(program)


def _store_findings(run: "RunTables") -> None:
    """Of a training run, for `sweep`. To judge takes too long for each run of any other tree."""
    from tfdbg_sql.analysis.check.answers import answer_rows
    from tfdbg_sql.analysis.check.gate import check, worth_telling
    from tfdbg_sql.query.runner import Runner
    from tfdbg_sql.report.findings import word_findings

    if run.rows("1", "scalar_links", "true LIMIT 1"):
        runner, [(name,)] = Runner(run.connection), run.rows("name", "runs")
        with scanning_values(run.connection, _RULE_BYTES):
            run.insert("answer_links", answer_rows(runner, name))
            findings = check(runner, [name], None, None)
        word_findings(findings)
        rule = None if findings.passed else findings[0]["rule"]
        told = json.dumps(worth_telling(findings))
        run.insert("finding_links", [{"rule": rule, "findings": told}])


def rejudge(connection: Connection) -> None:
    """Store the findings anew that other saved queries than today's gave."""
    from tfdbg_sql.store.rows import RunTables

    outdated = (
        f"SELECT DISTINCT run_id FROM internal.answer_links WHERE library <> '{fingerprint()}'"
    )
    for (run_id,) in connection.execute(outdated).fetchall():
        with transaction(connection):
            run = RunTables(connection, run_id)
            run.delete("answer_links")
            run.delete("finding_links")
            _store_findings(run)


def needs_rewording(connection: Connection) -> bool:
    """Whether some verdict is stored in other sentences than today's."""
    return bool(connection.execute(f"{_outdated()} LIMIT 1").fetchall())


def reword(connection: Connection) -> None:
    """Word those verdicts anew, from their stored facts."""
    from tfdbg_sql.store.rows import make_writable

    rows = connection.execute(
        f"SELECT run_id, facts FROM internal.origin_links WHERE run_id IN ({_outdated()})"
    ).fetchall()
    for table in ("verdict_links", "place_links"):
        make_writable(connection, table)
        connection.execute(f"DELETE FROM internal.{table} WHERE run_id IN ({_outdated()})")
    _store_words(connection, {run_id: json.loads(facts) for run_id, facts in rows}, _outdated())


def _outdated() -> str:
    return f"SELECT run_id FROM internal.runs WHERE wording <> '{wording()}'"


def _store_words(connection: Connection, runs: dict[int, Facts], run_ids: str) -> None:
    from tfdbg_sql.report.ending_words import seen
    from tfdbg_sql.report.explanation_words import place_row, verdict_row
    from tfdbg_sql.store.rows import insert

    verdicts = [{"run_id": run_id, **verdict_row(facts)} for run_id, facts in runs.items()]
    places = [
        {"run_id": run_id, "role": role, **place_row(place)}
        for run_id, facts in runs.items()
        for role, of_role in facts.get("places", {}).items()
        for place in of_role
    ]
    insert(connection, "verdict_links", verdicts)
    insert(connection, "place_links", places)
    cases = (
        f"WHEN {run_id} THEN {literal(seen(f))}" for run_id, f in runs.items() if "extent" in f
    )
    connection.execute(
        f"UPDATE internal.runs SET wording = '{wording()}', "
        f"seen = CASE run_id WHEN NULL THEN NULL {' '.join(cases)} END WHERE run_id IN ({run_ids})"
    )
