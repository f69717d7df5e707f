"""The public Python class. Each command is a thin call to the method of the same name."""

from __future__ import annotations

import copy
import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from tfdbg_sql.analysis.check.doctor import examine
from tfdbg_sql.analysis.tensor_lookup import Choice, find_tensor, read_value
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.dump.locations import StrPath, normal
from tfdbg_sql.errors import NoWarehouseError, TfdbgSqlError
from tfdbg_sql.ingest.report import IngestOptions, IngestReport, Progress, require_success
from tfdbg_sql.query.caveats import query_caveats
from tfdbg_sql.query.library import Library
from tfdbg_sql.query.results import RowStream
from tfdbg_sql.query.runner import Runner, execute_bound, runs_statement
from tfdbg_sql.query.saved import SavedQuery
from tfdbg_sql.report.diff import DiffReport, diff_report
from tfdbg_sql.report.explanation import Explanation, explain
from tfdbg_sql.report.result import Result, collect
from tfdbg_sql.store.base import Store
from tfdbg_sql.store.compaction import Compaction, compact
from tfdbg_sql.store.connection import CATALOG, Connection, LockWait, ignore, silenced, transaction
from tfdbg_sql.store.locations import holds_a_lake, store_at
from tfdbg_sql.store.runs import change_tags, find_run, narrow_to_runs, remove_run

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from sqlalchemy import Engine

    from tfdbg_sql.analysis.check.gate import Findings
    from tfdbg_sql.api.follow import FollowUpdate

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
        self.path = Path(normal(path or os.environ.get("TFDBG_SQL_DB") or DEFAULT_PATH))
        folders = [queries] if isinstance(queries, str | os.PathLike) else queries
        self._library = Library(Path(folder).expanduser().absolute() for folder in folders)
        self._wait = wait
        self._notify = notify or ignore
        self._warn = notify or (lambda text: warnings.warn(text, stacklevel=5))
        self._held: Connection | None = None

    def __repr__(self) -> str:
        return f"Warehouse({str(self.path)!r})"

    @contextmanager
    def open(self, *, quiet: bool = False) -> Iterator[Warehouse]:
        """Hold the warehouse open for many questions: `with warehouse.open() as held:`.

        Ask `held`, which only reads. Its answers come sooner, and all from the same runs, since
        a writer waits until the block ends. With `quiet` it makes no remarks and gives no
        warnings, which spares the queries behind them.
        """
        held = copy.copy(self)
        if quiet:
            held._notify = held._warn = ignore
        with held._connect() as connection:
            held._held = connection
            try:
                yield held
            finally:
                held._held = None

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
        options = _options(name, tags, user_code, library_code)
        store, locations = self._store(write=True), [os.fspath(path) for path in paths]
        if lakes := list(filter(holds_a_lake, locations)):
            from tfdbg_sql.api.lake.importing import ingest_with_lakes

            dumps = [location for location in locations if location not in lakes]
            report = ingest_with_lakes(store, lakes, dumps, options, progress)
            return require_success(report, strict)
        from tfdbg_sql.ingest.job import ingest

        return require_success(ingest(store, locations, options, progress), strict)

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
        patient = copy.copy(self)
        patient._wait = math.inf
        options = _options(name, tags, user_code, library_code)
        reports = poll(patient._store(write=True), locations, options, interval, strict)
        return with_explanations(reports, patient)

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
        with self._connect(write=write) as connection:
            yield RowStream(execute_bound(connection, sql, params or {}))

    def queries(self) -> list[SavedQuery]:
        """The saved queries: the built-in ones, then your own."""
        return self._library.queries()

    def describe_query(self, name: str) -> SavedQuery:
        """A saved query or a relation. A built-in one lists every result column."""
        query = self._library.public(name)
        if not query.builtin:
            return query
        with suppress(NoWarehouseError), self._ask() as runner:
            return runner.describe(query)
        return Warehouse(RELEASE.blank_file()).describe_query(name)

    def query(self, name: str, /, **params: object) -> Result:
        """Run a saved query. A `run` that is left out is the newest."""
        with self.stream_query(name, **params) as rows:
            return collect(rows)

    @contextmanager
    def stream_query(self, name: str, /, **params: object) -> Iterator[RowStream]:
        """Like `query`, for more rows than fit in memory."""
        with self._ask() as runner:
            query, values = runner.prepare(name, params)
            for param in query.params:
                if param.type == "RUN" and param.required and params.get(param.name) is None:
                    self._run_name(runner, None)
            if self._warn is not ignore:
                for caveat in query_caveats(runner, query, values):
                    self._warn(f"warning: {caveat}")
            yield RowStream(runner.start(query, values))

    def query_sql(self, name: str, /, **params: object) -> str:
        """The SQL that `query` would run, as one could type it in the DuckDB shell."""
        with self._ask() as runner:
            return runner.statement(*runner.prepare(name, params))

    def query_caveats(self, name: str, /, **params: object) -> list[str]:
        """The warnings that `query` would give: why its rows, or the lack of any, may mislead."""
        with self._ask() as runner:
            return list(query_caveats(runner, *runner.prepare(name, params)))

    def run_info(self, run: str | None = None) -> dict[str, Any]:
        """The row of `runs` for this run, or for the newest."""
        with self._ask_about(run) as (runner, name):
            return runner.run_info(name)

    def runs(self, tags: Mapping[str, str] | None = None) -> Result:
        """The runs, oldest first; with `tags`, those that have them all."""
        return self.sql(runs_statement(_tags(tags)))

    def tag(
        self, run: str, tags: Mapping[str, str] | None = None, *, remove: Iterable[str] = ()
    ) -> dict[str, str]:
        """Set and remove tags of a run, and return those that it now has."""
        keys = _texts(remove)
        with self._connect(write=bool(tags or keys)) as connection:
            return change_tags(connection, find_run(connection, run)[0], _tags(tags), keys)

    def rm(self, *runs: str) -> None:
        """Remove runs: all of them, or none if a name is wrong. Their dumps are not touched."""
        with self._connect(write=True) as connection, transaction(connection):
            for run_id in {find_run(connection, run)[0] for run in runs}:
                remove_run(connection, run_id)

    def compact(self) -> Compaction:
        """Give the space of removed runs back to the disk. It needs room for a copy of the rest."""
        with self._connect(write=True) as connection:
            return compact(connection, self.path)

    def export(self, lake: StrPath, *runs: str, progress: Progress | None = None) -> IngestReport:
        """Write these runs, or all, to the Parquet lake in a folder or at a URL, which it may make.

        The report has the lake's names and ids. `progress` is called with the runs done, of all.
        """
        from tfdbg_sql.api.lake.exporting import export

        with self._connect() as connection:
            return require_success(export(connection, os.fspath(lake), runs, progress, self._warn))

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
        from tfdbg_sql.api.lake.cluster import Cluster
        from tfdbg_sql.api.lake.ingesting import ingest_on_cluster

        options = _options(name, tags, user_code, library_code)
        cluster = Cluster(scheduler, workers, self._notify)
        locations = [os.fspath(path) for path in paths]
        lake = str(self._store(write=True).path)
        return require_success(
            ingest_on_cluster(lake, locations, options, cluster, progress), strict
        )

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
        from tfdbg_sql.api.lake.cluster import Cluster
        from tfdbg_sql.api.lake.querying import plan_query, query_on_cluster

        cluster, store = Cluster(scheduler, workers, self._notify), self._store()
        with self._ask() as runner:
            tasks = plan_query(runner, store, name, params or {}, _texts(runs), _tags(tags))
        return query_on_cluster(tasks, cluster, self._warn)

    def lake_rm(self, *runs: str) -> None:
        """Remove runs from this lake, by name or as `run_id=N`. If one is wrong, none goes."""
        from tfdbg_sql.api.lake.removing import remove_runs
        from tfdbg_sql.store.lake.layout import Lake

        remove_runs(Lake(self._store(write=True).path, RELEASE), runs, self._warn)

    def lake_verify(self) -> int:
        """Check all files of this lake, and count them. The error names a damaged or lost one."""
        from tfdbg_sql.store.lake.layout import Lake
        from tfdbg_sql.store.lake.verifying import verify

        return verify(Lake(self.path, RELEASE), self._warn)

    def tensor(
        self, run: str | None = None, op_name: str | None = None, **choice: Unpack[Choice]
    ) -> NDArray[Any]:
        """The exact value of one tensor: a small one, or any of a FULL_TENSOR run.

        An eager op goes by its type. If several tensors match, the error says how to choose:
        by `step`, `iteration`, `slot`, `line`, `file`, `device`, `function` or `tensor_id`.
        """
        with self._ask_about(run) as (runner, name):
            return read_value(runner, find_tensor(runner, name, op_name, choice))

    def tensor_info(
        self, run: str | None = None, op_name: str | None = None, **choice: Unpack[Choice]
    ) -> dict[str, Any]:
        """The row of `tensors` for the tensor that `tensor` would return, in any mode."""
        with self._ask_about(run) as (runner, name):
            return find_tensor(runner, name, op_name, choice)

    def explain(self, run: str | None = None) -> Explanation:
        """Where a harmful NaN or infinity was born, or an exception arose, and how sure that is."""
        with self._ask_about(run) as (runner, name):
            return explain(runner, name)

    def repro(self, run: str, folder: StrPath) -> dict[str, Any]:
        """Write the batch and the weights just before a run's harm, and a script that shows it.

        Returns the `run`, the `step`, the `files` with what each holds, and `caveats` on what the
        run did not keep. It overwrites nothing.
        """
        from tfdbg_sql.analysis.repro import kept_of
        from tfdbg_sql.report.repro import write_repro

        with self._ask_about(run) as (runner, name):
            return write_repro(kept_of(runner, name), Path(folder).expanduser())

    def diff(
        self,
        baseline: str,
        candidate: str,
        *,
        rtol: float = 1e-5,
        atol: float | None = None,
        repeats: Sequence[str] = (),
    ) -> DiffReport:
        """Where two runs first differ, and what else changed.

        Floats agree within `atol + rtol * abs(baseline)`. `atol` defaults to 1e-6, and to 0 for
        a constant. `repeats` are the names or tags of repeats of the baseline: a candidate within
        their spread is `equivalent`.
        """
        from tfdbg_sql.analysis.compare.comparison import compare
        from tfdbg_sql.analysis.compare.repeats import find_repeats

        with self._ask() as runner:
            found = find_repeats(runner, repeats, [baseline, candidate])
            narrow_to_runs(runner.connection, [baseline, candidate, *found])
            return diff_report(compare(runner, baseline, candidate, rtol, atol, found))

    def check(
        self,
        *runs: str,
        baseline: str | None = None,
        config: StrPath | None = None,
        repeats: Sequence[str] = (),
    ) -> Findings:
        """Judge runs, or the newest, by the rules. `config` is a TOML file of their settings.

        Returns a list of findings, each a dict of `run`, `rule`, `severity`, `message`, a place,
        and `caused_by`: the rule of an earlier finding that explains it.
        Its `passed` is false if any is a warning or an error. `repeats` are as for `diff`.
        """
        from tfdbg_sql.analysis.check.gate import check
        from tfdbg_sql.analysis.compare.repeats import find_repeats
        from tfdbg_sql.report.findings import ShownFindings, word_findings

        with self._ask() as runner:
            names = [self._run_name(runner, run) for run in dict.fromkeys(runs or [None])]
            baseline = None if baseline is None else self._run_name(runner, baseline)
            path = None if config is None else Path(config).expanduser()
            if repeats and baseline is None:
                raise TfdbgSqlError("repeats are those of a baseline; name it with --baseline")
            found = find_repeats(runner, repeats, [*names, baseline])
            narrow_to_runs(runner.connection, [*names, baseline, *found])
            findings = check(runner, names, baseline, path, list(found.values()))
        for remark in word_findings(findings):
            self._notify(remark)
        return ShownFindings(findings)

    def doctor(self, run: str | None = None) -> dict[str, Any]:
        """What a run can answer (`questions`), and what limits it (`findings`), with remedies."""
        with self._ask_about(run) as (runner, name):
            return examine(runner, name)

    def shell(self, *arguments: str, write: bool = False) -> int:
        """Run the DuckDB shell on the warehouse, and return its exit status."""
        from tfdbg_sql.api.clients import run_shell

        return run_shell(self._store(write=write), arguments, write=write)

    def engine(self, *, write: bool = False) -> Engine:
        """A SQLAlchemy engine. The file is held only while one of its connections is open."""
        from tfdbg_sql.api.clients import create_engine

        return create_engine(self._store(write=write), write=write)

    def _store(self, *, write: bool = False) -> Store:
        if write and self._held:
            raise TfdbgSqlError(
                "a warehouse that is held open only reads; change it after the block"
            )
        return store_at(self.path, RELEASE, LockWait(self._wait, self._notify))

    @contextmanager
    def _connect(self, *, write: bool = False) -> Iterator[Connection]:
        """A connection for one question. Even while held, it shares no rows with another's."""
        store = self._store(write=write)
        if not self._held:
            with store.open(write=write) as connection:
                yield connection
            return
        with store.plain_errors(), self._held.cursor() as connection:
            yield silenced(connection).execute(f"USE {CATALOG}")

    @contextmanager
    def _ask(self) -> Iterator[Runner]:
        with self._connect() as connection:
            yield Runner(connection, self._library)

    @contextmanager
    def _ask_about(self, run: str | None) -> Iterator[tuple[Runner, str]]:
        """Like `_ask`, with the name of the one run that the question reads."""
        with self._ask() as runner:
            name = self._run_name(runner, run)
            narrow_to_runs(runner.connection, [name])
            yield runner, name

    def _run_name(self, runner: Runner, name: str | None) -> str:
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
) -> IngestOptions:
    if name is not None and not (name and name.isprintable()):
        raise TfdbgSqlError(f"a run's name must be printable text, not {name!r}")
    return IngestOptions(RELEASE, name, _tags(tags), (_texts(user_code), _texts(library_code)))


def _tags(tags: Mapping[str, object] | None) -> dict[str, str]:
    """Tags as text, in Python's spelling. Beside a 0.1, DuckDB would store a 1 as 1.0."""
    return {str(key): str(value) for key, value in (tags or {}).items()}


def _texts(one_or_several: Iterable[str]) -> tuple[str, ...]:
    return (one_or_several,) if isinstance(one_or_several, str) else tuple(one_or_several)
