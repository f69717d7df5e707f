"""Wraps other libraries' functions for the length of a recording, and puts them back."""

import functools
import inspect
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any


class Patches(ExitStack):
    """`close()` undoes everything, newest first."""

    def replace(self, owner: Any, name: str, value: Any) -> None:
        if name in vars(owner):
            self.callback(setattr, owner, name, vars(owner)[name])
        else:
            getattr(owner, name)  # Only what exists, here by inheritance, can be replaced.
            self.callback(delattr, owner, name)
        setattr(owner, name, value)

    def wrap(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        """Calls `around(original, *arguments)` in place of the function."""
        original = getattr(owner, name)

        @functools.wraps(original)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return around(original, *args, **kwargs)

        # Keras reads arguments with `getfullargspec`, which does not follow `wraps`.
        vars(wrapper)["__signature__"] = inspect.signature(original)
        self.replace(owner, name, wrapper)
