"""Gives stack frames their ids at once, and writes them and their files when asked to."""

import linecache
import os
import sys
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tfdbg_sql.record.internals import Frame, native_writer
from tfdbg_sql.record.user_frames import is_installed


class Frames:
    """A trace meets a hundred files of libraries. To copy them can wait for the first call."""

    def __init__(self, root: str, run_id: str, host: str, event: Callable[..., Any]) -> None:
        self._root, self._run_id, self._host, self._event = root, run_id, host, event
        self._lock = threading.RLock()  # A finaliser may run an op at any moment.
        self._ids: dict[Frame, str] = {}
        self._file_indices: dict[str, int] = {}
        self._unwritten: deque[Frame] = deque()

    def ids(self, frames: list[Frame]) -> list[str]:
        return [self._ids.get(frame) or self._add(frame) for frame in frames]

    def write(self) -> None:
        with self._lock:
            while self._unwritten:
                path, line, function = frame = self._unwritten.popleft()
                place = {"file_index": self._file_index(path), "line": line, "func": function}
                said = {"id": self._ids[frame], "file_line_col": place}
                native_writer.WriteStackFrameWithId(
                    self._root, self._event(stack_frame_with_id=said)
                )

    def _add(self, frame: Frame) -> str:
        with self._lock:
            if frame not in self._ids:
                self._ids[frame] = f"{self._run_id}{len(self._ids):x}"  # Each op repeats dozens.
                if not is_installed(frame[0]):  # The user's may be changed or gone by then.
                    self._file_index(frame[0])
                self._unwritten.append(frame)
            return self._ids[frame]

    def _file_index(self, path: str) -> int:
        if (full_path := _full(path)) not in self._file_indices:
            linecache.checkcache(path)  # The line cache is where a notebook keeps its cells.
            lines = [line.rstrip("\r\n") for line in linecache.getlines(path)]
            source = {
                "file_path": utf8(_cell_name(path) or full_path),
                "host_name": self._host,
                "lines": lines if all(map(str.isascii, lines)) else list(map(utf8, lines)),
            }
            native_writer.WriteSourceFile(self._root, self._event(source_file=source))
            self._file_indices[full_path] = len(self._file_indices)
        return self._file_indices[full_path]


def utf8(text: str) -> str:
    return text.encode("utf-8", "backslashreplace").decode()


def _full(path: str) -> str:
    """Names in angle brackets, such as those of notebook cells, are not files."""
    return path if path.startswith("<") else os.path.normpath(Path(path).absolute())


def _cell_name(path: str) -> str | None:
    """Such as `In[2]`, if IPython made this file name for a cell."""
    shell = (ipython := sys.modules.get("IPython")) and ipython.get_ipython()
    name_of = getattr(getattr(shell, "compile", None), "format_code_name", None)  # From 8.5 on.
    return str(named[1]) if name_of and (named := name_of(path)) else None
