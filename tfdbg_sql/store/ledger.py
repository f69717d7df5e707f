"""How far each file has been read, and whether it is still the file that was read."""

import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import BinaryIO

import xxhash

from tfdbg_sql.dump.file_sets import DumpFile, Identity
from tfdbg_sql.dump.framing import begins_with_record
from tfdbg_sql.store import positions
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.rows import RunTables

_HEAD_BYTES = 24  # Enough to take in the first record's wall time.
_END_BYTES = 4096


@dataclass
class Entry:
    kind: str
    file: str
    size: int | None = None
    modified: float | None = None
    bytes_consumed: int = 0
    records_consumed: int = 0
    fingerprint: str = ""

    def describes(self, file: DumpFile) -> bool:
        return (self.file, self.size, self.modified) == (file.path, file.size, file.modified)

    @property
    def head(self) -> str:
        return self.fingerprint.partition(":")[0]


@dataclass(eq=False)
class SetLedger:
    """A file set that the warehouse knows, or is about to."""

    folder: str
    prefix: str
    identity: Identity | None
    set_id: int | None = None
    entries: dict[str, Entry] = field(default_factory=dict)

    @property
    def heads(self) -> list[str]:
        return [entry.head for entry in self.entries.values()]

    def consumed(self, kind: str) -> int:
        """The bytes that have been read of one of its files."""
        return self.entries[kind].bytes_consumed if kind in self.entries else 0


def record_count(sets: Sequence[SetLedger]) -> int:
    return sum(entry.records_consumed for known in sets for entry in known.entries.values())


def head_of(file: BinaryIO) -> str:
    """The first bytes, which tell a file from all others however far it has grown."""
    file.seek(0)
    return file.read(_HEAD_BYTES).hex()


def is_distinctive(head: str) -> bool:
    """Whether a head identifies its file. One that is cut short or zeroed could be any file's."""
    return len(head) == 2 * _HEAD_BYTES and begins_with_record(io.BytesIO(bytes.fromhex(head)))


def fingerprint(file: BinaryIO, consumed: int) -> str:
    """A digest of both ends of the consumed bytes, to see later that they are still there."""
    if not consumed:
        return ""
    digest = xxhash.xxh3_64()
    for start in (0, max(consumed - _END_BYTES, 0)):
        file.seek(start)
        digest.update(file.read(min(_END_BYTES, consumed)))
    return f"{head_of(file)[: 2 * consumed]}:{digest.hexdigest()}"


def load(connection: Connection) -> dict[int, list[SetLedger]]:
    """The file sets of each run."""
    sets: dict[tuple[int, int], SetLedger] = {}
    by_run: dict[int, list[SetLedger]] = defaultdict(list)
    for run_id, set_id, folder, prefix, tfdbg_run_id, started in connection.execute(
        "SELECT run_id, set_id, folder, prefix, tfdbg_run_id, started "
        "FROM internal.file_sets ORDER BY run_id, set_id"
    ).fetchall():
        identity = None if started is None else Identity(tfdbg_run_id, started)
        sets[run_id, set_id] = SetLedger(folder, prefix, identity, set_id)
        by_run[run_id].append(sets[run_id, set_id])
    for run_id, file_id, *fields in connection.execute(
        "SELECT run_id, file_id, kind, file, size, modified, bytes_consumed, records_consumed, "
        "fingerprint FROM internal.ledger"
    ).fetchall():
        entry = Entry(*fields)
        sets[run_id, positions.set_of(file_id)].entries[entry.kind] = entry
    return by_run


def save(run: RunTables, sets: list[SetLedger]) -> None:
    set_rows = [
        {
            "set_id": known.set_id,
            "folder": known.folder,
            "prefix": known.prefix,
            "tfdbg_run_id": known.identity and known.identity.tfdbg_run_id,
            "started": known.identity and known.identity.started,
        }
        for known in sets
    ]
    entry_rows = [
        {"file_id": positions.file_id(known.set_id or 0, kind), **asdict(entry)}
        for known in sets
        for kind, entry in known.entries.items()
    ]
    for table, rows in (("file_sets", set_rows), ("ledger", entry_rows)):
        run.delete(table)
        run.insert(table, rows)
