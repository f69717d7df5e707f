"""Reasons why a query's answer on a run, an empty one above all, may mislead."""

from collections.abc import Iterator, Sequence

from tfdbg_sql.query.runner import Runner
from tfdbg_sql.query.text import identifier

_STATISTICS = ("min_value", "max_value", "mean", "variance")
# The cheapest mode that records a column, where that is not FULL_HEALTH.
_MODES = dict.fromkeys(("blob_id", "elements", "value"), "FULL_TENSOR") | dict.fromkeys(
    (*_STATISTICS, "shape"), "FULL_NUMERICS"
)
_IN_WORDS = dict.fromkeys(("blob_id", "elements"), "tensor values")


def caveats(runner: Runner, run: str, needs: Sequence[Sequence[str]]) -> Iterator[str]:
    [facts] = runner.sql(
        """
        SELECT run_id, mode, status,
               (SELECT count(*) FROM main.ingest_problems AS p
                WHERE p.run_id = r.run_id AND p.severity <> 'info') AS problems
        FROM internal.runs AS r WHERE name = $run
        """,
        run=run,
    )
    for columns in needs:
        if not any(_is_recorded(runner, facts["run_id"], column) for column in columns):
            missing = " or ".join(_IN_WORDS.get(column, column) for column in columns)
            yield (
                f"warning: run {run} ({facts['mode'] or 'no tensors'}) recorded no {missing}, so "
                f"no rows or NULL here is not good news; {how_to_record(columns[0])}"
            )
    if facts["status"] != "complete":
        yield f"warning: run {run} is only partly ingested; ingest its dump again to finish"
    elif facts["problems"]:
        yield (
            f"warning: the dump of run {run} is unfinished or damaged, so rows may be missing; "
            "`tfdbg-sql doctor` says how"
        )


def unknown_op(runner: Runner, run: str, op: str) -> Iterator[str]:
    """No rows about a misspelt op would look like an op that never ran."""
    run_id, _ = runner.run(run)
    for relation, column in ("graph_op_creations", "op_name"), ("executions", "op_type"):
        matches = f"run_id = {run_id} AND internal.is_op({column}, $op)"
        if runner.sql(f"SELECT 1 FROM main.{relation} WHERE {matches} LIMIT 1", op=op):
            return
    yield (
        f"warning: run {run} has no op named {op!r}; `tfdbg-sql query tensors_at_line -p line=N` "
        "shows the names at a line"
    )


def how_to_record(column: str) -> str:
    return f"`tfdbg-sql record --mode {_MODES.get(column, 'FULL_HEALTH')} SCRIPT` records that"


def _is_recorded(runner: Runner, run_id: int, column: str) -> bool:
    name = identifier("blob_id" if column == "elements" else column)
    return bool(
        runner.sql(
            f"SELECT 1 FROM main.tensors WHERE run_id = {run_id} AND {name} IS NOT NULL LIMIT 1"
        )
    )
