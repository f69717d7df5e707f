"""What a store needs from the layers above it, to hold what this release would have written."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tfdbg_sql.bundled import bundled
from tfdbg_sql.store import schema
from tfdbg_sql.store.cache import cached_file, digest
from tfdbg_sql.store.connection import Connection, connect


@dataclass(frozen=True)
class Release:
    """How all that is derived from the tables is made. `api/upkeep.py` supplies and explains it.

    Worker processes get it by pickle, so each function must be a module's own.
    """

    link_version: int
    fingerprint: Callable[[], str]  # Changes whenever `bring_up_to_date` has new work.
    public_relations: Callable[[], list[str]]
    is_up_to_date: Callable[[Connection, Path], bool]
    bring_up_to_date: Callable[[Connection, Path], None]
    relink: Callable[[Connection, int], None]
    after_link: Callable[[Connection, int], None]

    def key(self) -> str:
        """Text that is equal only for releases that write the same."""
        return digest(schema.fingerprint(), self.link_version, self.fingerprint())

    def blank_file(self) -> Path:
        """An empty warehouse. Making it takes two seconds; copying it, a millisecond.

        A wheel brings it along. A checkout, or a package that was edited, keeps it in the cache.
        """
        if (packaged := self.packaged_blank()).is_file():
            return packaged
        return cached_file(f"blank-{self.key()}", "blank", self.make_blank)

    def packaged_blank(self) -> Path:
        return bundled("blank") / f"{self.key()}.duckdb"

    def make_blank(self, path: Path) -> None:
        schema.create(path)
        with connect(path, write=True) as connection:
            self.bring_up_to_date(connection, path)

    @contextmanager
    def scratch_warehouse(self, parent: Path | None = None) -> Iterator[Path]:
        """An empty warehouse, alone in a folder that goes when the block ends."""
        with tempfile.TemporaryDirectory(prefix="tfdbg-sql-", dir=parent) as scratch:
            yield shutil.copyfile(self.blank_file(), Path(scratch, "scratch.duckdb"))
