"""How many processors this process may use."""

import os
from functools import cache

import duckdb


@cache
def cores() -> int:
    """DuckDB knows a container's quota, and the system the cores to which a job is pinned."""
    with duckdb.connect() as connection:
        [(allowed,)] = connection.execute("SELECT current_setting('threads')").fetchall()
    pinned = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else allowed
    return int(min(allowed, pinned))
