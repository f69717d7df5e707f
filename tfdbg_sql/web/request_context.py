"""The warehouse as one request sees it: opened once, and keeping the SQL that it was asked."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from tfdbg_sql.api.console import with_values
from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.errors import TfdbgSqlError, WarehouseLockedError
from tfdbg_sql.query.results import RowStream
from tfdbg_sql.query.runner import Row
from tfdbg_sql.web.follower import Follower

_RUN_COLUMNS = (
    *("name", "mode", "tags", "started_at", "tensorflow_version", "status", "seen"),
    *("trace_count", "execution_count", "run_id"),
)
# From this many tensors on, a page does not wait for the panels that read them all.
_LARGE_RUN = 100_000


class NotFoundError(TfdbgSqlError):
    """The address names something that the warehouse does not hold."""


class RequestContext:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._asked: list[str] = []

    def query(self, name: str, /, **arguments: object) -> list[Row]:
        """The rows of a saved query, whose SQL the page shows."""
        self.cite(name, **arguments)
        return _dicts(self.warehouse.stream_query(name, **arguments))

    def cite(self, name: str, /, **arguments: object) -> None:
        """Show a saved query as the SQL behind an answer that came from a Warehouse method."""
        self._asked.append(self.warehouse.query_sql(name, **arguments))

    def sql(self, sql: str, /, **arguments: object) -> list[Row]:
        """The rows of a statement that the page shows."""
        self._asked.append(with_values(sql, arguments))
        return self.lookup(sql, **arguments)

    def lookup(self, sql: str, /, **arguments: object) -> list[Row]:
        """The rows of a statement that the page does not show."""
        return _dicts(self.warehouse.stream_sql(sql, arguments))

    def take_statements(self) -> list[str]:
        """What was asked since the last call."""
        asked, self._asked = self._asked, []
        return asked

    def run(self, name: str | None) -> Row:
        """The row of a run, with its verdict; of the newest for None."""
        try:
            run = self.warehouse.run_info(name)
        except TfdbgSqlError as error:
            raise NotFoundError(str(error)) from None
        verdict = self.origin(run["name"]).get("verdict")
        return {column: run[column] for column in _RUN_COLUMNS} | {"verdict": verdict}

    def run_names(self) -> list[str]:
        return [row["name"] for row in self.lookup("SELECT name FROM main.runs ORDER BY name")]

    def own_files(self, run: str) -> list[str]:
        rows = self.lookup(
            "SELECT DISTINCT file_path FROM source_files "
            "WHERE run_id = internal.run_named($run) AND is_user_code ORDER BY 1",
            run=run,
        )
        return [row["file_path"] for row in rows]

    def origin(self, run: str) -> Row:
        """Where explain says that the harm began. Its values are NULL if there was none."""
        rows = self.lookup(
            "SELECT verdict, tensor_id, op_id, function_name, file_path, line, step, layer_path "
            "FROM internal.counted_origin($run)",
            run=run,
        )
        return rows[0] if rows else {}


def _dicts(stream: AbstractContextManager[RowStream]) -> list[Row]:
    with stream as rows:
        return [dict(zip(rows.columns, row, strict=True)) for row in rows]


def is_large(run: Row) -> bool:
    return bool((run["trace_count"] or 0) + (run["execution_count"] or 0) >= _LARGE_RUN)


class RequestContexts:
    """Opens the warehouse for each request.

    Closing any one handle on a file drops the lock of the whole process. So the connections of
    requests that overlap are closed together, when the last of them leaves.
    """

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.follower = Follower(warehouse.path)
        self._lock = threading.Lock()
        self._inside = 0
        self._finished: list[ExitStack] = []

    @contextmanager
    def enter(self) -> Iterator[RequestContext]:
        closing = ExitStack()
        with self._lock:
            self._inside += 1
        try:
            yield RequestContext(self._open(closing))
        finally:
            with self._lock:
                self._inside -= 1
                self._finished.append(closing)
                while self._finished and not self._inside:
                    self._finished.pop().close()

    def _open(self, closing: ExitStack) -> Warehouse:
        try:
            return closing.enter_context(self.warehouse.open(quiet=True))
        except WarehouseLockedError:
            if not self.follower.wait():
                raise
        return closing.enter_context(self.warehouse.open(quiet=True))
