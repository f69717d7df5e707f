"""The up to six files that one process writes, and the record that identifies them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from tfdbg_sql.dump.decoding import decode
from tfdbg_sql.dump.framing import begins_with_record, read_chunks
from tfdbg_sql.dump.messages import text

# In the order in which to read them: each refers only to those before it. The order is part of
# every stored id, so it is fixed for good.
KINDS = (
    "metadata",
    "source_files",
    "stack_frames",
    "graphs",
    "execution",
    "graph_execution_traces",
)
_METADATA_BYTES = 4096


@dataclass(frozen=True)
class DumpFile:
    path: str
    size: int
    modified: float
    open: Callable[[], BinaryIO]


class Identity(NamedTuple):
    """What a metadata record says. It names a file set wherever that is copied."""

    tfdbg_run_id: str
    started: float


@dataclass(frozen=True)
class FileSet:
    folder: str
    prefix: str
    default_name: str
    files: dict[str, DumpFile]  # By kind.

    def identity(self) -> Identity | None:
        metadata = self.files.get("metadata")
        if metadata is None:
            return None
        with metadata.open() as file:
            for chunk in read_chunks(file, 0, min(metadata.size, _METADATA_BYTES)):
                for event in decode(chunk, vectorised=False).events:
                    if event.kind == "debug_metadata":
                        run_id = text(event.message.debug_metadata.tfdbg_run_id)
                        started = event.message.wall_time  # A NaN would not equal itself.
                        return Identity(run_id, started if math.isfinite(started) else 0.0)
        return None

    def is_dump(self) -> bool:
        """Other programs write `.metadata` files too."""
        if self.prefix.startswith("tfdbg_events."):
            return True
        for candidate in self.files.values():
            with candidate.open() as file:
                if begins_with_record(file):
                    return True
        return False
