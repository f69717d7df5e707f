"""`lake query`: a saved query about one run, asked of many runs at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from tfdbg_sql.api.lake.cluster import Cluster
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.caveats import query_caveats
from tfdbg_sql.query.results import RowStream
from tfdbg_sql.query.runner import Runner
from tfdbg_sql.query.saved import SavedQuery, Value
from tfdbg_sql.report.result import Result, collect
from tfdbg_sql.store.base import Store
from tfdbg_sql.store.lake.catalog import LakeStore

# A task pays once for opening the lake, and many tasks keep every worker busy.
_TASKS = 256
_LEAST_RUNS_IN_A_TASK = 4


@dataclass(frozen=True)
class QueryTask:
    lake: Path
    query: SavedQuery  # With its text, so that a worker needs no copy of the user's queries.
    param: str
    values: Mapping[str, Value]
    runs: tuple[str, ...]


def plan_query(
    runner: Runner,
    store: Store,
    name: str,
    params: Mapping[str, object],
    runs: Sequence[str],
    tags: Mapping[str, str],
) -> list[QueryTask]:
    """Share the runs out. Each in turn fills the first RUN parameter that `params` leaves open."""
    if not isinstance(store, LakeStore):
        raise TfdbgSqlError(
            f"{store.path} is no lake; `tfdbg-sql export DIR` makes one of a warehouse"
        )
    query = runner.library.public(name)
    free = [p for p in query.params if p.type == "RUN" and params.get(p.name) is None]
    if not free:
        raise TfdbgSqlError(
            f"{name} has no run parameter left to fill with each run; `tfdbg-sql query` runs it"
        )
    param = max(free, key=lambda p: p.required).name
    names = [run["name"] for run in runner.chosen_runs(runs, tags)]
    if not names:
        raise TfdbgSqlError("no run of the lake matches; `tfdbg-sql runs` lists them")
    values = runner.resolve(query, {**params, param: names[0]})
    size = max(len(names) // _TASKS, _LEAST_RUNS_IN_A_TASK)
    return [
        QueryTask(store.path, query, param, values, tuple(names[start : start + size]))
        for start in range(0, len(names), size)
    ]


def query_on_cluster(
    tasks: Sequence[QueryTask], cluster: Cluster, warn: Callable[[str], None]
) -> Result:
    """All rows, oldest run first. If one run fails, there is no answer: a part would mislead."""
    answers = {}
    for task, answer in cluster.run(query_runs, tasks):
        if isinstance(answer, TfdbgSqlError):
            raise answer
        answers[task.runs] = answer
    for caveat in dict.fromkeys(caveat for task in tasks for caveat in answers[task.runs][1]):
        warn(f"warning: {caveat}")
    tables = [table for task in tasks for table in answers[task.runs][0]]
    return Result(pa.concat_tables(tables, promote_options="permissive"))


def query_runs(task: QueryTask) -> tuple[list[pa.Table], list[str]]:
    tables: list[pa.Table] = []
    doubts: list[str] = []
    with LakeStore(task.lake, RELEASE).open() as connection:
        runner = Runner(connection)
        for run in task.runs:
            values = {**task.values, task.param: run}
            runner.narrow(task.query, values)
            doubts += query_caveats(runner, task.query, values)
            rows = RowStream(runner.start(task.query, values))
            table = collect(rows).arrow()
            if "run" not in table.column_names:
                table = table.add_column(0, "run", pa.array([run] * len(table), pa.string()))
            tables.append(table)
    return tables, doubts
