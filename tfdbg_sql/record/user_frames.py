"""The frames in which the program's own Python runs."""

import functools
import inspect
import sysconfig
from collections.abc import Iterator
from typing import Any

_PACKAGES = ("keras", "tf_keras", "tensorflow", "tfdbg_sql")
_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def running() -> Iterator[Any]:
    """Innermost first."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if is_users(frame):
            yield frame


def is_users(frame: Any) -> bool:
    """By its module, which the code that AutoGraph makes of a function shares."""
    names = frame.f_globals
    return _is_users_module(names.get("__name__"), names.get("__file__"))


def is_installed(path: str) -> bool:
    return path.startswith(_LIBRARY_FOLDERS) or "-packages" in path


@functools.cache
def _is_users_module(name: str | None, path: str | None) -> bool:
    return not is_installed(str(path)) and str(name).partition(".")[0] not in _PACKAGES
