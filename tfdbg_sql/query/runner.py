"""Runs saved queries on an open connection."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import duckdb

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.library import Library
from tfdbg_sql.query.saved import Param, SavedQuery, Value
from tfdbg_sql.query.text import is_blank, placed_error, placeholders, with_values
from tfdbg_sql.store.connection import Connection, dicts, one_line
from tfdbg_sql.store.runs import find_run, narrow_to_runs
from tfdbg_sql.store.sql_text import identifier, literal

Row = dict[str, Any]


class Runner:
    """Questions to one open warehouse, answered as lists of dicts."""

    def __init__(self, connection: Connection, library: Library | None = None) -> None:
        self.connection = connection
        self.library = library or Library()

    def run(self, name: str | None) -> tuple[int, str]:
        """The id and name of a run; of the newest for None."""
        return find_run(self.connection, name)

    def run_info(self, name: str) -> Row:
        """The run's row of `runs`."""
        return self.sql(f"FROM main.runs WHERE run_id = {self.run(name)[0]}")[0]

    def chosen_runs(self, names: Iterable[str], tags: Mapping[str, str]) -> list[Row]:
        """The runs of these names, or all if there is none, that have the tags. Oldest first."""
        wanted = {self.run(name)[0] for name in names}
        return [
            run for run in self.sql(runs_statement(tags)) if run["run_id"] in wanted or not wanted
        ]

    def query(self, name: str, /, **arguments: object) -> list[Row]:
        """The rows of a saved query, or of the private part `_name`."""
        query = self.library[name]
        return dicts(self.start(query, self.resolve(query, arguments)))

    def sql(self, sql: str, /, **arguments: object) -> list[Row]:
        """The rows of a statement, with a value for each `$name`."""
        return dicts(self.connection.execute(with_values(sql, arguments)))

    def prepare(
        self, name: str, given: Mapping[str, object]
    ) -> tuple[SavedQuery, dict[str, Value]]:
        """The public query that a user names, with its values, ready to `start`."""
        query = self.library.public(name)
        self.narrow(query, values := self.resolve(query, given))
        return query, values

    def start(self, query: SavedQuery, values: Mapping[str, Value]) -> Connection:
        """Execute a query, and leave its rows to be fetched. A user's mistake names its file."""
        try:
            return self.connection.execute(self.statement(query, values))
        except (duckdb.ProgrammingError, duckdb.DataError) as error:
            if query.builtin:
                raise
            raise TfdbgSqlError(f"{query.path}: {one_line(error)}") from error

    def statement(self, query: SavedQuery, values: Mapping[str, Value]) -> str:
        """With a column for each key of the map that a built-in query's `spread` names.

        A macro cannot have columns that depend on the rows. They come last, since they may be many.
        """
        sql, column = statement(query, values), query.extra.get("spread")
        if not (query.builtin and column):
            return sql
        keys = self.connection.execute(
            "SELECT key, CASE WHEN bool_and(regexp_full_match(value, '-?\\d{1,18}')) THEN 'BIGINT' "
            "WHEN count(value) = count(try_cast(value AS DOUBLE)) THEN 'DOUBLE' ELSE 'VARCHAR' END "
            f"FROM (SELECT unnest(map_entries({column}), recursive := true) {sql}) "
            "GROUP BY key ORDER BY key"
        ).fetchall()
        spread = (f", {column}[{literal(key)}]::{kind} AS {identifier(key)}" for key, kind in keys)
        return f"SELECT * EXCLUDE ({column}){''.join(spread)} {sql}"

    def narrow(self, query: SavedQuery, values: Mapping[str, Value]) -> None:
        """Let a lake skip the runs that a query is not given, unless it may read any run."""
        params = [param for param in query.params if param.type == "RUN"]
        if query.builtin and query.topic != "across" and any(param.required for param in params):
            narrow_to_runs(self.connection, [values[param.name] for param in params])

    def describe(self, query: SavedQuery) -> SavedQuery:
        """The query with its result's columns in order, `like` followed. It is not run."""
        blank = {param.name: param.default for param in query.params}
        texts = self.library.descriptions(query)
        names = [row["column_name"] for row in self.sql(f"DESCRIBE {statement(query, blank)}")]
        return replace(query, like=None, columns={name: texts.get(name, "") for name in names})

    def resolve(self, query: SavedQuery, arguments: Mapping[str, object]) -> dict[str, Value]:
        """A checked value for every parameter. A `run` that is left out is the newest."""
        names = [param.name for param in query.params]
        for unknown in sorted(arguments.keys() - set(names)):
            takes = ", ".join(names) or "none"
            raise TfdbgSqlError(f"{query.name} has no parameter {unknown!r}; it takes {takes}")
        return {p.name: self._value(query, p, arguments.get(p.name)) for p in query.params}

    def _value(self, query: SavedQuery, param: Param, given: object) -> Value:
        value = param.default if given is None else param.convert(given)
        if param.type == "RUN" and value is not None:
            return self.run(str(value))[1]
        if value is None and param.required:
            if param.type == "RUN" and sum(p.type == "RUN" for p in query.params) == 1:
                return self.run(None)[1]
            raise TfdbgSqlError(f"{query.name} needs a value: add -p {param.name}=VALUE")
        return value


def statement(query: SavedQuery, values: Mapping[str, Value]) -> str:
    """The SQL that answers a query, as one could type it in the DuckDB shell."""
    if not query.builtin:
        return with_values(query.sql, values)
    if query.kind == "view":
        return f"FROM {query.qualified_name}"
    arguments = [literal(values[param.name]) for param in query.params if param.required]
    arguments += [
        f"p_{param.name} := {literal(values[param.name])}"
        for param in query.params
        if not param.required and values[param.name] != param.default
    ]
    verb = "SELECT" if query.kind == "scalar" else "FROM"
    return f"{verb} {query.qualified_name}({', '.join(arguments)})"


def runs_statement(tags: Mapping[str, str]) -> str:
    wanted = "".join(f" AND tags[{literal(k)}] = {literal(str(v))}" for k, v in tags.items())
    return f"FROM main.runs WHERE true{wanted} ORDER BY started_at, run_id"


def execute_bound(connection: Connection, sql: str, params: Mapping[str, object]) -> Connection:
    """Run a user's SQL. The rows of its last statement are left to be fetched."""
    names = placeholders(sql)
    if is_blank(sql):
        raise TfdbgSqlError('there is no SQL to run; try "FROM runs"')
    try:
        connection.extract_statements(sql)
    except duckdb.ParserException as error:  # Before values shift its columns.
        raise placed_error(error, sql) from error
    for missing in (name for name in names if name not in params):
        raise TfdbgSqlError(f"${missing} needs a value: add -p {missing}=VALUE")
    for unused in (name for name in params if name not in names):
        raise TfdbgSqlError(
            f"the SQL has no ${unused}; in a shell, single quotes keep a $ from being expanded"
        )
    # DuckDB's own binding serves only the last of several statements.
    plain = {k: v for k, v in params.items() if isinstance(v, Value)}
    others = {k: v for k, v in params.items() if k not in plain}
    return connection.execute(with_values(sql, plain), others or None)
