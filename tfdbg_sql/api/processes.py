"""Starts the processes in which the server works apart from its requests."""

import multiprocessing
import sys
from functools import cache
from typing import Any


@cache
def processes() -> Any:
    """The way to start processes: if it can, a fork of one with DuckDB loaded and no file open."""
    if sys.platform != "linux":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tfdbg_sql.api.console"])
    return context
