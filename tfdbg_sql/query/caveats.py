"""Reasons why a query's answer on a run, an empty one above all, may mislead."""

from collections.abc import Iterator, Mapping, Sequence

from tfdbg_sql.dump.modes import STATISTICS
from tfdbg_sql.query.absence import why_no_rows
from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.query.saved import SavedQuery, Value
from tfdbg_sql.store.sql_text import identifier

# The cheapest mode that records a column, where that is not FULL_HEALTH.
_MODES = dict.fromkeys(("blob_id", "elements", "value"), "FULL_TENSOR") | dict.fromkeys(
    (*STATISTICS, "shape"), "FULL_NUMERICS"
)
_IN_WORDS = dict.fromkeys(("blob_id", "elements"), "tensor values")


def query_caveats(runner: Runner, query: SavedQuery, values: Mapping[str, Value]) -> Iterator[str]:
    """The caveats about each run that a query is given."""
    for param in query.params:
        if param.type == "RUN" and (name := values[param.name]) is not None:
            run = runner.run_info(str(name))
            yield from _of_recording(runner, run, query.needs)
            if query.builtin and (reason := why_no_rows(runner, run, query.name, values)):
                yield reason


def is_recorded(runner: Runner, run_id: int, column: str) -> bool:
    """Whether any tensor of the run has a value in this column."""
    name = identifier("blob_id" if column == "elements" else column)
    known = f"run_id = {run_id} AND {name} IS NOT NULL"
    return bool(runner.sql(f"SELECT 1 FROM main.tensors WHERE {known} LIMIT 1"))


def how_to_record(column: str) -> str:
    return f"`tfdbg-sql record --mode {_MODES.get(column, 'FULL_HEALTH')} SCRIPT` records that"


def _of_recording(runner: Runner, run: Row, needs: Sequence[Sequence[str]]) -> Iterator[str]:
    name, of_run = run["name"], f"main.ingest_problems WHERE run_id = {run['run_id']}"
    problems = runner.sql(f"SELECT DISTINCT kind, severity FROM {of_run}")
    for columns in needs:
        if not any(is_recorded(runner, run["run_id"], column) for column in columns):
            missing = " or ".join(_IN_WORDS.get(column, column) for column in columns)
            yield (
                f"run {name} ({run['mode'] or 'no tensors'}) recorded no {missing}, so "
                f"no rows or NULL here is not good news; {how_to_record(columns[0])}"
            )
    if "unsure_steps" in [problem["kind"] for problem in problems]:
        yield f"some steps of run {name} are unsure; `tfdbg-sql doctor` says why"
    if run["status"] != "complete":
        yield f"run {name} is only partly ingested; ingest its dump again to finish"
    elif any(problem["severity"] != "info" for problem in problems):
        yield (
            f"the dump of run {name} is unfinished or damaged, so rows may be missing; "
            "`tfdbg-sql doctor` says how"
        )
