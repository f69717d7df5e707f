"""The store that is a lake, opened as a read-only warehouse.

The catalog is a small DuckDB file in the user's cache: the query library, over views of the files
that were committed when it was made. So opening it again is free.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from tfdbg_sql.dump.locations import is_url, normal
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.base import Store
from tfdbg_sql.store.cache import cached_file, digest, entry_folder
from tfdbg_sql.store.connection import Connection, connect, transaction
from tfdbg_sql.store.lake import reading
from tfdbg_sql.store.lake.checksums import put_with_checksums
from tfdbg_sql.store.lake.descriptions import StoredRun, stored_runs
from tfdbg_sql.store.lake.filesystem import PROTOCOL, checked_url, plain_file_errors, register
from tfdbg_sql.store.lake.layout import BEGUN, RELINKED, Lake, run_file
from tfdbg_sql.store.lake.listing import Listing, read_listed
from tfdbg_sql.store.lake.packs import current_packs
from tfdbg_sql.store.lake.scans import UNCHECKED
from tfdbg_sql.store.lake.storage import Disk
from tfdbg_sql.store.lake.verifying import verify
from tfdbg_sql.store.memory import scanning_values
from tfdbg_sql.store.runs import run_row
from tfdbg_sql.store.sql_text import literal

_CATALOGS_KEPT = 4  # Another process may be about to open one that is no longer the latest.


class LakeStore(Store):
    @contextmanager
    def open(
        self, *, write: bool = False, create: bool = False, row_group_size: int | None = None
    ) -> Iterator[Connection]:
        lake = Lake(self.path, self.release)
        if write:
            raise TfdbgSqlError(
                f"{lake.root} is a lake, which only `export`, `lake ingest` and `lake rm` change; "
                f"`tfdbg-sql ingest {lake.root} --db FILE` copies its runs into a warehouse"
            )
        with self.plain_errors():
            catalog = read_listed(lake, partial(self._catalog, lake))
            with connect(catalog) as connection:
                register(connection, lake.root)
                # A caller may shut off the file system, and the lake must stay within reach.
                folders = [f"{lake.root}/", *map(checked_url, (lake.root, str(_copies(lake))))]
                connection.execute(f"SET allowed_directories = {literal(folders)}")
                yield connection

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        with super().plain_errors(), plain_file_errors():
            yield

    def sql_for_shell(self, *, write: bool) -> str:
        if is_url(normal(self.path)):
            raise TfdbgSqlError(
                "the shell cannot read a lake at a URL; use `tfdbg-sql sql`, or a copy"
            )
        attach = super().sql_for_shell(write=write)
        verify(Lake(self.path, self.release), self.wait.notify)  # The shell itself cannot.
        return f"SET VARIABLE {UNCHECKED} = true; {attach}"

    def _catalog(self, lake: Lake, listing: Listing) -> Path:
        def make(draft: Path) -> None:
            shutil.copyfile(self.release.blank_file(), draft)
            with connect(draft, write=True) as connection:
                packs = current_packs(connection, lake, listing.packs, listing.revisions)
                runs = stored_runs(connection, lake, listing.revisions, packs)
                if stale := sum(run.is_stale for run in runs):
                    self.wait.notify(
                        f"Older rules linked {stale:,} of the lake's runs, which are linked anew "
                        f"in {_copies(lake)}; `tfdbg-sql export LAKE --db LAKE` brings the lake "
                        "itself up to date"
                    )
                runs = [_relinked(connection, lake, r) if r.is_stale else r for r in runs]
                with transaction(connection):
                    reading.mount(connection, lake, runs, packs)
                self.release.bring_up_to_date(connection, self.path)

        state = digest(
            self.release.key(), PROTOCOL, listing.packs, sorted(listing.revisions.items())
        )
        return cached_file(_entry(lake), state, make, keep=_CATALOGS_KEPT)


@contextmanager
def open_ledger(lake: Lake) -> Iterator[tuple[Connection, dict[int, StoredRun]]]:
    """The lake's runs, and a warehouse with only what tells which dumps they came from."""
    with lake.release.scratch_warehouse() as path, connect(path, write=True) as connection:

        def fill(listing: Listing) -> list[StoredRun]:
            with transaction(connection):
                packs = current_packs(connection, lake, listing.packs, listing.revisions)
                runs = stored_runs(connection, lake, listing.revisions, packs)
                reading.fill_runs(connection, lake, runs, packs)
                for table in ("file_sets", "ledger", "problems", "problem_links"):
                    rows = reading.packed_rows(connection, lake, table, runs, packs)
                    connection.execute(f"INSERT INTO internal.{table} {rows}")
            return runs

        yield connection, {run.run_id: run for run in read_listed(lake, fill)}


def _entry(lake: Lake) -> str:
    return f"lake-{digest(lake.root)}"


def _copies(lake: Lake) -> Path:
    """Where the cache keeps the runs that it linked anew."""
    return entry_folder(_entry(lake)) / RELINKED / str(lake.release.link_version)


def _relinked(connection: Connection, lake: Lake, run: StoredRun) -> StoredRun:
    """A copy of the run with today's links. The lake may be read-only, or others' too."""
    root, revision = _copies(lake), {run.run_id: run.revision}
    if not (root / run.file("runs")).exists():
        from tfdbg_sql.store.lake.loading import load_into
        from tfdbg_sql.store.lake.writing import MEMORY_BYTES, Label, write_tables

        with lake.release.scratch_warehouse(entry_folder(_entry(lake))) as path:
            load_into(path, lake, revision)
            with connect(path) as scratch, scanning_values(scratch, MEMORY_BYTES):
                label = Label(run.run_id, run.name, run_row(scratch, run.run_id).tags)
                files = write_tables(scratch, lake.release, run.run_id, label, path.parent)
            for folder in sorted(files, key=lambda name: name == BEGUN):
                name = run_file(folder, run.run_id, run.revision)
                put_with_checksums(Disk(str(root)), files[folder], name)
    [copy] = stored_runs(connection, lake, revision, root=str(root))
    return copy
