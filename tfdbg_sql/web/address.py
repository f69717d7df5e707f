"""A page's address, which holds all of its state."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.report.html.rendering import url

_LARGEST = 2**53
_LAST_PAGE = 10**12


@dataclass(frozen=True)
class Address:
    """A parameter that is empty, as a form sends it, counts as absent."""

    path: str = ""
    params: Mapping[str, str] = field(default_factory=dict)

    def but(self, **changes: object) -> str:
        """The whole page, with some parameters changed."""
        return url(self.path, **{**self.params, "panel": None, "format": None, **changes})

    def text(self, name: str) -> str | None:
        return self.params.get(name) or None

    def flag(self, name: str) -> bool:
        return self.params.get(name, "").lower() not in ("", "0", "false", "no")

    def integer(self, name: str) -> int | None:
        if not (text := self.params.get(name, "").strip()):
            return None
        try:
            if abs(number := int(text)) <= _LARGEST:
                return number
        except ValueError:
            pass
        raise TfdbgSqlError(f"{name} must be a whole number below 2^53, not {text!r}")

    def tolerance(self, name: str) -> float | None:
        if not (text := self.params.get(name, "").strip()):
            return None
        try:
            if math.isfinite(number := float(text)) and number >= 0:
                return number
        except ValueError:
            pass
        raise TfdbgSqlError(f"{name} must be a number from 0 up, not {text!r}")

    @property
    def page(self) -> int:
        return min(max(self.integer("page") or 1, 1), _LAST_PAGE)
