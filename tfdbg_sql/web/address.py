"""A page's address, which holds all of its state."""

import re
import sys
from collections.abc import Collection, Mapping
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
    lists: Mapping[str, list[str]] = field(default_factory=dict)  # All values of each.

    @property
    def params(self) -> dict[str, str]:
        """The last value of each."""
        return {name: values[-1] for name, values in self.lists.items()}

    def but(self, **changes: object) -> str:
        """The address of the whole page, with some parameters changed."""
        return url(self.path, **{**self.lists, "panel": None, "format": None, **changes})

    def many(self, name: str) -> list[str]:
        return list(dict.fromkeys(filter(None, self.lists.get(name, ()))))

    def text(self, name: str) -> str | None:
        return self.params.get(name) or None

    def flag(self, name: str) -> bool:
        return self.params.get(name, "").lower() not in ("", "0", "false", "no")

    def choice(self, name: str, among: Collection[str]) -> str | None:
        """By default, the first."""
        if (text := self.text(name)) and text not in among:
            raise TfdbgSqlError(f"{name} must be one of {', '.join(among) or 'none'}, not {text!r}")
        return text or next(iter(among), None)

    def integer(self, name: str) -> int | None:
        return self._number(name, int, -_LARGEST, _LARGEST, "a whole number below 2^53")

    def tolerance(self, name: str) -> float | None:
        return self._number(name, float, 0, sys.float_info.max, "a number from 0 up")

    def _number(self, name: str, kind: type[N], low: N, high: N, wanted: str) -> N | None:
        if not (text := self.params.get(name, "").strip()):
            return None
        with suppress(ValueError):  # Some phones have only a comma on their number pad.
            if low <= (number := kind(re.sub("^0,", "0.", text))) <= high:
                return number
        raise TfdbgSqlError(f"{name} must be {wanted}, not {text!r}")

    @property
    def page(self) -> int:
        return min(max(self.integer("page") or 1, 1), _LAST_PAGE)
