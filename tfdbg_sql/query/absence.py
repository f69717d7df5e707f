"""Why the op or the line that a user asks about has no rows."""

from collections.abc import Mapping

from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.query.saved import Value

_OF_TENSORS = ("loop_values", "op_history", "tensors_at_line")  # They list those of an op or line.


def why_no_rows(runner: Runner, run: Row, query: str, values: Mapping[str, Value]) -> str | None:
    """For a built-in query with these parameters. None if nothing is amiss."""
    name, op, line, file = run["name"], values.get("op"), values.get("line"), values.get("file")
    # No rows about a misspelt op would look like an op that never ran.
    if op is not None and not _has_op(runner, run["run_id"], str(op)):
        return (
            f"run {name} has no op named {op!r}; `tfdbg-sql query tensors_at_line -p "
            "line=N` shows the names at a line"
        )
    if query == "why_not_run":
        return _why_no_op(runner, name, line, file)
    return why_no_tensors(runner, name, op, line, file) if query in _OF_TENSORS else None


def why_no_tensors(runner: Runner, run: str, op: Value, line: Value, file: Value) -> str | None:
    """Why the ops of a name or a line have no tensors. None if any has, or none is so named."""
    if (op is None and line is None) or _has(runner, "tensors_of", run, op, line, file):
        return None
    rows = runner.query("why_not_run", run=run, op=op, line=line, file=file)
    reasons = [f"({row['reason']}). {row['message']}" for row in rows if row["reason"] != "ran"]
    if not reasons:
        return _why_no_op(runner, run, line, file)
    return f"{op or f'line {line}'} has no tensors {' '.join(dict.fromkeys(reasons))}"


def _why_no_op(runner: Runner, run: str, line: Value, file: Value) -> str | None:
    if line is None or _has(runner, "ops_of", run, None, line, file):
        return None
    return (
        f"run {run} has no op at line {line}{f' of {file}' if file else ''}: Python did not come "
        "to such a line while recording, as under a Python `if`, or it makes no op of its own"
    )


def _has(runner: Runner, macro: str, run: str, op: Value, line: Value, file: Value) -> bool:
    chosen = (
        f"SELECT 1 FROM internal.{macro}($run) WHERE internal.is_op(op_name, $op) "
        "AND internal.is_file(file_path, $file) AND ($line IS NULL OR line = $line) LIMIT 1"
    )
    return bool(runner.sql(chosen, run=run, op=op, line=line, file=file))


def _has_op(runner: Runner, run_id: int, op: str) -> bool:
    for relation, column in ("graph_op_creations", "op_name"), ("executions", "op_type"):
        matches = f"run_id = {run_id} AND internal.is_op({column}, $op)"
        if runner.sql(f"SELECT 1 FROM main.{relation} WHERE {matches} LIMIT 1", op=op):
            return True
    return False
