"""The public Python class. Each command is a thin call to the method of the same name."""

from __future__ import annotations

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from tfdbg_sql.access.opening import open_warehouse, plain_errors
from tfdbg_sql.analysis.tensor_lookup import Choice, find_tensor, read_value
from tfdbg_sql.api.upkeep import after_link
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.ingest.report import IngestOptions, IngestReport, Progress
from tfdbg_sql.lake.focus import focus, focus_for
from tfdbg_sql.lake.locations import as_path, holds_a_lake, names_a_lake
from tfdbg_sql.query.caveats import caveats, unknown_op
from tfdbg_sql.query.library import Library
from tfdbg_sql.query.results import Result, RowStream, collect
from tfdbg_sql.query.runner import Runner, execute_bound, runs_statement
from tfdbg_sql.query.saved import SavedQuery
from tfdbg_sql.store.compaction import Compaction, compact
from tfdbg_sql.store.connection import Connection, Patience, transaction
from tfdbg_sql.store.runs import change_tags, find_run, remove_run

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from sqlalchemy import Engine

    from tfdbg_sql.analysis.check.gate import Findings
    from tfdbg_sql.analysis.compare.report import DiffReport
    from tfdbg_sql.api.follow import FollowUpdate
    from tfdbg_sql.query.confined import Limits, Rows
    from tfdbg_sql.report.explanation import Explanation

StrPath = str | os.PathLike[str]

DEFAULT_PATH = "tfdbg.duckdb"


class Warehouse:
    """A DuckDB file of runs. It is open only during a call, so others can use it in between.

    Args:
        path: The file, which `ingest` makes; or a lake's folder or URL. Default:
            `$TFDBG_SQL_DB`, or else `tfdbg.duckdb`.
        queries: A folder of your own saved queries, or several.
        wait: Seconds to wait for a process that holds the file.
        notify: Is given each remark that is no part of an answer, such as which run was taken.
            Without it, those that put an answer in doubt are Python warnings.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        *,
        queries: StrPath | Iterable[StrPath] = (),
        wait: float = 60.0,
        notify: Callable[[str], None] | None = None,
    ) -> None:
        self.path = as_path(path or os.environ.get("TFDBG_SQL_DB") or DEFAULT_PATH)
        folders = [queries] if isinstance(queries, str | os.PathLike) else queries
        self._library = Library(Path(folder).expanduser().absolute() for folder in folders)
        self._patience = Patience(wait, notify)
        self._notify = notify or (lambda _: None)
        self._warn = notify or (lambda text: warnings.warn(text, stacklevel=5))
        self._runner: Runner | None = None

    def __repr__(self) -> str:
        return f"Warehouse({str(self.path)!r})"

    def ingest(
        self,
        *paths: StrPath,
        name: str | None = None,
        tags: Mapping[str, str] | None = None,
        user_code: Iterable[str] = (),
        library_code: Iterable[str] = (),
        strict: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Add what is new in these dumps, files of dumps, trees of dumps, or lakes.

        `user_code` and `library_code` are globs or parts of paths that overrule whose code a file
        is taken to be. `progress` is called with the bytes read and the bytes to read in all.
        Raises `IngestError`, after storing all that it could, if a dump cannot be read, or with
        `strict` if any part of one is missing or damaged.
        """
        from tfdbg_sql.ingest.job import ingest

        options = _options(name, tags, user_code, library_code, strict)
        locations = [os.fspath(path) for path in paths]
        if lakes := list(filter(holds_a_lake, locations)):
            from tfdbg_sql.lake.importing import ingest_with_lakes

            dumps = [location for location in locations if location not in lakes]
            return ingest_with_lakes(self._open_to_ingest, lakes, dumps, options, progress)
        return ingest(self._open_to_ingest, locations, options, progress)

    def follow(
        self,
        *paths: StrPath,
        name: str | None = None,
        tags: Mapping[str, str] | None = None,
        user_code: Iterable[str] = (),
        library_code: Iterable[str] = (),
        strict: bool = False,
        interval: float = 1.0,
    ) -> Iterator[FollowUpdate]:
        """Like `ingest`, every `interval` seconds, for as long as you take updates.

        It waits without limit for a dump to appear, and for whoever holds the warehouse.
        With `strict`, damage is an error; that a dump is unfinished is not.
        """
        from tfdbg_sql.api.follow import with_explanations
        from tfdbg_sql.ingest.polling import poll

        locations = [os.fspath(path) for path in paths]
        for lake in filter(holds_a_lake, locations):
            raise TfdbgSqlError(f"{lake} is a lake, which cannot be followed; ingest it once")
        patient = Warehouse(self.path, wait=float("inf"), notify=self._patience.notify)
        reports = poll(
            patient._open_to_ingest,
            locations,
            _options(name, tags, user_code, library_code, strict),
            interval,
            self._notify,
        )
        return with_explanations(reports, patient._open, patient.explain)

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
            yield RowStream(execute_bound(connection, sql, params or {}))

    def queries(self) -> list[SavedQuery]:
        """The saved queries: the built-in ones, then your own."""
        return self._library.queries()

    def describe_query(self, name: str) -> SavedQuery:
        """A saved query or a relation. Once the file exists, it lists every result column."""
        query = self._library.public(name)
        if not (query.builtin and (self.path.exists() or names_a_lake(self.path))):
            return query
        with self._ask() as runner:
            return runner.describe(query)

    def query(self, name: str, /, **params: object) -> Result:
        """Run a saved query. A `run` that is left out is the newest."""
        with self.stream_query(name, **params) as rows:
            return collect(rows)

    @contextmanager
    def stream_query(self, name: str, /, **params: object) -> Iterator[RowStream]:
        """Like `query`, for more rows than fit in memory."""
        query = self._library.public(name)
        with self._ask() as runner:
            values = runner.resolve(query, params)
            focus_for(runner.connection, query, values)
            for param in query.params:
                if param.type == "RUN" and (run := values[param.name]) is not None:
                    if params.get(param.name) is None and param.required:
                        self._run(runner, None)
                    for caveat in caveats(runner, str(run), query.needs):
                        self._warn(caveat)
                    if query.builtin and (op := values.get("op")) is not None:
                        for caveat in unknown_op(runner, str(run), str(op)):
                            self._warn(caveat)
            yield RowStream(runner.start(query, values))

    def runs(self, tags: Mapping[str, str] | None = None) -> Result:
        """The runs, oldest first; with `tags`, those that have them all."""
        return self.sql(runs_statement(_tags(tags)))

    def tag(
        self, run: str, tags: Mapping[str, str] | None = None, *, remove: Iterable[str] = ()
    ) -> dict[str, str]:
        """Set and remove tags of a run, and return those that it now has."""
        keys = _texts(remove)
        with self._open(write=bool(tags or keys)) as connection:
            return change_tags(connection, find_run(connection, run)[0], _tags(tags), keys)

    def rm(self, *runs: str) -> None:
        """Remove runs: all of them, or none if a name is wrong. Their dumps are not touched."""
        with self._open(write=True) as connection, transaction(connection):
            for run_id in {find_run(connection, run)[0] for run in runs}:
                remove_run(connection, run_id)

    def compact(self) -> Compaction:
        """Give the space of removed runs back to the disk. It needs room for a copy of the rest."""
        with self._open(write=True) as connection:
            return compact(connection, self.path)

    def export(self, lake: StrPath, *runs: str, progress: Progress | None = None) -> IngestReport:
        """Write these runs, or all, to the Parquet lake in a folder or at a URL, which it may make.

        The report has the lake's names and ids. `progress` is called with the runs done, of all.
        """
        from tfdbg_sql.lake.exporting import export

        with self._open() as connection:
            return export(connection, os.fspath(lake), runs, progress)

    def lake_ingest(
        self,
        *paths: StrPath,
        scheduler: str | None = None,
        workers: int | None = None,
        name: str | None = None,
        tags: Mapping[str, str] | None = None,
        user_code: Iterable[str] = (),
        library_code: Iterable[str] = (),
        strict: bool = False,
        progress: Progress | None = None,
    ) -> IngestReport:
        """Like `ingest`, into the lake at this path, which it may make, on Dask Distributed.

        Without the address of a `scheduler`, it starts `workers` processes on this machine, so a
        script must call it under `if __name__ == "__main__"`. `progress` counts runs.
        """
        from tfdbg_sql.lake.cluster import Cluster
        from tfdbg_sql.lake.ingesting import ingest_on_cluster

        options = _options(name, tags, user_code, library_code, strict)
        cluster = Cluster(scheduler, workers, self._notify)
        locations = [os.fspath(path) for path in paths]
        return ingest_on_cluster(str(self.path), locations, options, cluster, progress)

    def lake_query(
        self,
        name: str,
        params: Mapping[str, object] | None = None,
        *,
        runs: Iterable[str] = (),
        tags: Mapping[str, str] | None = None,
        scheduler: str | None = None,
        workers: int | None = None,
    ) -> Result:
        """Run a saved query on Dask for each run of this lake that `runs` and `tags` choose."""
        from tfdbg_sql.lake.cluster import Cluster
        from tfdbg_sql.lake.querying import plan_query, query_on_cluster

        cluster = Cluster(scheduler, workers, self._notify)
        with self._ask() as runner:
            tasks = plan_query(runner, self.path, name, params or {}, _texts(runs), _tags(tags))
        return query_on_cluster(tasks, cluster, self._warn)

    def lake_rm(self, *runs: str) -> None:
        """Remove runs from this lake. If a name is wrong, none is removed."""
        from tfdbg_sql.lake.removing import remove_runs

        remove_runs(str(self.path), runs)

    def tensor(
        self, run: str | None = None, op_name: str | None = None, **choice: Unpack[Choice]
    ) -> NDArray[Any]:
        """The exact value of one tensor of a FULL_TENSOR run.

        An eager op goes by its type. If several tensors match, the error says how to choose:
        by `step`, `iteration`, `slot`, `line`, `file`, `device`, `function` or `tensor_id`.
        """
        with self._ask() as runner:
            return read_value(runner, find_tensor(runner, self._only(runner, run), op_name, choice))

    def tensor_info(
        self, run: str | None = None, op_name: str | None = None, **choice: Unpack[Choice]
    ) -> dict[str, Any]:
        """The row of `tensors` for the tensor that `tensor` would return, in any mode."""
        with self._ask() as runner:
            return find_tensor(runner, self._only(runner, run), op_name, choice)

    def explain(self, run: str | None = None) -> Explanation:
        """Where a harmful NaN or infinity was born, how sure that is, and what was set aside."""
        from tfdbg_sql.report.explanation import explain

        with self._ask() as runner:
            return explain(runner, self._only(runner, run))

    def diff(
        self, baseline: str, candidate: str, *, rtol: float = 1e-5, atol: float | None = None
    ) -> DiffReport:
        """Where two runs first differ, and what else changed.

        Floats agree within `atol + rtol * abs(baseline)`. `atol` defaults to 1e-6, and to 0 for
        a constant.
        """
        from tfdbg_sql.analysis.compare.report import diff

        with self._ask() as runner:
            focus(runner.connection, [baseline, candidate])
            return diff(runner, baseline, candidate, rtol, atol)

    def check(
        self, *runs: str, baseline: str | None = None, config: StrPath | None = None
    ) -> Findings:
        """Judge runs, or the newest, by the rules. `config` is a TOML file of their settings.

        Returns a list of findings, each a dict of `run`, `rule`, `severity`, `message` and a place.
        Its `passed` is false if any is a warning or an error.
        """
        from tfdbg_sql.analysis.check.gate import check

        with self._ask() as runner:
            names = [self._run(runner, run) for run in dict.fromkeys(runs or [None])]
            baseline = None if baseline is None else self._run(runner, baseline)
            path = None if config is None else Path(config).expanduser()
            focus(runner.connection, [*names, baseline])
            return check(runner, names, baseline, path, self._notify)

    def doctor(self, run: str | None = None) -> dict[str, Any]:
        """What a run can answer (`questions`), and what limits it (`findings`), with remedies."""
        from tfdbg_sql.analysis.check.doctor import examine

        with self._ask() as runner:
            return examine(runner, self._only(runner, run))

    def shell(self, *arguments: str, write: bool = False) -> int:
        """Run the DuckDB shell on the warehouse, and return its exit status."""
        from tfdbg_sql.access.clients import run_shell

        with self._open(write=write):
            pass  # Refuses a file that is not ours, and brings an older one up to date.
        return run_shell(self.path, arguments, write=write)

    def engine(self, *, write: bool = False) -> Engine:
        """A SQLAlchemy engine. The file is held only while one of its connections is open."""
        from tfdbg_sql.access.clients import create_engine

        return create_engine(lambda: self._open(write=write))

    def _open(self, *, write: bool = False) -> AbstractContextManager[Connection]:
        return open_warehouse(self.path, write=write, patience=self._patience)

    def _open_to_ingest(self, size: int | None) -> AbstractContextManager[Connection]:
        return open_warehouse(
            self.path, write=True, create=True, patience=self._patience, row_group_size=size
        )

    @contextmanager
    def _ask(self) -> Iterator[Runner]:
        if self._runner:
            yield self._runner
            return
        with self._open() as connection:
            yield Runner(connection, self._library)

    @contextmanager
    def _held(self, closing: ExitStack) -> Iterator[tuple[Warehouse, Runner]]:
        """A copy that asks all its questions on one connection, which `closing` closes."""
        held = copy.copy(self)
        held._runner = closing.enter_context(self._ask())
        with plain_errors(self.path):
            yield held, held._runner

    def _only(self, runner: Runner, name: str | None) -> str:
        """Like `_run`, for work that needs no other run."""
        found = self._run(runner, name)
        focus(runner.connection, [found])
        return found

    def _read_isolated(self, sql: str, limits: Limits) -> Rows:
        from tfdbg_sql.access.isolation import read_isolated

        return read_isolated(self.path, sql, limits)

    def _run(self, runner: Runner, name: str | None) -> str:
        """The name of a run that exists. Says so when it takes the newest."""
        _, found = runner.run(name)
        if name is None:
            self._notify(f"Using the newest run, {found}")
        return found


def _options(
    name: str | None,
    tags: Mapping[str, str] | None,
    user_code: Iterable[str],
    library_code: Iterable[str],
    strict: bool,
) -> IngestOptions:
    if name is not None and not (name and name.isprintable()):
        raise TfdbgSqlError(f"a run's name must be printable text, not {name!r}")
    return IngestOptions(
        after_link, name, _tags(tags), _texts(user_code), _texts(library_code), strict
    )


def _tags(tags: Mapping[str, object] | None) -> dict[str, str]:
    """Numbers as Python spells them. Beside a 0.1, DuckDB would store a 1 as 1.0."""
    return {str(key): str(value) for key, value in (tags or {}).items()}


def _texts(one_or_several: Iterable[str]) -> tuple[str, ...]:
    return (one_or_several,) if isinstance(one_or_several, str) else tuple(one_or_several)
