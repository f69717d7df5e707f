"""Reads stretches of bytes as if they were a file."""

import io
from collections.abc import Callable
from typing import Any, BinaryIO, cast


def open_ranges(fetch: Callable[[int, int], bytes], size: int) -> BinaryIO:
    """A file of `size` bytes, of which `fetch(start, end)` gives any stretch."""
    return cast(BinaryIO, _Ranges(fetch, size))


class _Ranges(io.RawIOBase):
    def __init__(self, fetch: Callable[[int, int], bytes], size: int) -> None:
        self._fetch = fetch
        self._size = size
        self._at = 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self._size)[whence]
        return self._at

    def read(self, size: int = -1) -> bytes:
        end = self._size if size < 0 else min(self._at + size, self._size)
        data = self._fetch(self._at, end) if end > self._at else b""
        self._at += len(data)
        return data

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        memoryview(buffer)[: len(data)] = data
        return len(data)
