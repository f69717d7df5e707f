"""Where a lake keeps what, and how writers that know nothing of each other agree on it.

    tfdbg-lake.json                                  the format version
    RELATION/run_id=N/REVISION.parquet               the public relations
    internal/TABLE/run_id=N/REVISION.parquet         the tables that tfdbg-sql itself reads
    internal/source_texts/text_id=N/lines.parquet    source text, once for all runs
    internal/packs/TABLE/PACK.parquet                copies of many runs' rows; see `packs.py`
    _claims/                                         who owns which id and name; which runs exist

No file ever changes. Each attempt to write a run is a new revision. Its first file is the one in
`internal/runs`, and its last the one in `runs`, which commits it. The highest committed one counts.

A file's name tells whether it has checksums, since damaged content could not. The first release
wrote none: its revisions begin with 0, and its texts are named `text.parquet`.
"""

import hashlib
import itertools
import json
import os
import re
import secrets
import shlex
from collections import defaultdict
from collections.abc import Container
from functools import cache
from pathlib import Path

from tfdbg_sql.dump.locations import normal
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import connect
from tfdbg_sql.store.lake import CLAIMS, MARKER
from tfdbg_sql.store.lake.storage import storage_at
from tfdbg_sql.store.release import Release
from tfdbg_sql.store.runs import first_free_name, table_columns

FORMAT = 1
BEGUN = "internal/runs"
COMMITTED = "runs"
TEXTS = "internal/source_texts"
PACKS = "internal/packs"
RELINKED = "relinked"  # The folder in the cache for copies of runs that older rules linked.

_MARKER_TEXT = json.dumps({"format": FORMAT})
_RUN_FILE = re.compile(r"/run_id=(\d+)/\.?(\d{8}-[0-9a-f]{8})\.parquet(\.\w+)?$")
_TEXT_FILE = re.compile(r"/text_id=(-?\d+)/\w+\.parquet$")
_RUN_FOLDER = re.compile(r"run_id=\d+")
_PRESENT = f"{CLAIMS}/runs"  # Without it, a run whose last file was lost would look unfinished.
_CHECKSUMMED_REVISIONS = 10_000_000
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
    return f"{folder}/{revision_file(run_id, revision)}"


def revision_file(run_id: int, revision: str) -> str:
    return f"run_id={run_id}/{revision}.parquet"


def text_file(text_id: int, *, checksums: bool = True) -> str:
    return f"{TEXTS}/text_id={text_id}/{'lines' if checksums else 'text'}.parquet"


def has_checksums(name: str) -> bool:
    return not name.rpartition("/")[2].startswith(("0", "text."))


def damaged(root: str, name: str) -> TfdbgSqlError:
    return TfdbgSqlError(f"{root}/{name} is damaged; {_remedy(root, name)}")


def missing(root: str, name: str) -> TfdbgSqlError:
    if name.startswith(PACKS):
        return TfdbgSqlError(f"{root}/{name} is missing, as after a run was replaced; try again")
    race = "if its run was just replaced, try again; otherwise " if _RUN_FOLDER.search(name) else ""
    return TfdbgSqlError(f"{root}/{name} is missing; {race}{_remedy(root, name)}")


def _remedy(root: str, name: str) -> str:
    if root.rpartition(os.sep)[0].endswith(os.sep + RELINKED):
        return f"delete {Path(root).parents[1]}, which is only a cache"
    if run := _RUN_FOLDER.search(name):
        return (
            f"restore it from a copy of the lake, or `tfdbg-sql lake rm {run[0]} --db "
            f"{shlex.quote(root)}` and write that run again"
        )
    if name.startswith(PACKS):
        return "delete it, since it is only a copy, which the next `export` to the lake makes anew"
    if name == MARKER:
        return f"write {_MARKER_TEXT} into it"
    return "restore it from a copy of the lake, or write the runs into a new lake"


class Lake:
    """A lake's files, and the claims and revisions that keep its writers apart."""

    def __init__(self, location: str | Path, release: Release, *, create: bool = False) -> None:
        self.release = release
        self.root = normal(location)
        self.storage = storage_at(self.root)
        marker = self.storage.read(MARKER)
        if marker is None and any(self.storage.files(CLAIMS)):
            marker = self.storage.read(MARKER)  # A rival may have made the lake meanwhile.
            if marker is None:
                raise missing(self.root, MARKER)
        if marker is None and create:
            marker = self._create_marker()
        if marker is None:
            raise TfdbgSqlError(
                f"there is no lake at {self.root}; `tfdbg-sql export` or `lake ingest` makes one"
            )
        self._check_format(marker)

    def committed(self, *run_ids: int) -> dict[int, str]:
        """The revision that counts, of these runs or of all."""
        expected = set() if run_ids else self._marked()
        folders = [f"{COMMITTED}/run_id={run_id}" for run_id in run_ids] or [COMMITTED]
        found = (run for folder in folders for run in self._revisions(folder).items())
        committed = {run_id: max(revisions) for run_id, revisions in found}
        for run_id in expected - committed.keys():
            committed |= self.committed(run_id)  # The listing may have met a writer at work.
            if run_id not in committed and self._is_marked(run_id):
                revision = max(self._begun(run_id), default="*")
                raise missing(self.root, run_file(COMMITTED, run_id, revision))
        return committed

    def mark_present(self, run_id: int) -> None:
        """Note that a run has been committed, and must be found from now on."""
        self.storage.create(f"{_PRESENT}/{run_id}", b"")
        if not self.committed(run_id):  # A rival has removed it meanwhile.
            self.storage.remove(f"{_PRESENT}/{run_id}")

    def mark_all_present(self) -> None:
        """Mark the runs whose writer died just after the commit. The first release marked none."""
        marked = self._marked()
        for run_id, revisions in self._revisions(COMMITTED).items():
            if run_id not in marked and has_checksums(max(revisions)):
                self.mark_present(run_id)

    def holds(self, run_id: int) -> bool:
        """Whether the run is in the lake, ought to be, or has left files there."""
        return self._is_marked(run_id) or bool(self.committed(run_id) or self._begun(run_id))

    def unfinished_run(self, name: str) -> int | None:
        """The id of the run of that name, if a writer or a removal has left only a part of it."""
        owner = self.storage.read(_name_claim(name)) or b""
        if owner.isdigit() and self.holds(int(owner)) and not self.committed(int(owner)):
            return int(owner)
        return None

    def text_ids(self, *, checksums: bool = True) -> set[int]:
        """The texts that are stored with checksums, or those that are stored without."""
        names = (name for name in self.storage.files(TEXTS) if has_checksums(name) == checksums)
        return {int(match[1]) for match in map(_TEXT_FILE.search, names) if match}

    def next_revision(self, run_id: int) -> str:
        """A revision higher than that of every earlier attempt, without trusting any clock."""
        last = int(max(self._begun(run_id), default="0")[:8])
        return f"{max(last, _CHECKSUMMED_REVISIONS) + 1}-{secrets.token_hex(4)}"

    def claim_id(self, key: str, taken: Container[int]) -> int:
        """The id of the run that `key` identifies: the same for every writer, and no other's."""
        start = int(_digest(key), 16)
        ids = ((start + step) % _MOST_IDS + 1 for step in itertools.count())
        return next(n for n in ids if n not in taken and self._claim(f"{CLAIMS}/ids/{n}", key))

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

    def remove_run(self, run_id: int, name: str | None) -> None:
        """Remove a run. Source text stays, since a run that is being written may count on it."""
        self.storage.remove(f"{_PRESENT}/{run_id}")
        self.discard(run_id, range_=("", "~"))
        self.storage.remove(f"{_PRESENT}/{run_id}")  # A writer may have marked it meanwhile.
        if name is not None:  # Otherwise the name waits for the run to be written again.
            self.storage.remove(_name_claim(name))

    def _marked(self) -> set[int]:
        names = (name.rpartition("/")[2] for name in self.storage.files(_PRESENT))
        return {int(name) for name in names if name.isdecimal()}

    def _is_marked(self, run_id: int) -> bool:
        return self.storage.size(f"{_PRESENT}/{run_id}") is not None

    def _begun(self, run_id: int) -> set[str]:
        return self._revisions(f"{BEGUN}/run_id={run_id}")[run_id]

    def _revisions(self, folder: str) -> dict[int, set[str]]:
        """A draft commits nothing, but with that of its first file a revision has begun."""
        found = defaultdict(set)
        for match in map(_RUN_FILE.search, self.storage.files(folder)):
            if match and (not match[3] or folder.startswith(BEGUN)):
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
            self.storage.create(MARKER, f"{_MARKER_TEXT}\n".encode())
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
            raise damaged(self.root, MARKER) from None
        if found > FORMAT:
            raise TfdbgSqlError(
                f"{self.root}/{MARKER} gives the lake format {found}, of a newer release (this "
                f"one reads up to {FORMAT}); upgrade tfdbg-sql"
            )


def _name_claim(name: str) -> str:
    return f"{CLAIMS}/names/{_digest(name)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]
