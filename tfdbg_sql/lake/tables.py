"""What this release's tables are. The lake names none but those that it must treat apart."""

from functools import cache

from tfdbg_sql.access.blank import scratch_warehouse
from tfdbg_sql.query.library import bundled_queries
from tfdbg_sql.store.connection import Connection, connect
from tfdbg_sql.store.runs import table_columns

# Blobs are too big to keep twice, and their public relation is the table as it is.
_FOLDERS = {"blobs": "tensor_blobs"}
_NOT_WRITTEN = ("tensor_blobs", "tensor_values")


@cache
def run_tables() -> dict[str, dict[str, str]]:
    """The type of each column, of each table of the schema `internal` whose rows are a run's."""
    with scratch_warehouse() as path, connect(path) as connection:
        tables = table_columns(connection)
    return {table: columns for table, columns in tables.items() if "run_id" in columns}


def public_relations() -> list[str]:
    """Those that are written out for other programs."""
    relations = (q for q in bundled_queries() if q.topic == "relations" and q.kind == "view")
    return [q.name for q in relations if not q.private and q.name not in _NOT_WRITTEN]


def folder_of(table: str) -> str:
    return _FOLDERS.get(table, f"internal/{table}")


def run_folders() -> list[str]:
    """Every folder in which a run may have a file."""
    return [*map(folder_of, run_tables()), *public_relations()]


def code_patterns(connection: Connection, run_id: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The patterns of the user's code and of library code with which a run was linked."""
    [(user, library)] = connection.execute(
        f"SELECT user_code, library_code FROM internal.runs WHERE run_id = {run_id}"
    ).fetchall()
    return tuple(user or ()), tuple(library or ())


def text_ids_of(connection: Connection, run_id: int) -> set[int]:
    rows = connection.execute(
        f"SELECT text_id FROM internal.source_files WHERE run_id = {run_id} AND text_id IS NOT NULL"
    )
    return {text_id for (text_id,) in rows.fetchall()}
