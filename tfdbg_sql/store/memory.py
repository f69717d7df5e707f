"""Keeps a writer's memory bounded, whatever the size of the values that it stores."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import duckdb

from tfdbg_sql.store.connection import Connection

Item = TypeVar("Item")

WRITER_BYTES = 192_000_000
HUGE_BYTES = 32 << 20  # A value up to this size fits within that limit.
_COPIES = 4  # Of a huge value, that DuckDB may hold at once.
_LARGEST = "SELECT coalesce(max(value::BIGINT), 0) FROM internal.settings WHERE key = 'huge_value'"


def limit_memory(connection: Connection, usual: int = WRITER_BYTES, copies: int = _COPIES) -> None:
    """Set the limit, with room for the largest value ever stored: a checkpoint may rewrite it."""
    [(largest,)] = connection.execute(_LARGEST).fetchall()
    connection.execute(f"SET memory_limit = '{usual + copies * largest}B'")
    connection.execute("SET write_buffer_row_group_count = 1")  # Their memory is used again.


@contextmanager
def scanning_values(connection: Connection, usual: int, copies: int = _COPIES) -> Iterator[None]:
    """Limit memory within the block, since DuckDB keeps all that it has read if there is room."""
    [(memory, threads)] = connection.execute(
        "SELECT current_setting('memory_limit'), current_setting('threads')"
    ).fetchall()
    limit_memory(connection, usual, copies)
    connection.execute(f"SET threads = {min(threads, 2)}")  # Each holds a row group.
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # The block's own error is the one to report.
            connection.execute(f"SET threads = {threads}; SET memory_limit = '{memory}'")


def make_room(connection: Connection, size: int) -> None:
    """Raise the limit if need be. Call it before storing `size` bytes at once."""
    if size > HUGE_BYTES:
        connection.execute(
            f"INSERT INTO internal.settings SELECT 'huge_value', {size} WHERE {size} > ({_LARGEST})"
        )
        limit_memory(connection)


def row_group_size(file_bytes: int, bytes_a_value: Callable[[], float]) -> int | None:
    """DuckDB holds a row group in memory until it is full. For many large values, that is soon."""
    return 2048 if file_bytes >= HUGE_BYTES and bytes_a_value() > 4096 else None


def batches_of_size(
    items: Iterable[Item], size_of: Callable[[Item], int], enough: int
) -> Iterator[list[Item]]:
    """The items in lists, each of which ends as soon as its sizes add up to `enough`."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= enough:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
