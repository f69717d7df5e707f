"""Cuts a file into records, a chunk of many at a time, and steps over damage."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np

from tfdbg_sql.dump import checksums
from tfdbg_sql.dump.arrays import Bytes, Indices, at_every_byte
from tfdbg_sql.dump.checksums import FRAME_BYTES, HEADER_BYTES, masked_crc
from tfdbg_sql.dump.problems import Problem

CHUNK_BYTES = 16 << 20
MAX_RECORD_BYTES = 1 << 30
WALL_TIME_TAG = 0x09  # The first byte of every payload that TensorFlow writes.
_CHUNK_RECORDS = 100_000  # However small, each may become a protobuf object.
_FEW_RECORDS = 4096
_MAX_PROTOBUF_BYTES = 1 << 31
_SEARCH_BYTES = 1 << 16
_SCAN_BYTES = 1 << 19
_HEADER = struct.Struct("<QI")


@dataclass(frozen=True)
class Chunk:
    """Records that follow one another in a file. Their lengths are checked, their payloads not."""

    offset: int  # Of `data` in the file.
    end: int  # Where the next read begins.
    data: Bytes = field(default_factory=lambda: np.empty(0, np.uint8))
    starts: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    problems: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class Records:
    """The payloads of a chunk that match their checksums."""

    data: Bytes
    offsets: Indices  # Of the records in the file.
    starts: Indices  # Of the payloads in `data`.
    ends: Indices


def read_chunks(
    file: BinaryIO, offset: int, size: int, chunk_bytes: int = CHUNK_BYTES
) -> Iterator[Chunk]:
    """Read from `offset`, where a record begins, to `size`.

    A tail that may yet grow whole is reported and not consumed: the last chunk ends before it.
    """
    want = chunk_bytes // 2
    while offset < size:
        file.seek(offset)
        want = min(max(want, FRAME_BYTES), size - offset)
        data = np.empty(want, np.uint8)  # numpy asks for huge pages, which are filled sooner.
        data = data[: file.readinto(data)]  # type: ignore[attr-defined]
        if len(data) < want:  # The file shrank as we read.
            size = offset + len(data)
        starts, used = _whole_records(data)
        if len(starts) > _CHUNK_RECORDS:
            starts, used = starts[:_CHUNK_RECORDS], int(starts[_CHUNK_RECORDS])
        if used and not _ends_well(file, offset + used, size, data, int(starts[-1]), used):
            starts, used = starts[:-1], int(starts[-1])
        length = _length_at(data.data, 0)
        readable = min(MAX_RECORD_BYTES + FRAME_BYTES, size - offset)
        if used:
            chunk = Chunk(offset, offset + used, data[:used], starts)
            # Small records unfold into columns of several times their size, so they get half.
            want = min(2 * want, chunk_bytes // (2 if len(starts) > _FEW_RECORDS else 1))
        elif length is not None and len(data) < length + FRAME_BYTES <= readable:
            want = length + FRAME_BYTES
            continue
        else:
            chunk = _step_over(file, offset, size, length)
            want = min(_SEARCH_BYTES, chunk_bytes)  # Damage seldom comes alone.
        yield chunk
        if chunk.end == offset:
            return
        offset = chunk.end


def verify(chunk: Chunk) -> tuple[Records, list[Problem]]:
    """Check the payloads. A bad one costs only its own record."""
    ends = np.append(chunk.starts[1:], len(chunk.data))[: len(chunk.starts)]
    lengths = ends - chunk.starts - FRAME_BYTES
    holds = checksums.payloads_hold(chunk.data, chunk.starts, lengths)
    lost = [
        Problem(
            chunk.offset + start,
            "bad_payload",
            "error",
            f"a record of {length:,} bytes fails its checksum and is lost",
        )
        for start, length in zip(
            chunk.starts[~holds].tolist(), lengths[~holds].tolist(), strict=True
        )
    ]
    starts = chunk.starts[holds]
    payloads = starts + HEADER_BYTES
    records = Records(chunk.data, starts + chunk.offset, payloads, payloads + lengths[holds])
    return records, [*chunk.problems, *lost]


def framed(payload: bytes) -> bytes:
    """The record that holds a payload."""
    length = struct.pack("<Q", len(payload))
    return b"".join(part + struct.pack("<I", masked_crc(part)) for part in (length, payload))


def payloads(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Those of a file that are whole, one by one."""
    for chunk in read_chunks(file, 0, size):
        records = verify(chunk)[0]
        for start, end in zip(records.starts, records.ends, strict=True):
            yield records.data[start:end].tobytes()


def begins_with_record(file: BinaryIO) -> bool:
    return _length_at(file.read(HEADER_BYTES), 0) is not None


def _length_at(data: bytes | memoryview, start: int) -> int | None:
    """The payload length that a header declares, if it is whole and passes its checksum."""
    if start + HEADER_BYTES > len(data):
        return None
    length, checksum = _HEADER.unpack_from(data, start)
    return int(length) if masked_crc(bytes(data[start : start + 8])) == checksum else None


def _whole_records(data: Bytes) -> tuple[Indices, int]:
    """The starts of the records that follow one another from byte 0, and where the last ends."""
    first, used = _follow_lengths(data.data, 0, limit=32)
    if len(first) < 32:
        return np.array(first, np.int64), used
    guessed, used = _guess_starts(data, used) if used < 32 * 4096 else (np.empty(0, np.int64), used)
    rest, used = _follow_lengths(data.data, used, limit=_CHUNK_RECORDS)
    return np.concatenate([np.array(first), guessed, np.array(rest, np.int64)]), used


def _ends_well(
    file: BinaryIO, following: int, size: int, data: Bytes, start: int, end: int
) -> bool:
    """Whether a record is intact, or another follows it. If neither, bytes may be missing from it,
    and then its length would lead us past the start of the next."""
    if masked_crc(data[start + HEADER_BYTES : end - 4]) == at_every_byte(data, "<u4")[end - 4]:
        return True
    file.seek(following)
    return following + HEADER_BYTES <= size and begins_with_record(file)


def _follow_lengths(data: memoryview, start: int, limit: int) -> tuple[list[int], int]:
    starts: list[int] = []
    while len(starts) < limit:
        length = _length_at(data, start)
        if length is None or start + FRAME_BYTES + length > len(data):
            break
        starts.append(start)
        start += FRAME_BYTES + length
    return starts, start


def _guess_starts(array: Bytes, start: int) -> tuple[Indices, int]:
    """`_follow_lengths` without a Python loop: find all headers, keep them while they chain."""
    # A block at a time, so that the comparison's result stays in the processor's cache.
    blocks = range(start, len(array), _SCAN_BYTES)
    starts = np.concatenate([_tags_in(array, at) for at in blocks] or [np.empty(0, np.int64)])
    starts = starts[checksums.headers_hold(array, starts)]
    ends = starts + FRAME_BYTES + at_every_byte(array, "<u4")[starts]
    chained = (starts == np.append(start, ends)[:-1]) & (ends <= len(array))
    count = int(np.argmin(np.append(chained, False)))
    return starts[:count], int(ends[count - 1]) if count else start


def _tags_in(array: Bytes, start: int) -> Indices:
    return np.flatnonzero(array[start + HEADER_BYTES :][:_SCAN_BYTES] == WALL_TIME_TAG) + start


def _step_over(file: BinaryIO, offset: int, size: int, length: int | None) -> Chunk:
    """The chunk for a place where no record can be read."""

    def skip(end: int, problem: Problem) -> Chunk:
        return Chunk(offset, end, problems=(problem,))

    left = size - offset
    if length is not None and length >= _MAX_PROTOBUF_BYTES:
        # Nothing can have written so much, so what follows is no part of this record.
        message = f"a record declares {length:,} bytes, over the limit of {MAX_RECORD_BYTES:,}"
        found = _next_header(file, offset + 1, size)
        return skip(found or offset, Problem(offset, "record_too_large", "error", message))
    if left < HEADER_BYTES or (length is not None and length + FRAME_BYTES > left):
        message = f"the file ends {left:,} bytes into a record: the program runs, or was killed"
        return skip(offset, Problem(offset, "torn_tail", "warning", message))
    if length is not None and length > MAX_RECORD_BYTES:
        message = f"a record of {length:,} bytes is over the limit of {MAX_RECORD_BYTES:,}"
        end = offset + FRAME_BYTES + length
        return skip(end, Problem(offset, "record_too_large", "error", message))
    # Until what follows a bad record is there, we cannot tell where that record really ends.
    too_early = length is not None and left < length + FRAME_BYTES + HEADER_BYTES
    found = None if too_early else _next_header(file, offset + 1, size)
    lost = left if found is None else found - offset
    part = "length" if length is None else "payload"
    message = f"a record's {part} fails its checksum; {lost:,} bytes are lost"
    return skip(found or offset, Problem(offset, f"bad_{part}", "error", message))


def _next_header(file: BinaryIO, offset: int, size: int) -> int | None:
    for start in range(offset, size, _SEARCH_BYTES):
        file.seek(start)
        window = file.read(min(_SEARCH_BYTES + HEADER_BYTES - 1, size - start))
        data = np.frombuffer(window, np.uint8)
        # The upper half of a length is zero, and its checksum is not: a crash can leave many zeros.
        zero = at_every_byte(data, "<u4") == 0
        candidates = np.flatnonzero(zero[4:-4] & ~zero[8:])
        found = candidates[checksums.headers_hold(data, candidates)]
        if len(found):
            return start + int(found[0])
    return None
