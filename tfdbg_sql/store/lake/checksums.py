"""Puts checksums into a Parquet file, and reads only bytes that match them.

Parquet's own would not do: DuckDB neither writes nor checks them, and they leave out the footer.
Ours lie where a signed footer has its signature, which other readers skip:

    pages and footer | a checksum for each block of those | the footer's length | PAR1

Each also covers the file's name in the lake, its size and its last bytes, so that a whole file in
the wrong place fails too. To go by blocks lets a reader fetch one tensor out of gigabytes.
"""

import os
from pathlib import Path
from typing import BinaryIO

import xxhash

from tfdbg_sql.dump.ranges import open_ranges
from tfdbg_sql.store.lake.layout import damaged, has_checksums, missing
from tfdbg_sql.store.lake.storage import Storage

_BLOCK = 256 << 10
_SUM = 8
_TAIL = 8  # The footer's length, and the magic bytes.
_MAGIC = b"PAR1"
_BYTES_AT_ONCE = 32 * _BLOCK


def put_with_checksums(storage: Storage, source: Path, name: str) -> None:
    """Store a local Parquet file, which may be changed or gone afterwards."""
    if has_checksums(name):
        _add_checksums(source, name)
    storage.put(source, name)


def _add_checksums(source: Path, name: str) -> None:
    with source.open("r+b") as file:
        body = file.seek(-_TAIL, os.SEEK_END)
        starts = range(0, body, _BLOCK)
        added = _SUM * len(starts)
        tail = (int.from_bytes(file.read(4), "little") + added).to_bytes(4, "little") + _MAGIC
        file.seek(0)
        sums = [_checksum(file.read(min(_BLOCK, body - at)), name, body, tail, at) for at in starts]
        file.seek(body)
        file.write(b"".join(sums) + tail)


def _checksum(block: bytes, name: str, body: int, tail: bytes, start: int) -> bytes:
    place = f"{name} {body} {tail.hex()} {start}"
    return xxhash.xxh3_64_digest(block, seed=xxhash.xxh3_64_intdigest(place.encode()))


class CheckedFile:
    """A Parquet file of a lake. A read gives the bytes that were written, or names the file."""

    def __init__(self, storage: Storage, name: str) -> None:
        self._storage, self._name = storage, name
        if (size := storage.size(name)) is None:
            raise missing(storage.root, name)
        self.size = size
        blocks = len(range(0, size - _TAIL, _BLOCK + _SUM))
        self._body = size - _TAIL - (_SUM * blocks if has_checksums(name) else 0)
        # Every reader begins with the end, which for most files is all there is.
        self._end_at = max(blocks - 1, 0) * _BLOCK
        self._end = self._fetch(self._end_at, size)
        if self._body <= self._end_at or not self._end.endswith(_MAGIC):
            raise damaged(storage.root, name)
        self._check(self._end[: self._body - self._end_at], self._end_at)

    def open(self) -> BinaryIO:
        return open_ranges(self._read, self.size)

    def verify(self) -> None:
        """Check all of the file."""
        for start in range(0, self._end_at, _BYTES_AT_ONCE):
            self._read(start, start + _BYTES_AT_ONCE)

    def _read(self, start: int, end: int) -> bytes:
        first = min(start - start % _BLOCK, self._end_at)
        last = min(end + -end % _BLOCK, self._end_at)
        blocks = self._check(self._fetch(first, last), first) if first < last else b""
        if end > last:
            blocks += self._end
        return blocks[start - first : end - first]

    def _fetch(self, start: int, end: int) -> bytes:
        data = self._storage.read(self._name, start, end) if start < end else b""
        if data is None:
            raise missing(self._storage.root, self._name)
        if len(data) != end - start:
            raise damaged(self._storage.root, self._name)
        return data

    def _check(self, blocks: bytes, start: int) -> bytes:
        if has_checksums(self._name):
            tail = self._end[-_TAIL:]
            for at in range(start, start + len(blocks), _BLOCK):
                block = blocks[at - start : at - start + _BLOCK]
                stored = self._body - self._end_at + at // _BLOCK * _SUM
                found = _checksum(block, self._name, self._body, tail, at)
                if found != self._end[stored : stored + _SUM]:
                    raise damaged(self._storage.root, self._name)
        return blocks
