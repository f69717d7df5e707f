"""A page's address, which holds all of its state."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.report.html.rendering import url

N = TypeVar("N", int, float)

_LARGEST = 2**53
_LAST_PAGE = 10**12


@dataclass(frozen=True)
class Address:
    """A path and its parameters. One that is empty, as a form sends it, counts as absent."""

    path: str = ""
    params: Mapping[str, str] = field(default_factory=dict)

    def but(self, **changes: object) -> str:
        """The address of the whole page, with some parameters changed."""
        return url(self.path, **{**self.params, "panel": None, "format": None, **changes})

    def text(self, name: str) -> str | None:
        return self.params.get(name) or None

    def flag(self, name: str) -> bool:
        return self.params.get(name, "").lower() not in ("", "0", "false", "no")

    def integer(self, name: str) -> int | None:
        return self._number(name, int, -_LARGEST, _LARGEST, "a whole number below 2^53")

    def tolerance(self, name: str) -> float | None:
        return self._number(name, float, 0, sys.float_info.max, "a number from 0 up")

    def _number(self, name: str, kind: type[N], low: N, high: N, wanted: str) -> N | None:
        if not (text := self.params.get(name, "").strip()):
            return None
        with suppress(ValueError):
            if low <= (number := kind(text)) <= high:
                return number
        raise TfdbgSqlError(f"{name} must be {wanted}, not {text!r}")

    @property
    def page(self) -> int:
        return min(max(self.integer("page") or 1, 1), _LAST_PAGE)
