"""What a lake holds at one moment, and how to read that while writers are at work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import duckdb

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.lake.filesystem import plain_file_errors
from tfdbg_sql.store.lake.layout import Lake
from tfdbg_sql.store.lake.packs import pack_files, whole_packs

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Listing:
    pack_files: dict[str, set[str]]
    revisions: dict[int, str]  # The committed one of each run.

    @property
    def packs(self) -> list[str]:
        """The whole ones, whether or not they count."""
        return whole_packs(self.pack_files)


def read_listed(lake: Lake, read: Callable[[Listing], Answer]) -> Answer:
    """Read what the lake holds; again, if a writer replaced some of it meanwhile."""
    listing = _list(lake)
    while True:
        try:
            with plain_file_errors():
                return read(listing)
        except (TfdbgSqlError, duckdb.Error):
            before, listing = listing, _list(lake)
            has_its_runs = before.revisions.items() <= listing.revisions.items()
            if has_its_runs and set(before.packs) <= set(listing.packs):
                raise


def _list(lake: Lake) -> Listing:
    """Packs come first, so that none is of runs that are newer than the listing."""
    return Listing(pack_files(lake), lake.committed())
