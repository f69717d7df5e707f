"""Stands in for file modes, which do not bind root."""

import os
from pathlib import Path


def make_read_only(monkeypatch, path):
    """From now on `path` counts as unwritable, and the cache is a new folder beside it."""
    access = os.access
    monkeypatch.setattr(os, "access", lambda at, mode: Path(at) != path and access(at, mode))
    monkeypatch.setenv("XDG_CACHE_HOME", str(path.with_name(f"{path.name}-cache")))
