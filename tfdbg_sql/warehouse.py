"""The public Python class. Each command is a thin call to the method of the same name."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from tfdbg_sql.opening import open_warehouse
from tfdbg_sql.query.library import Library
from tfdbg_sql.query.results import Result, RowStream, collect
from tfdbg_sql.query.runner import Runner, statement
from tfdbg_sql.query.saved import SavedQuery
from tfdbg_sql.store.connection import Connection, Patience

StrPath = str | os.PathLike[str]

DEFAULT_PATH = "tfdbg.duckdb"


class Warehouse:
    """A DuckDB file of runs. It is open only during a call, so others can use it in between.

    Args:
        path: The file. `ingest` makes it.
        queries: A folder of your own saved queries, or several.
        wait: Seconds to wait for a process that holds the file.
        notify: Is given each remark that is no part of an answer, such as which run was taken.
    """

    def __init__(
        self,
        path: StrPath = DEFAULT_PATH,
        *,
        queries: StrPath | Iterable[StrPath] = (),
        wait: float = 60.0,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        folders = [queries] if isinstance(queries, str | os.PathLike) else queries
        self._library = Library(Path(folder).expanduser().absolute() for folder in folders)
        self._patience = Patience(wait, notify)
        self._notify = notify or (lambda _: None)

    def __repr__(self) -> str:
        return f"Warehouse({str(self.path)!r})"

    def sql(
        self, sql: str, params: Mapping[str, object] | None = None, *, write: bool = False
    ) -> Result:
        """Run SQL, with a value bound to each `$name`. It may change the file only with `write`."""
        with self.stream_sql(sql, params, write=write) as rows:
            return collect(rows)

    @contextmanager
    def stream_sql(
        self, sql: str, params: Mapping[str, object] | None = None, *, write: bool = False
    ) -> Iterator[RowStream]:
        """Like `sql`, for more rows than fit in memory. The file is held until the block ends."""
        with self._open(write=write) as connection:
            yield RowStream(connection.execute(sql, dict(params) if params else None))

    def queries(self) -> list[SavedQuery]:
        """The saved queries: the built-in ones, then your own."""
        return self._library.queries()

    def query(self, name: str, /, **params: object) -> Result:
        """Run a saved query. A `run` that is left out is the newest."""
        with self.stream_query(name, **params) as rows:
            return collect(rows)

    @contextmanager
    def stream_query(self, name: str, /, **params: object) -> Iterator[RowStream]:
        """Like `query`, for more rows than fit in memory."""
        query = self._library[name]
        with self._ask() as runner:
            values = runner.resolve(query, params)
            yield RowStream(runner.connection.execute(statement(query, values)))

    def _open(
        self, *, write: bool = False, create: bool = False, row_group_size: int | None = None
    ) -> AbstractContextManager[Connection]:
        return open_warehouse(
            self.path,
            write=write,
            create=create,
            patience=self._patience,
            row_group_size=row_group_size,
        )

    @contextmanager
    def _ask(self) -> Iterator[Runner]:
        with self._open() as connection:
            yield Runner(connection, self._library)

    def _run(self, runner: Runner, name: str | None) -> str:
        """The name of a run that exists. Says so when it takes the newest."""
        _, found = runner.run(name)
        if name is None:
            self._notify(f"Using the newest run, {found}")
        return found
