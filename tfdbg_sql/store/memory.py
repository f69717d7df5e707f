"""Keeps a writer's memory bounded, whatever the size of the values that it stores."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tfdbg_sql.arrow import column
from tfdbg_sql.store.connection import Connection

WRITER_BYTES = 192_000_000
HUGE_BYTES = 32 << 20  # A value up to this size fits within that limit.
_COPIES = 4  # Of a huge value, that DuckDB may hold at once.
_BYTES_A_ROW = 32 << 10
_LARGEST = "SELECT coalesce(max(value::BIGINT), 0) FROM internal.settings WHERE key = 'huge_value'"


def limit_memory(connection: Connection, usual: int = WRITER_BYTES) -> None:
    """Any checkpoint may rewrite the largest value ever stored, so the limit allows for it."""
    [(largest,)] = connection.execute(_LARGEST).fetchall()
    connection.execute(f"SET memory_limit = '{usual + _COPIES * largest}B'")


def make_room(connection: Connection, size: int) -> None:
    """Call this before storing `size` bytes at once."""
    if size > HUGE_BYTES:
        connection.execute(
            f"INSERT INTO internal.settings SELECT 'huge_value', {size} WHERE {size} > ({_LARGEST})"
        )
        limit_memory(connection)


def spaced(blobs: pa.Table, sizes: NDArray[np.int64]) -> pa.Table:
    """The rows for `internal.blobs`, with rows of NULL after each large value.

    DuckDB holds 2,048 rows in memory at once, to commit as to scan. Of 4 MB tensors that would be
    8 GB; spaced out so, it is never much over 64 MB.
    """
    lengths = 1 + sizes // _BYTES_A_ROW
    if lengths.max() == 1:
        return blobs
    sources = np.full(lengths.sum(), -1)
    sources[np.cumsum(lengths) - lengths] = np.arange(len(sizes))
    return blobs.take(column(sources, sources >= 0))
