"""Keeps a writer's memory bounded, whatever the size of the values that it stores."""

from tfdbg_sql.store.connection import Connection

WRITER_BYTES = 192_000_000
HUGE_BYTES = 32 << 20  # A value up to this size fits within that limit.
# DuckDB holds a row group in memory until it is full. With a large file of large values, that must
# be soon.
SMALL_ROW_GROUP = 2048
LARGE_FILE_BYTES = 32 << 20
LARGE_VALUE_BYTES = 4096
_COPIES = 4  # Of a huge value, that DuckDB may hold at once.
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
