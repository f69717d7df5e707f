"""Where a lake keeps what, and how writers that know nothing of each other agree on it.

    tfdbg-lake.json                                  the format version
    RELATION/run_id=N/REVISION.parquet               the public relations
    internal/TABLE/run_id=N/REVISION.parquet         the tables that tfdbg-sql itself reads
    internal/source_texts/text_id=N/text.parquet     source text, once for all runs
    _claims/                                         who owns which id and which name

No file ever changes. Each attempt to write a run is a new revision. Its first file is the one in
`internal/runs`, and its last the one in `runs`, which commits it. The highest committed one counts.
"""

import hashlib
import itertools
import json
import re
import secrets
from collections import defaultdict
from collections.abc import Container
from functools import cache
from pathlib import Path

from tfdbg_sql.dump.locations import normal
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import connect
from tfdbg_sql.store.lake import MARKER
from tfdbg_sql.store.lake.storage import storage_at
from tfdbg_sql.store.release import Release
from tfdbg_sql.store.runs import first_free_name, table_columns

FORMAT = 1
BEGUN = "internal/runs"
COMMITTED = "runs"
TEXTS = "internal/source_texts"

_RUN_FILE = re.compile(r"/run_id=(\d+)/\.?(\d{8}-[0-9a-f]{8})\.parquet(\.\w+)?$")
_TEXT_FILE = re.compile(r"/text_id=(-?\d+)/text\.parquet$")
_MOST_IDS = 2**31 - 1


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


def run_file(folder: str, run_id: int, revision: str) -> str:
    return f"{folder}/run_id={run_id}/{revision}.parquet"


def text_file(text_id: int) -> str:
    return f"{TEXTS}/text_id={text_id}/text.parquet"


def damaged(file: str) -> TfdbgSqlError:
    return TfdbgSqlError(f"{file} is damaged; copy the lake again from where it came")


class Lake:
    """A lake's files, and the claims and revisions that keep its writers apart."""

    def __init__(self, location: str | Path, release: Release, *, create: bool = False) -> None:
        self.release = release
        self.root = normal(location)
        self.storage = storage_at(self.root)
        marker = self.storage.read(MARKER)
        if marker is None and create:
            marker = self._create_marker()
        if marker is None:
            raise TfdbgSqlError(
                f"there is no lake at {self.root}; `tfdbg-sql export` or `lake ingest` makes one"
            )
        self._check_format(marker)

    def committed(self, *run_ids: int) -> dict[int, str]:
        """The revision that counts, of these runs or of all."""
        folders = [f"{COMMITTED}/run_id={run_id}" for run_id in run_ids] or [COMMITTED]
        found = (run for folder in folders for run in self._revisions(folder).items())
        return {run_id: max(revisions) for run_id, revisions in found}

    def text_ids(self) -> set[int]:
        matches = map(_TEXT_FILE.search, self.storage.files(TEXTS))
        return {int(match[1]) for match in matches if match}

    def next_revision(self, run_id: int) -> str:
        """A revision higher than that of every earlier attempt, without trusting any clock."""
        begun = self._revisions(f"{BEGUN}/run_id={run_id}")[run_id]
        return f"{int(max(begun, default='0')[:8]) + 1:08}-{secrets.token_hex(4)}"

    def claim_id(self, key: str, taken: Container[int]) -> int:
        """The id of the run that `key` identifies: the same for every writer, and no other's."""
        start = int(_digest(key), 16)
        ids = ((start + step) % _MOST_IDS + 1 for step in itertools.count())
        return next(n for n in ids if n not in taken and self._claim(f"_claims/ids/{n}", key))

    def claim_name(self, wanted: str, run_id: int) -> str:
        return first_free_name(wanted, lambda name: self._claim(_name_claim(name), str(run_id)))

    def sweep(self, run_id: int | None = None) -> None:
        """Remove the revisions, of one run or of all, that a committed one has overtaken."""
        part = "" if run_id is None else f"/run_id={run_id}"
        committed = self._revisions(COMMITTED + part)
        begun = self._revisions(BEGUN + part)
        for found, revisions in committed.items():
            if min(revisions | begun[found]) < max(revisions):
                self.discard(found, range_=("", max(revisions)))

    def discard(self, run_id: int, range_: tuple[str, str]) -> None:
        """Remove a run's revisions from the first given to before the second, drafts included."""
        folders = {*map(folder_of, run_tables(self.release)), *written_relations(self.release)}
        for folder in [COMMITTED, *sorted(folders - {COMMITTED, BEGUN}), BEGUN]:
            for name in self.storage.files(f"{folder}/run_id={run_id}"):
                match = _RUN_FILE.search(name)
                if match and range_[0] <= match[2] < range_[1]:
                    self.storage.remove(name)

    def remove_run(self, run_id: int, name: str) -> None:
        """Remove a run. Source text stays, since a run that is being written may count on it."""
        self.discard(run_id, range_=("", "~"))
        self.storage.remove(_name_claim(name))

    def _revisions(self, folder: str) -> dict[int, set[str]]:
        found = defaultdict(set)
        for match in map(_RUN_FILE.search, self.storage.files(folder)):
            if match and not match[3]:
                found[int(match[1])].add(match[2])
        return found

    def _claim(self, name: str, owner: str) -> bool:
        holder = self.storage.read(name)
        if holder is None:
            self.storage.create(name, owner.encode())
            holder = self.storage.read(name)
        return holder == owner.encode()

    def _create_marker(self) -> bytes | None:
        if all(name.startswith(".") for name in self.storage.files("")):
            self.storage.create(MARKER, json.dumps({"format": FORMAT}).encode() + b"\n")
        marker = self.storage.read(MARKER)  # A rival may have made it meanwhile.
        if marker is None:
            raise TfdbgSqlError(
                f"{self.root} holds other files and is no lake; name a new or empty folder"
            )
        return marker

    def _check_format(self, marker: bytes) -> None:
        try:
            found = int(json.loads(marker)["format"])
        except (ValueError, TypeError, LookupError):
            raise damaged(f"{self.root}/{MARKER}") from None
        if found > FORMAT:
            raise TfdbgSqlError(
                f"the lake at {self.root} has format {found}, from a newer release (this one "
                f"reads up to {FORMAT}); upgrade tfdbg-sql"
            )


def _name_claim(name: str) -> str:
    return f"_claims/names/{_digest(name)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
