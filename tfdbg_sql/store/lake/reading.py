"""Reads a lake's Parquet files as today's tables, whichever release wrote them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store import schema
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.lake.filesystem import checked_url, register
from tfdbg_sql.store.lake.layout import (
    BEGUN,
    Lake,
    folder_of,
    has_checksums,
    run_file,
    run_tables,
    text_file,
)
from tfdbg_sql.store.runs import RUNS_IN_VIEW
from tfdbg_sql.store.sql_text import identifier, quote

# A SQL variable for the DuckDB shell, which lacks our file system: read the files as they lie.
UNCHECKED = "tfdbg_sql_unchecked"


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
    relations: tuple[str, ...]  # The public ones that were written; unknown without checksums.
    text_ids: tuple[int, ...]  # Of its source text; unknown without checksums.

    def file(self, table: str) -> str:
        """The name of the run's file of a table, relative to the root."""
        return run_file(folder_of(table), self.run_id, self.revision)

    def text_files(self, text_ids: Iterable[int]) -> dict[int, str]:
        """The names of the files that hold these texts for the run, relative to the lake."""
        checksums = has_checksums(self.revision)
        return {text_id: text_file(text_id, checksums=checksums) for text_id in text_ids}

    def files(self) -> set[str]:
        """The names of all files that the run is known to have."""
        folders = {*map(folder_of, (*self.tables, "blobs")), *self.relations}
        own = {run_file(folder, self.run_id, self.revision) for folder in folders}
        return own.union(self.text_files(self.text_ids).values())


def stored_runs(
    connection: Connection, lake: Lake, revisions: dict[int, str], root: str | None = None
) -> list[StoredRun]:
    """Describe these revisions of runs, oldest run first: the lake's, or copies under `root`."""
    register(connection, lake.root)
    root, version = root or lake.root, lake.release.link_version
    if not revisions:
        return []
    files = [run_file(BEGUN, *run) for run in revisions.items()]
    rows = connection.execute(
        f"""
        SELECT run_id, link_version, lake_schema, name, lake_layout,
            lake_tables, lake_relations, lake_texts
        FROM (FROM {_scan(root, files, "run_id", "INTEGER", mixed=True)} UNION ALL BY NAME
              SELECT NULL AS lake_relations, NULL AS lake_texts WHERE false)
        ORDER BY started_at, run_id
        """
    ).fetchall()
    known = schema.revisions()
    if any(links > version or found not in known for _, links, found, *_ in rows):
        raise TfdbgSqlError(
            f"the lake at {root} holds runs that a newer release wrote; upgrade tfdbg-sql"
        )
    return [
        StoredRun(
            root,
            run_id,
            revisions[run_id],
            name,
            links < version,
            layout,
            *(tuple(items or ()) for items in lists),
        )
        for run_id, links, _, name, layout, *lists in rows
    ]


def table_rows(connection: Connection, lake: Lake, table: str, runs: Iterable[StoredRun]) -> str:
    """A query for the runs' rows of a table. A column that their files lack is NULL."""
    alike = defaultdict(list)
    for run in runs:
        if table in run.tables:
            alike[run.root, run.layout].append(run.file(table))
    columns = run_tables(lake.release)[table]
    parts = []
    for (root, _), files in alike.items():
        first = _scan(root, files[:1], "run_id", "INTEGER")
        present = connection.execute(f"DESCRIBE FROM {first}")
        selection = _selection(columns, {row[0] for row in present.fetchall()})
        parts.append(f"SELECT {selection} FROM {_scan(root, files, 'run_id', 'INTEGER')}")
    return " UNION ALL ".join(parts) or f"SELECT {_selection(columns, set())} WHERE false"


def text_files(lake: Lake, runs: Sequence[StoredRun]) -> dict[int, str]:
    """The file of each text that the runs use. A listing would pass over one that was lost."""
    files = {}
    if not all(has_checksums(run.revision) for run in runs):
        files = {id_: text_file(id_, checksums=False) for id_ in lake.text_ids(checksums=False)}
    used = {id_ for run in runs if has_checksums(run.revision) for id_ in run.text_ids}
    return files | {id_: text_file(id_) for id_ in used}


def text_rows(lake: Lake, files: dict[int, str]) -> str:
    if not files:
        return "SELECT NULL::BIGINT AS text_id, NULL::VARCHAR[] AS lines WHERE false"
    scan = _scan(lake.root, sorted(files.values()), "text_id", "BIGINT")
    return f"SELECT text_id, lines FROM {scan}"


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


def _in_view(root: str, files: Sequence[str]) -> str:
    """SQL for the list of one folder's files. The first is always in it: a scan needs one."""
    folder = files[0].rsplit("/", 2)[0] + "/"
    # DuckDB takes in one long string several times faster than a list.
    names = f"string_split({quote(' '.join(file[len(folder) :] for file in files))}, ' ')"
    if "/run_id=" in files[0][len(folder) - 1 :]:
        wanted = f"regexp_matches(f, coalesce(getvariable('{RUNS_IN_VIEW}'), ''))"
        names = f"list_filter({names}, lambda f, i: i = 1 OR {wanted})"
    plain, checked = re.sub(r"([*?\[])", r"[\1]", f"{root}/"), checked_url(root)
    start = f"if(getvariable('{UNCHECKED}'), {quote(plain + folder)}, {quote(checked + folder)})"
    return f"list_transform({names}, lambda f: {start} || f)"


def _scan(root: str, files: Sequence[str], key: str, type_: str, *, mixed: bool = False) -> str:
    """The files as one relation, with the column that their folders' names hold."""
    read = f"read_parquet({_in_view(root, files)}, union_by_name = {mixed}"
    if "=" not in root:  # This way DuckDB opens only the files of the runs asked for.
        return f"{read}, hive_partitioning = true, hive_types = {{{key}: '{type_}'}})"
    # DuckDB would take a folder such as `step=3` above the lake for the value of that column.
    value = f"regexp_extract(filename, {quote(key + '=(-?[0-9]+)/[^/]*$')}, 1)::{type_}"
    return f"(SELECT {value} AS {key}, * FROM {read}, hive_partitioning = false, filename = true))"
