"""Reads a lake's Parquet files as today's tables, whichever release wrote them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store import schema
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.lake.layout import BEGUN, Lake, folder_of, run_file, run_tables, text_file
from tfdbg_sql.store.runs import RUNS_IN_VIEW
from tfdbg_sql.store.sql_text import identifier, quote


@dataclass(frozen=True)
class StoredRun:
    """One revision of a run, as its file in `internal/runs` describes it."""

    root: str
    run_id: int
    revision: str
    name: str
    is_stale: bool  # Older rules linked it.
    layout: str  # Equal for runs whose files have the same columns.
    tables: tuple[str, ...]  # Those that have rows, and so a file.

    def file(self, table: str) -> str:
        """The name of the run's file of a table, relative to the root."""
        return run_file(folder_of(table), self.run_id, self.revision)


def stored_runs(
    connection: Connection, lake: Lake, revisions: dict[int, str], root: str | None = None
) -> list[StoredRun]:
    """Describe these revisions of runs, oldest run first: the lake's, or copies under `root`."""
    lake.storage.register_with(connection)
    root, version = root or lake.root, lake.release.link_version
    if not revisions:
        return []
    files = [f"{root}/{run_file(BEGUN, *run)}" for run in revisions.items()]
    rows = connection.execute(
        "SELECT run_id, link_version, lake_schema, name, lake_layout, lake_tables "
        f"FROM {_scan(files, 'run_id', 'INTEGER', mixed=True)} ORDER BY started_at, run_id"
    ).fetchall()
    known = schema.revisions()
    if any(links > version or found not in known for _, links, found, *_ in rows):
        raise TfdbgSqlError(
            f"the lake at {root} holds runs that a newer release wrote; upgrade tfdbg-sql"
        )
    return [
        StoredRun(root, run_id, revisions[run_id], name, links < version, layout, tuple(tables))
        for run_id, links, _, name, layout, tables in rows
    ]


def table_rows(connection: Connection, lake: Lake, table: str, runs: Iterable[StoredRun]) -> str:
    """A query for the runs' rows of a table. A column that their files lack is NULL."""
    alike = defaultdict(list)
    for run in runs:
        if table in run.tables:
            alike[run.root, run.layout].append(f"{run.root}/{run.file(table)}")
    columns = run_tables(lake.release)[table]
    parts = []
    for files in alike.values():
        present = connection.execute(f"DESCRIBE FROM {_scan(files[:1], 'run_id', 'INTEGER')}")
        selection = _selection(columns, {row[0] for row in present.fetchall()})
        parts.append(f"SELECT {selection} FROM {_scan(files, 'run_id', 'INTEGER')}")
    return " UNION ALL ".join(parts) or f"SELECT {_selection(columns, set())} WHERE false"


def text_rows(lake: Lake, text_ids: Iterable[int]) -> str:
    files = [f"{lake.root}/{text_file(text_id)}" for text_id in sorted(text_ids)]
    if not files:
        return "SELECT NULL::BIGINT AS text_id, NULL::VARCHAR[] AS lines WHERE false"
    return f"SELECT text_id, lines FROM {_scan(files, 'text_id', 'BIGINT')}"


def mount(
    connection: Connection, lake: Lake, runs: Sequence[StoredRun], tables: Iterable[str]
) -> None:
    """In an empty warehouse, fill `runs`, and put views of the files in place of these tables."""
    # Names are unique by their claims. The suffix is for a store that let two claims succeed.
    connection.execute(
        f"""
        INSERT INTO internal.runs
        SELECT * REPLACE (
            CASE row_number() OVER (PARTITION BY name ORDER BY run_id)
                WHEN 1 THEN name ELSE name || '-' || run_id END AS name)
        FROM ({table_rows(connection, lake, "runs", runs)}) ORDER BY started_at, run_id
        """
    )
    for table in set(tables) - {"runs"}:
        if any(table in run.tables for run in runs):
            replace_table(connection, table, table_rows(connection, lake, table, runs))


def replace_table(connection: Connection, table: str, rows: str) -> None:
    connection.execute(f"DROP TABLE internal.{table}; CREATE VIEW internal.{table} AS {rows}")


def _selection(columns: dict[str, str], present: set[str]) -> str:
    return ", ".join(
        f"{identifier(name) if name in present else 'NULL'}::{type_} AS {identifier(name)}"
        for name, type_ in columns.items()
    )


def _in_view(files: Sequence[str]) -> str:
    """SQL for the list of one folder's files. The first is always in it: a scan needs one."""
    folder = files[0].rsplit("/", 2)[0] + "/"
    # DuckDB takes in one long string several times faster than a list.
    names = f"string_split({quote(' '.join(file[len(folder) :] for file in files))}, ' ')"
    if "/run_id=" in files[0][len(folder) - 1 :]:
        wanted = f"regexp_matches(f, coalesce(getvariable('{RUNS_IN_VIEW}'), ''))"
        names = f"list_filter({names}, lambda f, i: i = 1 OR {wanted})"
    no_glob = re.sub(r"([*?\[])", r"[\1]", folder)
    return f"list_transform({names}, lambda f: {quote(no_glob)} || f)"


def _scan(files: Sequence[str], key: str, type_: str, *, mixed: bool = False) -> str:
    """The files as one relation, with the column that their folders' names hold."""
    read = f"read_parquet({_in_view(files)}, union_by_name = {mixed}"
    if files[0].count("=") == 1:  # This way DuckDB opens only the files of the runs asked for.
        return f"{read}, hive_partitioning = true, hive_types = {{{key}: '{type_}'}})"
    # DuckDB would take a folder such as `step=3` above the lake for the value of that column.
    value = f"regexp_extract(filename, {quote(key + '=(-?[0-9]+)/[^/]*$')}, 1)::{type_}"
    return f"(SELECT {value} AS {key}, * FROM {read}, hive_partitioning = false, filename = true))"
