"""The masked CRC-32C of a record's length and of its payload, for many records at once."""

import struct

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump.arrays import Bytes, Flags, Indices, at_every_byte

HEADER_BYTES = 12  # The length and its checksum.
FRAME_BYTES = 16  # With the payload's checksum.
_MASK_DELTA = 0xA282EAD8
_ONES = 0xFFFFFFFF
_SMALL_RECORD = 4096

# A CRC is linear: that of a length is that of zero, changed by each of its bytes on its own.
_CRC_OF_ZERO = google_crc32c.value(bytes(8))
_CRC_CHANGES = np.array(
    [
        [
            google_crc32c.value(struct.pack("<Q", byte << shift)) ^ _CRC_OF_ZERO
            for byte in range(256)
        ]
        for shift in range(0, 32, 8)
    ],
    np.uint32,
)


def masked_crc(data: bytes | Bytes) -> int:
    crc: int = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + _MASK_DELTA) & _ONES


def headers_hold(data: Bytes, starts: Indices) -> Flags:
    """Whether a length below 4 GiB, followed by its checksum, stands at each start."""
    words = at_every_byte(data, "<u4")
    crc = np.full(len(starts), _CRC_OF_ZERO, np.uint32)
    for index, changes in enumerate(_CRC_CHANGES):
        crc ^= changes[data[starts + index]]
    masked = (crc >> 15 | crc << 17) + np.uint32(_MASK_DELTA)
    holds: Flags = (words[starts + 4] == 0) & (words[starts + 8] == masked)
    return holds


def payloads_hold(data: Bytes, starts: Indices, lengths: Indices) -> Flags:
    """Whether each payload matches its checksum. The records must fill `data` without gaps."""
    stored = at_every_byte(data, "<u4")[starts + HEADER_BYTES + lengths]
    if len(data) < _SMALL_RECORD * len(starts) and _all_hold(data, starts, lengths, stored):
        return np.ones(len(starts), bool)
    spans = zip((starts + HEADER_BYTES).tolist(), lengths.tolist(), strict=True)
    holds: Flags = stored == [masked_crc(data[at : at + length]) for at, length in spans]
    return holds


def _all_hold(data: Bytes, starts: Indices, lengths: Indices, stored: NDArray[np.uint32]) -> bool:
    """Check every payload with one CRC call, which is ten times quicker than a call for each.

    A payload followed by its plain CRC leaves the CRC register at zero, once the inversions with
    which CRC-32C begins and ends are written into the bytes. Zeroed headers leave it there too.
    So the register ends at zero if every record is intact, and any damage shows as it would alone.
    """
    plain = data.copy()
    words = at_every_byte(plain, "<u4")
    rotated = stored - np.uint32(_MASK_DELTA)
    words[starts + HEADER_BYTES + lengths] = ~(rotated << 15 | rotated >> 17)
    words[starts + HEADER_BYTES] ^= np.uint32(_ONES)
    at_every_byte(plain, "<u8")[starts] = 0
    words[starts + 8] = 0
    return bool(google_crc32c.extend(_ONES, plain) == _ONES)
