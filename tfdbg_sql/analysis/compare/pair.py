"""Two runs, with the costly parts of their comparison in tables that its questions share."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

import duckdb

from tfdbg_sql.query.runner import Row, Runner
from tfdbg_sql.store.connection import another

Answer = TypeVar("Answer")

# Each table goes by the parameter that takes it. `_divergences.sql` has the same steps.
_OF_MODELS = {
    "series": "FROM internal.signals([$baseline_id, $candidate_id])",
    "layers": "FROM internal.layer_pairs($baseline_id, [$candidate_id], $series)",
    "signals": "FROM internal.signal_pairs($baseline_id, [$candidate_id], $series, $layers, "
    "p_rtol := $rtol, p_atol := $atol)",
}
_OF_OPS = {
    "matches": "FROM internal.node_pairs($baseline_id, [$candidate_id])",
    "outputs": "FROM internal.output_pairs($baseline_id, [$candidate_id], $matches)",
    "both_tallies": "FROM internal.tallies($baseline_id, $candidate_id, $outputs, "
    "p_rtol := $rtol, p_atol := $atol)",
    "tallies": "SELECT of_node.* FROM query_table($both_tallies) WHERE of_node IS NOT NULL",
    "steps": "SELECT of_step.* FROM query_table($both_tallies) WHERE of_step IS NOT NULL",
}
_TABLES = {name: f"memory.pair_{name}" for name in _OF_MODELS | _OF_OPS}


class Pair:
    """Asks as a `Runner` does, and supplies the two ids, the tolerances and the tables."""

    def __init__(self, runner: Runner, other: Runner, ids: dict[str, int], tolerances: Row) -> None:
        self.runner, self.ids, self.tolerances = runner, ids, tolerances
        self._given = ids | tolerances | _TABLES
        self._other, self._thread = other, ThreadPoolExecutor(1)

    def query(self, name: str, /, **arguments: object) -> list[Row]:
        return self._query(self.runner, name, arguments)

    def query_meanwhile(self, name: str) -> Future[list[Row]]:
        return self.meanwhile(lambda other: self._query(other, name, {}))

    def sql(self, sql: str, /, **arguments: object) -> list[Row]:
        return self.runner.sql(sql, **self._given, **arguments)

    def meanwhile(self, work: Callable[[Runner], Answer]) -> Future[Answer]:
        """Work in a second thread. Half of a small statement is planning, which takes one core."""
        return self._thread.submit(work, self._other)

    def fill(self) -> None:
        def make(runner: Runner, tables: dict[str, str]) -> None:
            for name, rows in tables.items():
                runner.sql(f"CREATE OR REPLACE TABLE {_TABLES[name]} AS {rows}", **self._given)

        models = self.meanwhile(lambda other: make(other, _OF_MODELS))
        make(self.runner, _OF_OPS)
        models.result()

    def close(self) -> None:
        self._other.connection.interrupt()
        self._thread.shutdown(cancel_futures=True)
        with suppress(duckdb.Error):  # The error of the work is the one to report.
            self.runner.sql("".join(f"DROP TABLE IF EXISTS {name};" for name in _TABLES.values()))

    def _query(self, runner: Runner, name: str, arguments: Row) -> list[Row]:
        taken = self._given.keys() & {param.name for param in runner.library[name].params}
        return runner.query(name, **{key: self._given[key] for key in taken}, **arguments)


@contextmanager
def paired(runner: Runner, ids: dict[str, int], tolerances: Row) -> Iterator[Pair]:
    with another(runner.connection) as other:
        pair = Pair(runner, Runner(other, runner.library), ids, tolerances)
        try:
            pair.fill()
            yield pair
        finally:
            pair.close()
