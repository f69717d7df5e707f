"""Lists a zip or tar archive, and unpacks the dump files in it.

They go one after another into a single scratch file that has no name. So a member's name is never
used as a path, and nothing is left behind, however the process ends.
"""

import bz2
import gzip
import lzma
import re
import tarfile
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, BinaryIO, NamedTuple, cast

import pyarrow as pa

from tfdbg_sql.dump.listing import Folder, Listing, is_dump_name
from tfdbg_sql.dump.ranges import open_ranges
from tfdbg_sql.errors import TfdbgSqlError

# An archive may expand to FREE_BYTES, or to MAX_EXPANSION times its size, whichever is more.
FREE_BYTES = 256 << 20
MAX_EXPANSION = 500
MAX_MEMBERS = 200_000
MAX_HEADER_BYTES = 1 << 20

SUFFIX = re.compile(r"\.(zip|tar(\.(gz|bz2|xz|zst))?|tgz|tbz2?|txz)(?=$|[/\\])", re.IGNORECASE)
_COPY_BYTES = 1 << 14  # A read that meets damage gives nothing, so little is read at once.
_DECOMPRESSORS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
# zipfile has RuntimeError for a password or an unknown method, and ValueError for a bad offset.
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, ValueError),
)


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None] | None  # None for a folder, link or device.


class _Scratch:
    """Lives as long as any dump file that lies in it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes) -> None:
        try:
            while data:
                written = self._file.write(data)
                self.size, data = self.size + written, data[written:]
        except OSError as error:
            raise no_scratch_room(error) from error

    def read(self, base: int, start: int, end: int) -> bytes:
        with self._lock:
            self._file.seek(base + start)
            return self._file.read(end - start)


def no_scratch_room(error: OSError) -> TfdbgSqlError:
    return TfdbgSqlError(
        f"cannot unpack an archive in {tempfile.gettempdir()}: {error.strerror}; "
        "set TMPDIR to a folder with more room"
    )


def list_archive(file: BinaryIO, path: str, modified: float, within: Folder = ()) -> Listing:
    """Of a damaged archive, what can be read is listed, and the damage is a failure."""
    stem = SUFFIX.sub("", re.split(r"[/\\]", path)[-1])
    listing = Listing("/".join([path, *within]), within[-1] if within else stem)
    allowed = max(FREE_BYTES, MAX_EXPANSION * file.seek(0, 2))
    scratch = _Scratch()
    try:
        for count, member in enumerate(_members(file), 1):
            allowed -= member.size
            if allowed < 0:
                raise _past_limit(path, f"expands to over {MAX_EXPANSION} times its size")
            if count > MAX_MEMBERS:
                raise _past_limit(path, f"has over {MAX_MEMBERS:,} members")
            parts = parts_of(member.name)
            if member.open and len(parts) > len(within) and parts[: len(within)] == within:
                listing.names.append(parts[-1])
                if is_dump_name(parts[-1]):
                    _unpack(member, scratch, listing, parts[len(within) :], modified)
    except _DAMAGE as error:
        _note_damage(listing, error)
    return listing


def parts_of(name: str) -> Folder:
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))


def _unpack(
    member: _Member, scratch: _Scratch, listing: Listing, parts: Folder, modified: float
) -> None:
    start = scratch.size
    try:
        source = member.open() if member.open else None
        while source and (data := source.read(_COPY_BYTES)):
            scratch.append(data)
    except _DAMAGE as error:
        _note_damage(listing, error)
        if scratch.size == start:
            return
    size = scratch.size - start
    opener = partial(open_ranges, partial(scratch.read, start), size)
    listing.add(parts[:-1], parts[-1], size, modified, opener)


def _note_damage(listing: Listing, error: Exception) -> None:
    reason = "it needs a password" if "password" in str(error) else str(error)
    listing.failures = listing.failures or [
        f"cannot unpack all of {listing.path_of()} ({reason}); copy it again, or unpack it yourself"
    ]


def _past_limit(path: str, how: str) -> TfdbgSqlError:
    return TfdbgSqlError(f"{path} {how}, which is the limit; if you trust it, unpack it yourself")


def _members(file: BinaryIO) -> Iterator[_Member]:
    """The content tells the format, since downloads often lose or gain a compression."""
    file.seek(0)
    magic = file.read(8)
    file.seek(0)
    if magic.startswith(b"PK"):
        return _zip_members(file)
    unpack = next((f for sign, f in _DECOMPRESSORS.items() if magic.startswith(sign)), None)
    return _tar_members(unpack(file) if unpack else file)


def _zip_members(file: BinaryIO) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            is_link = info.external_attr >> 28 == 0xA
            opener = None if is_link or info.filename.endswith("/") else partial(archive.open, info)
            yield _Member(info.filename, info.file_size, opener)


def _tar_members(stream: BinaryIO) -> Iterator[_Member]:
    rationed = _Rationed(stream)
    with tarfile.open(fileobj=cast(BinaryIO, rationed), mode="r|") as archive:
        while info := archive.next():
            rationed.left = info.size + MAX_HEADER_BYTES
            opener = partial(archive.extractfile, info) if info.isfile() else None
            yield _Member(info.name, max(info.size, 0) + info.offset_data - info.offset, opener)
    # tarfile takes a damaged header for the end. Reading on also checks the compression's sum.
    if stream.read(MAX_HEADER_BYTES).strip(b"\0"):
        raise tarfile.ReadError("a member's header is damaged")


class _Rationed:
    """tarfile reads a header into memory, whatever size that declares."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self.left = MAX_HEADER_BYTES

    def read(self, size: int) -> bytes:
        self.left -= size
        if self.left < 0:
            raise tarfile.ReadError(f"a header is over the limit of {MAX_HEADER_BYTES:,} bytes")
        return self._stream.read(size)
