"""Packs a dump into a small archive that says nothing of the machine that wrote it."""

import io
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path

from tfdbg_sql.dump.framing import framed, payloads
from tfdbg_sql.dump.messages import CodeLocation, DebugEvent, text

# Gives a source file's path in the archive, and whether its text goes there too.
Renamer = Callable[[str], tuple[str, bool]]


def pack(dump: Path, archive: Path, rename: Renamer) -> None:
    with tarfile.open(archive, "w:xz") as packed:
        for path in sorted(dump.glob("tfdbg_events.*")):
            data = b"".join(map(framed, _portable(path, rename)))
            member = tarfile.TarInfo(f"tfdbg_events.0.host{path.suffix}")
            member.size = len(data)
            packed.addfile(member, io.BytesIO(data))


def _portable(path: Path, rename: Renamer) -> Iterator[bytes]:
    with path.open("rb") as file:
        for event in map(DebugEvent.FromString, payloads(file, path.stat().st_size)):
            if event.HasField("source_file"):
                source = event.source_file
                name, has_text = rename(text(source.file_path))
                source.file_path, source.host_name = name.encode(), b""
                del source.lines[len(source.lines) if has_text else 0 :]
            for op in event.graph_op_creation, event.execution:
                if op.code_location:
                    location = CodeLocation.FromString(op.code_location)
                    location.host_name = b""
                    op.code_location = location.SerializeToString()
            if not _tells_of_command(text(event.annotation.kind), text(event.annotation.key)):
                yield event.SerializeToString()


def _tells_of_command(kind: str, key: str) -> bool:
    return kind == "tag" or (kind == "hyperparameter" and key.startswith("arguments"))
