"""The file system through which DuckDB reads a lake, so that it sees only checked bytes."""

import io
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, BinaryIO
from urllib.parse import quote, unquote

from fsspec import AbstractFileSystem

from tfdbg_sql.dump.locations import is_url
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.lake.checksums import CheckedFile
from tfdbg_sql.store.lake.storage import storage_at

PROTOCOL = "tfdbg-lake"

# DuckDB hands on only the text of an exception that Python raised beneath it.
_OUR_ERROR = re.compile(rf"{TfdbgSqlError.__name__}: (.*)")
_PATH = re.compile(rf"{PROTOCOL}://([^/]*)/([\w/]+(?:=-?\d+)?/[\w-]+\.parquet)")
_FILES_KEPT = 64  # DuckDB opens a file twice in a row, and a command asks many questions of it.


def checked_url(root: str) -> str:
    """What DuckDB is to call the folder of a lake."""
    return f"{PROTOCOL}://{quote(root, safe='')}/"


def register(connection: Connection, root: str) -> None:
    """Let the connection read from a `checked_url`."""
    if not connection.filesystem_is_registered(PROTOCOL):
        connection.register_filesystem(_CheckedFiles())
        # Threads that hide a network's delay only slow a disk down. With none, DuckDB may hang.
        if not is_url(root):
            connection.execute("SET async_threads = 1")


@contextmanager
def plain_file_errors() -> Iterator[None]:
    """Raise again, as the one line that it was, an error that passed through DuckDB or Arrow."""
    try:
        yield
    except Exception as error:
        for link in (error, error.__cause__):
            if not isinstance(link, TfdbgSqlError) and (line := _OUR_ERROR.search(str(link))):
                raise TfdbgSqlError(line[1]) from error
        raise


class _SharedFile(io.RawIOBase):
    """An open file with a position for each thread.

    DuckDB's threads share one, and another's `seek` may come between a `seek` and its `read`.
    """

    def __init__(self, file: CheckedFile) -> None:
        self._by_thread: dict[int, BinaryIO] = defaultdict(file.open)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._by_thread[threading.get_ident()].seek(offset, whence)

    def read(self, size: int = -1) -> bytes:
        return self._by_thread[threading.get_ident()].read(size)


class _CheckedFiles(AbstractFileSystem):  # type: ignore[misc]
    protocol = PROTOCOL
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        storage = lru_cache(storage_at)

        @lru_cache(_FILES_KEPT)
        def file(path: str) -> CheckedFile:
            if not (parts := _PATH.fullmatch(path)):
                raise TfdbgSqlError(f"{path} is no file of a lake")
            return CheckedFile(storage(unquote(parts[1])), parts[2])

        self._file = file

    def open(self, path: str, mode: str = "rb", **options: Any) -> _SharedFile:
        return _SharedFile(self._file(path))

    def size(self, path: str) -> int:
        return self._file(path).size

    def glob(self, path: str, **options: Any) -> list[str]:
        return [path]  # Whether it exists shows when it is opened, if it ever is.

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)  # No file ever changes.
