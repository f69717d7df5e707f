"""The lines of the `keras.ops` in a functional model, which runs them far from those lines."""

import inspect
import sys
import weakref
from typing import Any

from tfdbg_sql.record import internals, user_frames


class Operations:
    def __init__(self) -> None:
        self._lines: weakref.WeakKeyDictionary[Any, internals.Frame] = weakref.WeakKeyDictionary()
        self._classes: set[type] = set()
        self._depths: dict[int, int | None] = {}  # Of an operation's frame, for each stack.

    def made(self, operation: Any) -> None:
        if frame := next(user_frames.running(), None):
            self._classes.add(type(operation))
            self._lines[operation] = frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name

    def present(self, stack_key: int) -> internals.Frame | None:
        """The line of the one that is running. Stacks of one key must be alike."""
        if not self._classes:
            return None
        if stack_key not in self._depths:
            self._depths[stack_key] = self._depth(inspect.currentframe())
        depth = self._depths[stack_key]
        return self._lines.get(sys._getframe(depth).f_locals["self"]) if depth else None

    def _depth(self, frame: Any) -> int | None:
        """None if the user's code is deeper, since that has a line of its own."""
        depth = 0
        while frame and not user_frames.is_users(frame):
            if frame.f_code.co_name == "call" and type(frame.f_locals.get("self")) in self._classes:
                return depth
            frame, depth = frame.f_back, depth + 1
        return None
