"""Which tables and relations a lake holds, and in which folders."""

from functools import cache

from tfdbg_sql.store.connection import connect
from tfdbg_sql.store.release import Release
from tfdbg_sql.store.runs import table_columns


@cache
def run_tables(release: Release) -> dict[str, dict[str, str]]:
    """The type of each column, of each table of the schema `internal` whose rows are a run's."""
    with release.scratch_warehouse() as path, connect(path) as connection:
        return table_columns(connection)


def written_relations(release: Release) -> list[str]:
    """The public relations that are written out for other programs. Values are kept only once."""
    return [r for r in release.public_relations() if r not in ("tensor_blobs", "tensor_values")]


def folder_of(table: str) -> str:
    """Where a table's files lie. That of the blobs serves as their public relation too."""
    return "tensor_blobs" if table == "blobs" else f"internal/{table}"
