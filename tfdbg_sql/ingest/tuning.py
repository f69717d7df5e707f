"""How DuckDB is set up for an ingest. docs/performance.md has the figures."""

import os
from collections.abc import Iterable

from tfdbg_sql.dump.file_sets import FileSet
from tfdbg_sql.dump.framing import read_chunks
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.memory import (
    LARGE_FILE_BYTES,
    LARGE_VALUE_BYTES,
    SMALL_ROW_GROUP,
    limit_memory,
)

_SAMPLE_BYTES = 4 << 20


def row_group_size(sets: Iterable[FileSet]) -> int | None:
    """The row groups to write: small if the largest file is full of large tensors."""
    largest = max((file for found in sets for file in found.files.values()), key=lambda f: f.size)
    if largest.size < LARGE_FILE_BYTES:
        return None
    try:
        with largest.open() as file:
            count = sum(len(chunk.starts) for chunk in read_chunks(file, 0, _SAMPLE_BYTES))
    except OSError:
        return None  # It is reported when its turn comes.
    return SMALL_ROW_GROUP if count * LARGE_VALUE_BYTES < _SAMPLE_BYTES else None


def configure(connection: Connection) -> None:
    limit_memory(connection)
    # Other threads decode, and DuckDB appends a fifth faster with one thread than with two.
    connection.execute(f"SET threads = {1 if (os.cpu_count() or 1) < 4 else 2}")
