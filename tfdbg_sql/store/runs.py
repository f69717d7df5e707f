"""Finds, names, tags, copies and removes runs."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from tfdbg_sql.errors import TfdbgSqlError, suggestion
from tfdbg_sql.store.connection import CATALOG, Connection
from tfdbg_sql.store.sql_text import literal

# A SQL variable: the pattern that a lake's files must match to be read. Unset, all are.
RUNS_IN_VIEW = "tfdbg_sql_focus"

CodePatterns = tuple[tuple[str, ...], tuple[str, ...]]  # Of the user's code, and of libraries.


class RunRow(NamedTuple):
    name: str
    status: str
    tags: dict[str, str]
    code_patterns: CodePatterns


def find_run(connection: Connection, name: str | None) -> tuple[int, str]:
    """The id and name of the run of that name, or of the newest."""
    runs: dict[str, int] = dict(
        connection.execute(
            "SELECT name, run_id FROM internal.runs ORDER BY started_at DESC, run_id DESC"
        ).fetchall()
    )
    if not runs:
        raise TfdbgSqlError(
            "the warehouse holds no runs; add one with `tfdbg-sql record SCRIPT` "
            "or `tfdbg-sql ingest DUMP`"
        )
    name = next(iter(runs)) if name is None else name
    if name not in runs:
        hint = suggestion(name, runs, "`tfdbg-sql runs` lists them")
        if os.path.isdir(name):  # noqa: PTH112 (Path raises on a name that is too long)
            hint += " (a folder is no run until `tfdbg-sql ingest` has read it)"
        raise TfdbgSqlError(f"no run is named {name!r}; {hint}")
    return runs[name], name


def narrow_to_runs(connection: Connection, names: Iterable[object]) -> None:
    """Let this connection skip the rows of other runs, but for those of `runs` itself.

    A file ignores it. A lake needs it: DuckDB does not carry a filter on the run through every
    join, and would open each run's files.
    """
    listed = literal([str(name) for name in names if name is not None])
    connection.execute(
        f"SET VARIABLE {RUNS_IN_VIEW} = (SELECT '^run_id=(' || string_agg(run_id, '|') || ')/' "
        f"FROM internal.runs WHERE list_contains({listed}::VARCHAR[], name))"
    )


def run_row(connection: Connection, run_id: int) -> RunRow:
    [(name, status, tags, user, library)] = connection.execute(
        f"SELECT name, status, tags, user_code, library_code FROM internal.runs "
        f"WHERE run_id = {run_id}"
    ).fetchall()
    return RunRow(name, status, dict(tags or {}), (tuple(user or ()), tuple(library or ())))


def first_free_name(wanted: str, is_free: Callable[[str], bool]) -> str:
    """The first of `wanted`, `wanted-2`, `wanted-3` and so on that is free."""
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    return next(filter(is_free, names))


def name_runs(connection: Connection, wanted: Mapping[int, str]) -> None:
    """Give each run in turn the name that it wants, or the first free one like it."""
    rows = connection.execute("SELECT run_id, name FROM internal.runs").fetchall()
    taken, names = {name for run_id, name in rows if run_id not in wanted}, []
    for name in wanted.values():
        names.append(first_free_name(name, lambda candidate: candidate not in taken))
        taken.add(names[-1])
    connection.execute(
        f"UPDATE internal.runs SET name = {literal(names)}[list_position({[*wanted]}, run_id)] "
        f"WHERE run_id IN {[*wanted]}"
    )


def change_tags(
    connection: Connection, run_id: int, add: Mapping[str, str], remove: Iterable[str] = ()
) -> dict[str, str]:
    """Set and remove tags, and return those that the run now has."""
    before, removed = run_row(connection, run_id).tags, set(remove)
    tags = {key: value for key, value in sorted({**before, **add}.items()) if key not in removed}
    if tags != before:
        connection.execute(
            f"UPDATE internal.runs SET tags = map(?::VARCHAR[], ?::VARCHAR[]) "
            f"WHERE run_id = {run_id}",
            [list(tags), list(tags.values())],
        )
    return tags


def table_columns(connection: Connection) -> dict[str, dict[str, str]]:
    """The type of each column, in order, of each table that holds rows of runs."""
    return dict(
        connection.execute(
            f"""
            SELECT c.table_name, map(list(c.column_name ORDER BY c.column_index),
                                     list(c.data_type ORDER BY c.column_index))
            FROM duckdb_columns() AS c SEMI JOIN duckdb_tables() AS t USING (table_oid)
            WHERE c.database_name = '{CATALOG}' AND c.schema_name = 'internal'
            GROUP BY c.table_name HAVING bool_or(c.column_name = 'run_id') ORDER BY c.table_name
            """
        ).fetchall()
    )


def copy_runs(
    connection: Connection, rows: Mapping[str, str], run_id: str, texts: Callable[[list[int]], str]
) -> None:
    """Add runs from a scratch warehouse or a lake, with the source text that is new here.

    `rows` has a query for each table, `run_id` is SQL for a row's new run id, and `texts` gives
    the query for the texts of some ids.
    """
    for table, query in rows.items():
        connection.execute(
            f"INSERT INTO internal.{table} BY NAME "
            f"SELECT * REPLACE ({run_id} AS run_id) FROM ({query})"
        )
    missing = connection.execute(
        "SELECT text_id FROM internal.source_files WHERE text_id IS NOT NULL "
        "EXCEPT SELECT text_id FROM internal.source_texts"
    ).fetchall()
    if missing:
        new = texts([text_id for (text_id,) in missing])
        connection.execute(f"INSERT INTO internal.source_texts BY NAME {new}")


def remove_run(connection: Connection, run_id: int) -> None:
    """Delete a run's rows, and the source text that no other run shares."""
    for table in table_columns(connection):
        connection.execute(f"DELETE FROM internal.{table} WHERE run_id = {run_id}")
    connection.execute(
        """
        DELETE FROM internal.source_texts AS t
        WHERE NOT EXISTS (FROM internal.source_files AS f WHERE f.text_id = t.text_id)
        """
    )
