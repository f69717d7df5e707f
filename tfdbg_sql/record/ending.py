"""Adds to a dump how its process ended, which only the process that started it can see."""

import contextlib
import struct
import time
from pathlib import Path

from tfdbg_sql.dump import messages
from tfdbg_sql.dump.checksums import masked_crc
from tfdbg_sql.dump.framing import read_chunks


def note_ending(folder: Path, ending: str) -> None:
    event = messages.DebugEvent(wall_time=time.time())
    event.annotation.kind, event.annotation.key = b"recorder", b"ending"
    event.annotation.value = ending.encode()
    payload = event.SerializeToString()
    for path in folder.glob("*.graphs"):
        with contextlib.suppress(OSError), path.open("r+b") as file:  # A full disk may be the end.
            chunks = read_chunks(file, 0, path.stat().st_size)
            if not any(chunk.problems for chunk in chunks):  # Behind a torn record it is damage.
                file.seek(0, 2)
                file.write(_checked(struct.pack("<Q", len(payload))) + _checked(payload))


def _checked(data: bytes) -> bytes:
    return data + struct.pack("<I", masked_crc(data))
