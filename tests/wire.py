"""Writes dump files from payloads, without any of the product's code."""

import struct

import google_crc32c


def masked(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def record(payload):
    length = struct.pack("<Q", len(payload))
    return length + masked(length) + payload + masked(payload)


def payloads(data):
    """The whole records of an undamaged file."""
    at = 0
    while at + 12 <= len(data):
        (length,) = struct.unpack_from("<Q", data, at)
        if at + 16 + length > len(data):
            return
        yield data[at + 12 : at + 12 + length]
        at += 16 + length


def write_set(folder, prefix="tfdbg_events.1700000000.host", **events):
    """One file for each keyword, from protobuf messages or from bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    for kind, found in events.items():
        serialised = (e if isinstance(e, bytes) else e.SerializeToString() for e in found)
        (folder / f"{prefix}.{kind}").write_bytes(b"".join(map(record, serialised)))
    return folder
