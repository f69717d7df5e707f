"""Tells a lake from a warehouse or a dump. Every command asks, so this imports nothing heavy."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

MARKER = "tfdbg-lake.json"

# With one slash too, since that is what a Path leaves of a URL.
_URL = re.compile(r"([a-z][a-z0-9+]+):/+(.*)")


def is_url(location: str | Path) -> bool:
    return bool(_URL.match(os.fspath(location)))


def normal(location: str | os.PathLike[str]) -> str:
    """An absolute path or a URL, which means the same in any process."""
    text = os.fspath(location)
    match = _URL.match(text)
    if not match:
        return str(Path(text).expanduser().absolute())
    if match[1] == "file":
        return f"/{unquote(match[2])}"
    return f"{match[1]}://{match[2].rstrip('/')}"


def as_path(location: str | os.PathLike[str]) -> Path:
    """What `Warehouse.path` holds. `normal` gives a URL back."""
    return Path(normal(location))


def names_a_lake(db: Path) -> bool:
    """Whether `--db` means a lake. A warehouse is always a local file."""
    return is_url(db) or os.path.exists(db / MARKER)  # noqa: PTH110  Never raises.


def holds_a_lake(location: str) -> bool:
    """Whether a path given to `ingest` is a lake. If it is out of reach, ingest will say so."""
    place = normal(location)
    if not is_url(place):
        return os.path.exists(f"{place}/{MARKER}")  # noqa: PTH110  Never raises.
    if place.startswith("http"):  # A web server cannot list a lake's files.
        return False
    from tfdbg_sql.errors import TfdbgSqlError
    from tfdbg_sql.lake.storage import storage_at

    try:
        return storage_at(place).read(MARKER) is not None
    except TfdbgSqlError:
        return False
