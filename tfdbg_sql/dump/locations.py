"""Paths and URLs, as users write them."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

StrPath = str | os.PathLike[str]


def is_url(location: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+_.:-]+://", location, re.IGNORECASE))


def normal(location: StrPath) -> str:
    """An absolute path or a URL, which means the same in any process."""
    # A Path leaves one slash of a URL, and on Windows turns them all round.
    text = os.fspath(location)
    text = text.replace("\\", "/") if re.match(r"[a-z][a-z0-9+]+:\\", text) else text
    match = re.match(r"([a-z][a-z0-9+]+):/+(.*)", text)
    if not match:
        return str(Path(location).expanduser().absolute())
    if match[1] == "file":
        return f"/{unquote(match[2])}"
    return f"{match[1]}://{match[2].rstrip('/')}"
