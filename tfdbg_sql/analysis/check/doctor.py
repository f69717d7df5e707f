"""What a run can and cannot answer."""

from typing import Any

from tfdbg_sql.query.runner import Runner


def examine(runner: Runner, run: str) -> dict[str, Any]:
    [facts] = runner.sql(
        "SELECT name AS run, mode, tensorflow_version, trace_count, execution_count "
        "FROM main.runs WHERE name = $run",
        run=run,
    )
    return facts | {
        "questions": runner.query("answerable", run=run),
        "findings": runner.query("doctor", run=run),
    }
