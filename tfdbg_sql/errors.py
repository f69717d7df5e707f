"""The errors that a user is meant to read."""

import difflib
from collections.abc import Iterable


class TfdbgSqlError(Exception):
    """Something is wrong with the input or the surroundings. The text names cause and remedy."""


class WarehouseLockedError(TfdbgSqlError):
    """Another process held the warehouse for longer than we were willing to wait."""


class NoWarehouseError(TfdbgSqlError):
    """Nothing has been ingested at this path yet."""


def suggestion(name: str, known: Iterable[str], otherwise: str) -> str:
    """The way out of a wrong name: the known one that is close to it, if any is."""
    close = difflib.get_close_matches(name, known, n=1)
    return f"did you mean {close[0]!r}?" if close else otherwise
