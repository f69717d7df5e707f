"""Opens a lake as a read-only warehouse.

The catalog is a small DuckDB file in the user's cache: the query library, over views of the files
that were committed when it was made. So any DuckDB client can use it, and opening it again is free.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import duckdb

from tfdbg_sql.access import blank
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.lake.layout import BEGUN, Lake, run_file
from tfdbg_sql.lake.reading import (
    StoredRun,
    mount,
    replace_table,
    stored_runs,
    table_rows,
    text_rows,
)
from tfdbg_sql.lake.storage import Disk
from tfdbg_sql.lake.tables import run_tables
from tfdbg_sql.model import LINK_VERSION
from tfdbg_sql.query.text import literal
from tfdbg_sql.store.connection import Connection, connect, transaction
from tfdbg_sql.store.runs import tags_of

Answer = TypeVar("Answer")
Notify = Callable[[str], None] | None

_SIGNS_OF_ABSENCE = ("No files found", "No such file", "NotFound")
_QUOTED_FILE = re.compile(r"'(.*_id=.*\.parquet)'")
_CATALOGS_KEPT = 4  # Another process may be about to open one that is no longer the latest.


@contextmanager
def open_lake(location: str, *, write: bool = False, notify: Notify = None) -> Iterator[Connection]:
    lake = Lake(location)
    if write:
        raise TfdbgSqlError(
            f"{lake.root} is a lake, which only `export`, `lake ingest` and `lake rm` change; "
            f"`tfdbg-sql ingest {lake.root} --db FILE` copies its runs into a warehouse"
        )
    with bad_files_in_words(lake):
        catalog = catalog_file(lake, notify)
        with connect(catalog) as connection:
            lake.storage.serve(connection)
            # A caller may shut off the file system, and the lake must stay within reach.
            folders = [f"{lake.root}/", f"{catalog.parent / 'relinked'}/"]
            connection.execute(f"SET allowed_directories = {literal(folders)}")
            yield connection


@contextmanager
def bad_files_in_words(lake: Lake) -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        reason = str(error).partition("\n")[0]
        if "magic bytes" in reason and (file := _QUOTED_FILE.search(reason)):  # It was cut short.
            raise lake.damaged(file[1].removeprefix(f"{lake.root}/")) from error
        if not ("_id=" in reason and any(sign in reason for sign in _SIGNS_OF_ABSENCE)):
            raise
        raise TfdbgSqlError(
            f"a file of the lake at {lake.root} has gone: if a run was just replaced, try again; "
            f"otherwise the lake is an incomplete copy ({reason})"
        ) from error


def catalog_file(lake: Lake, notify: Notify = None) -> Path:
    return _steadily(lake, lambda revisions: _catalog_of(lake, revisions, notify))


@contextmanager
def survey(lake: Lake) -> Iterator[tuple[Connection, dict[int, StoredRun]]]:
    """The lake's runs, and a warehouse with only what tells which dumps they came from."""
    with blank.scratch_warehouse() as path, connect(path, write=True) as connection:
        lake.storage.serve(connection)

        def fill(revisions: dict[int, str]) -> list[StoredRun]:
            with transaction(connection):
                runs = stored_runs(connection, lake.root, revisions)
                mount(connection, runs, tables=())
                for table in ("file_sets", "ledger", "problems", "problem_links"):
                    rows = table_rows(connection, table, runs)
                    connection.execute(f"INSERT INTO internal.{table} {rows}")
            return runs

        yield connection, {run.run_id: run for run in _steadily(lake, fill)}


def _steadily(lake: Lake, read: Callable[[dict[int, str]], Answer]) -> Answer:
    """Read the committed revisions; again, if a writer replaced one meanwhile."""
    revisions = lake.committed()
    while True:
        try:
            with bad_files_in_words(lake):
                return read(revisions)
        except (TfdbgSqlError, duckdb.Error):
            before, revisions = revisions, lake.committed()
            if before.items() <= revisions.items():
                raise


def _catalog_of(lake: Lake, revisions: dict[int, str], notify: Notify) -> Path:
    folder = blank.cache_folder() / f"lake-{_digest(lake.root)}"
    state = _digest(blank.release(), LINK_VERSION, sorted(revisions.items()))
    path = folder / f"{state}.duckdb"
    with suppress(OSError):
        os.utime(folder)  # Entries that are in use are kept.
    if not path.exists():
        with blank.drafting(path) as draft:
            shutil.copyfile(blank.blank_file(), draft)
            with connect(draft, write=True) as connection:
                _build(connection, lake, revisions, folder / "relinked", notify)
        with suppress(OSError):
            for old in sorted(folder.glob("*.duckdb"), key=os.path.getmtime)[:-_CATALOGS_KEPT]:
                old.unlink()
        blank.forget_old_entries()
    return path


def _build(
    connection: Connection, lake: Lake, revisions: dict[int, str], relinked: Path, notify: Notify
) -> None:
    lake.storage.serve(connection)
    runs = stored_runs(connection, lake.root, revisions)
    stale = [run for run in runs if run.is_stale]
    if stale and notify:
        notify(
            f"Older rules linked {len(stale):,} of the lake's runs, which are linked anew in "
            f"{relinked}; `tfdbg-sql export LAKE --db LAKE` brings the lake itself up to date"
        )
    runs = [_relinked(connection, lake, run, relinked) if run.is_stale else run for run in runs]
    with transaction(connection):
        mount(connection, runs, run_tables())
        replace_table(connection, "source_texts", text_rows(lake, lake.text_ids()))


def _relinked(connection: Connection, lake: Lake, run: StoredRun, cache: Path) -> StoredRun:
    """A copy of the run with today's links. The lake may be read-only, or others' too."""
    root = cache / str(LINK_VERSION)
    if not (root / run.file("runs")).exists():
        from tfdbg_sql.lake.loading import load_into
        from tfdbg_sql.lake.writing import Label, write_tables

        with blank.scratch_warehouse(cache.parent) as path:
            load_into(path, lake, {run.run_id: run.revision})
            with connect(path) as scratch:
                label = Label(run.run_id, run.name, tags_of(scratch, run.run_id))
                files = write_tables(scratch, run.run_id, label, path.parent)
            for folder in sorted(files, key=lambda name: name == BEGUN):
                Disk(str(root)).put(files[folder], run_file(folder, run.run_id, run.revision))
    [copy] = stored_runs(connection, str(root), {run.run_id: run.revision})
    return copy


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
