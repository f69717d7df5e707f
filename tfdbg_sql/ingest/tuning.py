"""How DuckDB is set up for an ingest. docs/performance.md has the figures."""

from collections.abc import Iterable
from contextlib import suppress

from tfdbg_sql.dump.file_sets import FileSet
from tfdbg_sql.dump.framing import read_chunks
from tfdbg_sql.store import memory
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.cores import cores

_SAMPLE_BYTES = 4 << 20


def row_group_size(sets: Iterable[FileSet]) -> int | None:
    """The row groups to write: small if the largest file is full of large tensors."""
    largest = max((file for found in sets for file in found.files.values()), key=lambda f: f.size)

    def bytes_a_record() -> float:
        with suppress(OSError), largest.open() as file:  # It is reported when its turn comes.
            count = sum(len(chunk.starts) for chunk in read_chunks(file, 0, _SAMPLE_BYTES))
            return _SAMPLE_BYTES / max(count, 1)
        return 0

    return memory.row_group_size(largest.size, bytes_a_record)


def configure(connection: Connection) -> None:
    memory.limit_memory(connection)
    # Other threads decode, and DuckDB appends a fifth faster with one thread than with two.
    connection.execute(f"SET threads = {1 if cores(connection) < 4 else 2}")


def skip_the_log(connection: Connection) -> None:
    """Make the last commit a checkpoint. One follows on closing, and would write the rows again."""
    connection.execute("SET threads = 2; SET checkpoint_threshold = '1KB'")
