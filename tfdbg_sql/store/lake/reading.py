"""Reads a lake's Parquet files as today's tables, whichever release wrote them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from tfdbg_sql.store.cache import digest
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.lake.descriptions import StoredRun
from tfdbg_sql.store.lake.layout import Lake, folder_of, has_checksums, run_tables, text_file
from tfdbg_sql.store.lake.packs import PACKED_TABLES, Pack, pack_file
from tfdbg_sql.store.lake.scans import if_narrowed, name_list, pack_scan, run_scan, text_scan
from tfdbg_sql.store.runs import RUNS_IN_VIEW
from tfdbg_sql.store.sql_text import identifier

NameList = Callable[[tuple[str, ...]], str]  # Gives SQL for the text of a `name_list`.


def table_rows(
    connection: Connection,
    lake: Lake,
    table: str,
    runs: Iterable[StoredRun],
    listed: NameList = name_list,
) -> str:
    """A query for the runs' rows of a table, in their own files. A column these lack is NULL."""
    alike = defaultdict(list)
    for run in runs:
        if table in run.tables:
            alike[run.root, run.layout].append(run.file_in_folder)
    columns, folder = run_tables(lake.release)[table], folder_of(table)
    parts = []
    for (root, _), names in alike.items():
        first = connection.execute(f"DESCRIBE FROM {run_scan(root, folder, name_list(names[:1]))}")
        selection = _selection(columns, {row[0] for row in first.fetchall()})
        parts.append(f"SELECT {selection} FROM {run_scan(root, folder, listed(tuple(names)))}")
    return " UNION ALL ".join(parts) or f"SELECT {_selection(columns, set())} WHERE false"


def packed_rows(
    connection: Connection,
    lake: Lake,
    table: str,
    runs: Iterable[StoredRun],
    packs: Sequence[Pack],
) -> str:
    """Like `table_rows` for all runs of a lake, but out of these packs as far as they go."""
    if not packs:
        return table_rows(connection, lake, table, runs)
    packed = {run_id for pack in packs for run_id in pack.run_ids}
    loose = (run for run in runs if run.run_id not in packed or table in run.large_tables)
    scan = pack_scan(lake.root, [pack_file(table, pack.name) for pack in packs])
    return f"{table_rows(connection, lake, table, loose)} UNION ALL FROM {scan}"


def text_files(lake: Lake, runs: Sequence[StoredRun]) -> dict[int, str]:
    """The file of each text that the runs use. A listing would pass over one that was lost."""
    files = {}
    if not all(has_checksums(run.revision) for run in runs):
        files = {id_: text_file(id_, checksums=False) for id_ in lake.text_ids(checksums=False)}
    used = set[int]().union(*{run.text_ids for run in runs if has_checksums(run.revision)})
    return files | {id_: text_file(id_) for id_ in used}


def text_rows(lake: Lake, files: dict[int, str]) -> str:
    if not files:
        return "SELECT NULL::BIGINT AS text_id, NULL::VARCHAR[] AS lines WHERE false"
    return f"SELECT text_id, lines FROM {text_scan(lake.root, sorted(files.values()))}"


def fill_runs(
    connection: Connection, lake: Lake, runs: Sequence[StoredRun], packs: Sequence[Pack]
) -> None:
    """In an empty warehouse, fill `runs`."""
    # Names are unique by their claims. The suffix is for a store that let two claims succeed.
    connection.execute(
        f"""
        INSERT INTO internal.runs
        SELECT * REPLACE (
            CASE row_number() OVER (PARTITION BY name ORDER BY run_id)
                WHEN 1 THEN name ELSE name || '-' || run_id END AS name)
        FROM ({packed_rows(connection, lake, "runs", runs, packs)}) ORDER BY started_at, run_id
        """
    )


def mount(
    connection: Connection, lake: Lake, runs: Sequence[StoredRun], packs: Sequence[Pack]
) -> None:
    """In an empty warehouse, fill `runs`, and put views of the files in place of other tables."""

    @cache
    def as_macro(names: tuple[str, ...]) -> str:
        """Most tables have the same names in their folders, which the catalog so holds once."""
        macro = f"internal.lake_files_{digest(names)}()"
        connection.execute(f"CREATE MACRO {macro} AS {name_list(names)}")
        return macro

    fill_runs(connection, lake, runs, packs)
    # With no run in view, to make a view does not go through the names of all its files.
    connection.execute(f"SET VARIABLE {RUNS_IN_VIEW} = '^$'")
    for table in run_tables(lake.release).keys() - {"runs"}:
        if any(table in run.tables for run in runs):
            rows = table_rows(connection, lake, table, runs, as_macro)
            if packs and table in PACKED_TABLES:
                rows = if_narrowed(rows, packed_rows(connection, lake, table, runs, packs))
            _replace_table(connection, table, rows)
    _replace_table(connection, "source_texts", text_rows(lake, text_files(lake, runs)))
    connection.execute(f"RESET VARIABLE {RUNS_IN_VIEW}")


def _replace_table(connection: Connection, table: str, rows: str) -> None:
    connection.execute(f"DROP TABLE internal.{table}; CREATE VIEW internal.{table} AS {rows}")


def _selection(columns: dict[str, str], present: set[str]) -> str:
    return ", ".join(
        f"{identifier(name) if name in present else 'NULL'}::{type_} AS {identifier(name)}"
        for name, type_ in columns.items()
    )
