"""Keeps the memory down that XLA takes to compile a twin for a CPU.

The calling thread queues the kernels for XLA's workers, each with a compiler of a megabyte. With
few cores it gets hundreds ahead of them, unless it runs only while they leave a core idle. A mere
`nice` does not hold it back.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from tfdbg_sql.record import internals

_LOOKS = 5  # Some thread is often awake for a moment.
_called: set[str] = set()


def behind_xlas_workers(name: str, call: Callable[[], list[Any]]) -> list[Any]:
    """Makes a twin's first call in a thread of its own, which never gets its priority back.

    Only for a replay: the program has started XLA's workers by then, so they keep theirs. Only
    its pool for folding constants may be started from here, and then stays idle-only.
    """
    is_first = name not in _called
    _called.add(name)
    if not (is_first and internals.has_only_cpus() and is_machine_quiet()):
        return call()
    results: Future[list[Any]] = Future()
    in_this_context = internals.with_present_call_options(call)

    def run() -> None:
        with contextlib.suppress(OSError):  # A sandbox may forbid it.
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        try:
            with internals.unheard():
                results.set_result(in_this_context())
        except BaseException as error:
            results.set_exception(error)

    try:
        threading.Thread(target=run, name="tfdbg-sql", daemon=True).start()
    except RuntimeError:  # Python may refuse a thread, as it ends.
        return call()
    return results.result()


def is_machine_quiet() -> bool:
    """Whether Linux has no other thread to run. On a busy machine an idle thread would starve."""
    with contextlib.suppress(OSError):
        for _ in range(_LOOKS):
            if Path("/proc/loadavg").read_text().split()[3].startswith("1/"):
                return True
            time.sleep(0.01)
    return False
