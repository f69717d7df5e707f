"""The warehouse as one request sees it: opened once, and keeping the SQL that it was asked."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.runner import Row, Runner, statement
from tfdbg_sql.query.text import literal, substitute

# From this many tensors on, a page does not wait for the panels that read them all.
_LARGE_RUN = 100_000


class NotFoundError(TfdbgSqlError):
    """The address names something that the warehouse does not hold."""


class Visit:
    def __init__(self, warehouse: Warehouse, runner: Runner) -> None:
        self.warehouse = warehouse
        self.runner = runner
        self._asked: list[str] = []

    def query(self, name: str, /, **arguments: object) -> list[Row]:
        """The rows of a saved query."""
        return self.runner.sql(self.cite(name, **arguments))

    def cite(self, name: str, /, **arguments: object) -> str:
        """Show a saved query as the SQL behind an answer that came from a Warehouse method."""
        query = self.runner.library[name]
        self._asked.append(statement(query, self.runner.resolve(query, arguments)))
        return self._asked[-1]

    def sql(self, sql: str, /, **arguments: object) -> list[Row]:
        self._asked.append(substitute(sql, {k: literal(v) for k, v in arguments.items()}))
        return self.runner.sql(self._asked[-1])

    def take_statements(self) -> list[str]:
        """What was asked since the last call."""
        asked, self._asked = self._asked, []
        return asked

    def run(self, name: str | None) -> Row:
        """The row of a run, with its verdict; of the newest for None."""
        try:
            name = self.warehouse._run(self.runner, name)
        except TfdbgSqlError as error:
            raise NotFoundError(str(error)) from None
        [run] = self.runner.sql(
            "SELECT r.name, r.mode, r.tags, r.started_at, r.tensorflow_version, r.status, "
            "r.trace_count, r.execution_count, o.verdict "
            "FROM main.runs AS r LEFT JOIN main.origins AS o USING (run_id) WHERE r.name = $name",
            name=name,
        )
        return run

    def run_names(self) -> list[str]:
        return [row["name"] for row in self.runner.sql("SELECT name FROM main.runs ORDER BY name")]

    def origin(self, run: str) -> Row:
        """Where explain says that the harm began. Its values are NULL if there was none."""
        rows = self.runner.sql(
            "SELECT verdict, tensor_id, op_id, function_name, file_path, line, step "
            "FROM main.origins WHERE run = $run",
            run=run,
        )
        return rows[0] if rows else {}


def is_large(run: dict[str, Any]) -> bool:
    return bool((run["trace_count"] or 0) + (run["execution_count"] or 0) >= _LARGE_RUN)


class Door:
    """Lets requests into the warehouse, each on a connection of its own.

    Closing any one handle on a file drops the lock of the whole process. So the connections of
    requests that overlap are closed together, when the last of them leaves.
    """

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._lock = threading.Lock()
        self._inside = 0
        self._finished: list[ExitStack] = []

    @contextmanager
    def visit(self) -> Iterator[Visit]:
        closing = ExitStack()
        with self._lock:
            self._inside += 1
        try:
            with self.warehouse._held(closing) as (warehouse, runner):
                yield Visit(warehouse, runner)
        finally:
            with self._lock:
                self._inside -= 1
                self._finished.append(closing)
                while self._finished and not self._inside:
                    self._finished.pop().close()
