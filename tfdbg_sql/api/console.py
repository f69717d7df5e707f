"""Runs a browser's SQL in a process of its own, which can be ended at a limit.

DuckDB's own limits are not enough: while one function builds a huge list or string, it neither
counts the memory nor heeds an interrupt.
"""

import multiprocessing
import os
import sys
import threading
import time
from multiprocessing.connection import Connection as Pipe
from pathlib import Path

from tfdbg_sql.api.processes import processes
from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.confined import Limits, Rows, read_confined
from tfdbg_sql.query.text import with_values
from tfdbg_sql.store.locations import store_at

__all__ = ["Limits", "read_isolated", "with_values"]

_TOO_BIG = 77  # The exit status of a process that passed the memory limit.


def read_isolated(path: Path, sql: str, limits: Limits) -> Rows:
    """The rows of one statement that only reads, or an error that names the limit it met."""
    ours, theirs = processes().Pipe(duplex=False)
    child = processes().Process(target=_answer, args=(theirs, path, sql, limits), daemon=True)
    child.start()
    theirs.close()
    try:
        answer = ours.recv()
        if answer is None:  # The warehouse is open, and the clock starts.
            answer = ours.recv() if ours.poll(limits.seconds) else limits.out_of_time()
    except (EOFError, OSError):
        child.join()
        failure = TfdbgSqlError(f"the statement ended its process with status {child.exitcode}")
        answer = limits.out_of_memory() if child.exitcode == _TOO_BIG else failure
    finally:
        child.kill()
        child.join()
        ours.close()
    if not isinstance(answer, Rows):
        raise answer
    return answer


def _answer(pipe: Pipe, path: Path, sql: str, limits: Limits) -> None:
    try:
        with store_at(path, RELEASE).open() as connection:
            threading.Thread(target=_watch, args=[limits, _peak_bytes()], daemon=True).start()
            pipe.send(None)
            pipe.send(read_confined(connection, sql, limits))
    except TfdbgSqlError as error:
        pipe.send(error)
    except KeyboardInterrupt:
        pass  # Ctrl-C is meant for the server.


def _watch(limits: Limits, before: int) -> None:
    """Ends this process when it has grown too large, or no one waits for its answer."""
    parent = multiprocessing.parent_process()
    while parent and parent.is_alive() and _peak_bytes() - before < limits.megabytes * 1_000_000:
        time.sleep(0.01)
    os._exit(_TOO_BIG)


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return 0  # Only DuckDB's own limit holds there.
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
