"""Writes one run of a warehouse into a lake, so that it appears whole or not at all."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store import schema
from tfdbg_sql.store.cache import digest
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.lake import layout
from tfdbg_sql.store.lake.blobs import write_blobs
from tfdbg_sql.store.lake.checksums import put_with_checksums
from tfdbg_sql.store.memory import scanning_values
from tfdbg_sql.store.release import Release
from tfdbg_sql.store.sql_text import identifier, literal, quote

MEMORY_BYTES = 640_000_000
_LARGE_BYTES = 256 << 10  # A larger file costs more to read than to open, so no pack takes it.


@dataclass(frozen=True)
class Label:
    """What a run goes by in the lake."""

    run_id: int
    name: str
    tags: Mapping[str, str]


_ORDER = {layout.BEGUN: -1, layout.COMMITTED: 1}  # In which a run's files are written.


class Writer:
    def __init__(self, lake: layout.Lake, scratch: Path | None = None) -> None:
        self._lake = lake
        self._scratch = scratch

    def write(self, connection: Connection, run_id: int, label: Label) -> None:
        """Write the warehouse's run `run_id` as a new revision, and remove the earlier ones."""
        lake = self._lake
        with (
            tempfile.TemporaryDirectory(prefix="tfdbg-sql-", dir=self._scratch) as scratch,
            scanning_values(connection, MEMORY_BYTES),
        ):
            self._put_texts(connection, run_id, Path(scratch))
            files = dict(_write_relations(connection, lake.release, run_id, label, Path(scratch)))
            files |= write_tables(connection, lake.release, run_id, label, Path(scratch), files)
            revision = lake.next_revision(label.run_id)
            try:
                for folder in sorted(files, key=lambda name: _ORDER.get(name, 0)):
                    name = layout.run_file(folder, label.run_id, revision)
                    put_with_checksums(lake.storage, files[folder], name)
            except TfdbgSqlError:
                self._discard_unfinished(label.run_id, revision)
                # A rival that began later and ended sooner may have cleared our files away.
                if lake.committed(label.run_id).get(label.run_id, "") <= revision:
                    raise
            except KeyboardInterrupt:
                self._discard_unfinished(label.run_id, revision)
                raise
        lake.mark_present(label.run_id)
        lake.sweep(label.run_id)

    def _discard_unfinished(self, run_id: int, revision: str) -> None:
        """Remove an unfinished revision. What cannot go now goes when the run is next written."""
        with suppress(TfdbgSqlError):
            # Once committed it must stay: a rival may already have removed the one before.
            if self._lake.storage.read(layout.run_file(layout.COMMITTED, run_id, revision)) is None:
                self._lake.discard(run_id, range_=(revision, revision + "~"))

    @cached_property
    def _stored_texts(self) -> set[int]:
        return self._lake.text_ids()

    def _put_texts(self, connection: Connection, run_id: int, scratch: Path) -> None:
        for text_id in _text_ids(connection, run_id) - self._stored_texts:
            rows = f"SELECT lines FROM internal.source_texts WHERE text_id = {text_id}"
            _copy(connection, rows, scratch / "text.parquet")
            name = layout.text_file(text_id)
            put_with_checksums(self._lake.storage, scratch / "text.parquet", name)
            self._stored_texts.add(text_id)


def write_tables(
    connection: Connection,
    release: Release,
    run_id: int,
    label: Label,
    into: Path,
    relations: Iterable[str] = (),
) -> dict[str, Path]:
    """The run's internal tables as local files, by their folder in a lake."""
    tables = layout.run_tables(release)
    probes = " UNION ALL ".join(
        f"(SELECT '{table}' FROM internal.{table} WHERE run_id = {run_id} LIMIT 1)"
        for table in tables
    )
    filled = sorted(table for (table,) in connection.execute(probes).fetchall())
    description = {
        "lake_schema": quote(schema.revisions()[-1]),
        "lake_layout": quote(digest(tables)),
        "lake_tables": literal(filled),
        "lake_relations": f"{literal(sorted(relations))}::VARCHAR[]",
        "lake_texts": f"{literal(sorted(_text_ids(connection, run_id)))}::BIGINT[]",
    }
    files, large = {}, list[str]()
    for table in [*sorted({*filled, "blobs"} - {"runs"}), "runs"]:
        columns = _columns(list(tables[table]), table, label)
        if table == "runs":
            description["lake_large_tables"] = f"{literal(large)}::VARCHAR[]"
            columns += "".join(f", {sql} AS {name}" for name, sql in description.items())
        files[layout.folder_of(table)] = file = into / f"internal.{table}.parquet"
        rows = f"SELECT {columns} FROM internal.{table} WHERE run_id = {run_id}"
        (write_blobs if table == "blobs" else _copy)(connection, rows, file)
        if file.stat().st_size > _LARGE_BYTES:
            large.append(table)
    return files


def _text_ids(connection: Connection, run_id: int) -> set[int]:
    used = connection.execute(f"SELECT text_id FROM internal.source_files WHERE run_id = {run_id}")
    return {text_id for (text_id,) in used.fetchall()} - {None}


def _write_relations(
    connection: Connection, release: Release, run_id: int, label: Label, into: Path
) -> Iterator[tuple[str, Path]]:
    """Write the public relations. An empty one gets a file too, which tells its columns."""
    for relation in layout.written_relations(release):
        names = connection.sql(f"FROM main.{relation}").columns
        if "run_id" in names:
            columns = _columns(names, relation, label)
            rows = f"SELECT {columns} FROM main.{relation} WHERE run_id = {run_id}"
            _copy(connection, rows, into / f"{relation}.parquet")
            yield relation, into / f"{relation}.parquet"


def _columns(names: list[str], relation: str, label: Label) -> str:
    """The SELECT list: without `run_id`, which the folder's name holds, and with the label."""
    values = {"run": literal(label.name)}
    if relation == "runs":
        keys = sorted(label.tags)
        texts = [label.tags[key] for key in keys]
        tags = f"map({literal(keys)}::VARCHAR[], {literal(texts)}::VARCHAR[])"
        values = {"name": literal(label.name), "tags": tags}
    return ", ".join(
        f"{values.get(name, identifier(name))} AS {identifier(name)}"
        for name in names
        if name != "run_id"
    )


def _copy(connection: Connection, rows: str, file: Path) -> None:
    connection.execute(f"COPY ({rows}) TO {quote(str(file))} (FORMAT parquet, COMPRESSION zstd)")
