"""Finds, labels and removes runs."""

import difflib
import os
from collections.abc import Iterable, Mapping

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import CATALOG, Connection


def find_run(connection: Connection, name: str | None) -> tuple[int, str]:
    """The id and name of the run of that name, or of the newest."""
    runs: dict[str, int] = dict(
        connection.execute(
            "SELECT name, run_id FROM internal.runs ORDER BY started_at DESC, run_id DESC"
        ).fetchall()
    )
    if not runs:
        raise TfdbgSqlError("the warehouse holds no runs; add one with `tfdbg-sql ingest DUMP`")
    name = next(iter(runs)) if name is None else name
    if name not in runs:
        close = difflib.get_close_matches(name, runs, n=1)
        hint = f"did you mean {close[0]!r}?" if close else "`tfdbg-sql runs` lists them"
        if os.path.isdir(name):  # noqa: PTH112 (Path raises on a name that is too long)
            hint += " (a folder is no run until `tfdbg-sql ingest` has read it)"
        raise TfdbgSqlError(f"no run is named {name!r}; {hint}")
    return runs[name], name


def tags_of(connection: Connection, run_id: int) -> dict[str, str]:
    [(tags,)] = connection.execute(
        f"SELECT tags FROM internal.runs WHERE run_id = {run_id}"
    ).fetchall()
    return dict(tags or {})


def change_tags(
    connection: Connection, run_id: int, add: Mapping[str, str], remove: Iterable[str] = ()
) -> dict[str, str]:
    """Set and remove tags, and return those that the run now has."""
    before, removed = tags_of(connection, run_id), set(remove)
    tags = {key: value for key, value in sorted({**before, **add}.items()) if key not in removed}
    if tags != before:
        connection.execute(
            f"UPDATE internal.runs SET tags = map(?::VARCHAR[], ?::VARCHAR[]) "
            f"WHERE run_id = {run_id}",
            [list(tags), list(tags.values())],
        )
    return tags


def table_columns(connection: Connection) -> dict[str, dict[str, str]]:
    """The type of each column, in order, of each table of the schema `internal`."""
    return dict(
        connection.execute(
            f"""
            SELECT c.table_name, map(list(c.column_name ORDER BY c.column_index),
                                     list(c.data_type ORDER BY c.column_index))
            FROM duckdb_columns() AS c SEMI JOIN duckdb_tables() AS t USING (table_oid)
            WHERE c.database_name = '{CATALOG}' AND c.schema_name = 'internal'
            GROUP BY c.table_name ORDER BY c.table_name
            """
        ).fetchall()
    )


def remove_run(connection: Connection, run_id: int) -> None:
    """Delete a run's rows, and the source text that no other run shares."""
    for table, columns in table_columns(connection).items():
        if "run_id" in columns:
            connection.execute(f"DELETE FROM internal.{table} WHERE run_id = {run_id}")
    connection.execute(
        """
        DELETE FROM internal.source_texts AS t
        WHERE NOT EXISTS (FROM internal.source_files AS f WHERE f.text_id = t.text_id)
        """
    )
