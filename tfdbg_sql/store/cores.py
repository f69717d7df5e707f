"""How many processors this process may use."""

import os

import duckdb

from tfdbg_sql.store.connection import Connection

_known: list[int] = []


def cores(new_connection: Connection | None = None) -> int:
    """DuckDB knows a container's quota, and the system the cores to which a job is pinned.

    To start DuckDB takes 30 ms, which a caller saves by giving a connection whose settings stand.
    """
    if not _known:
        asked = new_connection or duckdb.connect()
        [(allowed,)] = asked.execute("SELECT current_setting('threads')").fetchall()
        pinned = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else allowed
        _known.append(min(allowed, pinned))
    return _known[0]
