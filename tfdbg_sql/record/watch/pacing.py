"""Keeps the memory down that XLA takes to compile a twin for a CPU.

The calling thread queues the kernels for XLA's workers, each with a compiler of a megabyte. With
few cores it gets hundreds ahead of them, unless they have the higher priority.
"""

import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from tfdbg_sql.record import internals

_NICENESS = 7  # A sixth of a core that a worker wants too. It takes less to keep them supplied.


def behind_xlas_workers(call: Callable[[], list[Any]]) -> list[Any]:
    """Makes the call in a thread of its own, since a thread never gets its priority back.

    Only for a replay: the program has started XLA's workers by then, so they inherit nothing.
    """
    if sys.platform != "linux" or not internals.has_only_cpus():  # Elsewhere `nice` hits them all.
        return call()
    results: Future[list[Any]] = Future()
    in_this_context = internals.with_present_call_options(call)

    def run() -> None:
        try:
            os.nice(_NICENESS)
            with internals.unheard():
                results.set_result(in_this_context())
        except BaseException as error:
            results.set_exception(error)

    try:
        threading.Thread(target=run, name="tfdbg-sql", daemon=True).start()
    except RuntimeError:  # Python may refuse a thread, as it ends.
        return call()
    return results.result()
