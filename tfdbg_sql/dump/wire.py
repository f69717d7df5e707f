"""The protobuf wire format, read at many positions of a buffer at once.

Positions past the end of the buffer give nonsense, never an error: the callers check.
"""

import numpy as np
import pyarrow as pa

from tfdbg_sql.arrow import column
from tfdbg_sql.dump.arrays import Bytes, Flags, Indices

WALL_TIME_BYTES = 9
_LENGTH_DELIMITED = 2


def varint(data: Bytes, at: Indices) -> tuple[Indices, Indices]:
    """The numbers of up to five bytes that stand there, and the position after each."""
    byte = data.take(at, mode="clip")
    number, after, more = (byte & 127).astype(np.int64), at + 1, byte > 127
    for shift in (7, 14, 21, 28):
        if not more.any():
            break
        byte = data.take(after, mode="clip") * more
        number |= (byte & 127).astype(np.int64) << shift
        after += more
        more = byte > 127
    return number, after


def find_field(data: Bytes, at: Indices, tag: int, among: int) -> tuple[Indices, Indices, Flags]:
    """From each position, pass over fields up to the one with this tag: its start and length."""
    for remaining in reversed(range(among)):
        tags = data.take(at, mode="clip")
        number, after = varint(data, at + 1)
        found = tags == tag
        if not remaining or found.all():
            break
        at = np.where(found, at, after + number * (tags & 7 == _LENGTH_DELIMITED))
    return after, number, found


def group_spans(data: Bytes, starts: Indices, ends: Indices) -> Indices:
    """Give equal spans equal numbers. The spans must be in order, and must not overlap."""
    offsets = np.append(np.stack([starts, ends], axis=1), len(data))
    wanted = np.full((len(starts) + 3) // 4, 0b0101_0101, np.uint8)  # Every other span is a gap.
    buffers = [pa.py_buffer(wanted), pa.py_buffer(offsets), pa.py_buffer(data)]
    pieces = pa.Array.from_buffers(pa.large_binary(), 2 * len(starts), buffers)
    return _indices(pieces.dictionary_encode())[::2]


def number_keys(keys: Indices) -> tuple[Indices, Indices]:
    """Number the distinct keys in order of appearance, and give the first index of each."""
    codes = _indices(column(keys).dictionary_encode())
    highest = np.maximum.accumulate(codes)
    return codes, np.flatnonzero(np.diff(highest, prepend=-1))


def _indices(encoded: pa.DictionaryArray) -> Indices:
    if not len(encoded):
        return np.empty(0, np.int64)
    return np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded)).astype(np.int64)
