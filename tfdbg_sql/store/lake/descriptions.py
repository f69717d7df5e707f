"""What each run's file in `internal/runs` says of the run's other files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store import schema
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.lake.filesystem import register
from tfdbg_sql.store.lake.layout import (
    BEGUN,
    Lake,
    folder_of,
    has_checksums,
    revision_file,
    text_file,
)
from tfdbg_sql.store.lake.packs import DESCRIPTIONS, Pack, pack_file
from tfdbg_sql.store.lake.scans import name_list, pack_scan, run_scan

# An older release may have written only the first.
_LISTS = ("lake_tables", "lake_large_tables", "lake_relations", "lake_texts")


@dataclass(frozen=True)
class StoredRun:
    """One revision of a run."""

    root: str
    run_id: int
    revision: str
    name: str
    is_stale: bool  # Older rules linked it.
    layout: str  # Equal for runs whose files have the same columns.
    tables: frozenset[str]  # Those that have rows, and so a file.
    large_tables: frozenset[str]  # Those of them that no pack takes.
    relations: frozenset[str]  # The public ones that were written; unknown without checksums.
    text_ids: frozenset[int]  # Of its source text; unknown without checksums.

    @cached_property
    def file_in_folder(self) -> str:
        return revision_file(self.run_id, self.revision)

    def file(self, table: str) -> str:
        """The name of the run's file of a table, relative to the root."""
        return f"{folder_of(table)}/{self.file_in_folder}"

    def text_files(self, text_ids: Iterable[int]) -> dict[int, str]:
        """The names of the files that hold these texts for the run, relative to the lake."""
        checksums = has_checksums(self.revision)
        return {text_id: text_file(text_id, checksums=checksums) for text_id in text_ids}

    def files(self) -> set[str]:
        """The names of all files that the run is known to have."""
        folders = {*map(folder_of, (*self.tables, "blobs")), *self.relations}
        own = {f"{folder}/{self.file_in_folder}" for folder in folders}
        return own.union(self.text_files(self.text_ids).values())


def stored_runs(
    connection: Connection,
    lake: Lake,
    revisions: Mapping[int, str],
    packs: Sequence[Pack] = (),
    root: str | None = None,
) -> list[StoredRun]:
    """Describe these revisions of runs, oldest run first: the lake's, or copies under `root`."""
    register(connection, lake.root)
    root, version = root or lake.root, lake.release.link_version
    packed = {run_id for pack in packs for run_id in pack.run_ids}
    parts = []
    if packs:
        parts.append(f"FROM {pack_scan(root, [pack_file(DESCRIPTIONS, p.name) for p in packs])}")
    if loose := {id_: revision for id_, revision in revisions.items() if id_ not in packed}:
        parts.append(description_rows(root, loose))
    if not parts:
        return []
    rows = connection.execute(
        f"SELECT * EXCLUDE (started_at) FROM ({' UNION ALL '.join(parts)}) "
        "ORDER BY started_at, run_id"
    ).fetchall()
    known = schema.revisions()
    if any(links > version or found not in known for _, links, found, *_ in rows):
        raise TfdbgSqlError(
            f"the lake at {root} holds runs that a newer release wrote; upgrade tfdbg-sql"
        )
    # Most runs have the same lists, which are therefore taken apart only once.
    words = cache(lambda text: frozenset(text.split()))
    numbers = cache(lambda text: frozenset(map(int, text.split())))
    return [
        StoredRun(
            root,
            run_id,
            revisions[run_id],
            name,
            links < version,
            layout,
            words(tables),
            words(large_tables),
            words(relations),
            numbers(texts),
        )
        for run_id, links, _, name, layout, tables, large_tables, relations, texts in rows
    ]


def description_rows(root: str, revisions: Mapping[int, str]) -> str:
    """A query of these runs' own files, with each list as one text."""
    names = name_list([revision_file(*run) for run in revisions.items()])
    lists = (f"coalesce(array_to_string({name}, ' '), '') AS {name}" for name in _LISTS)
    return f"""
        SELECT started_at, run_id, link_version, lake_schema, name, lake_layout, {", ".join(lists)}
        FROM (FROM {run_scan(root, BEGUN, names, mixed=True)} UNION ALL BY NAME
              SELECT {", ".join(f"NULL AS {name}" for name in _LISTS)} WHERE false)
        """
