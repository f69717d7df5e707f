"""Tells an open page that its run has grown, mostly without opening the warehouse."""

import threading
from pathlib import Path

from tfdbg_sql.web.request_context import RequestContext, RequestContexts


def version_of(context: RequestContext, run: str | None) -> str:
    """A text that changes when the run does; for None, when any run does."""
    [row] = context.lookup(
        "SELECT bit_xor(hash(name, status, trace_count, execution_count, tags)) AS digest "
        "FROM main.runs WHERE $run IS NULL OR name = $run",
        run=run,
    )
    return str(row["digest"] or 0)


class Versions:
    def __init__(self, contexts: RequestContexts) -> None:
        self._contexts = contexts
        self._lock = threading.Lock()
        self._stamp: object = None
        self._known: dict[str | None, str] = {}

    def current(self, run: str | None) -> str:
        with self._lock:
            stamp = _stamp(self._contexts.warehouse.path)
            if stamp is None or stamp != self._stamp:
                self._stamp, self._known = stamp, {}
            if run not in self._known:
                with self._contexts.enter() as context:
                    self._known[run] = version_of(context, run)
            return self._known[run]


def _stamp(path: Path) -> object:
    """A value that changes with every write to a warehouse file; None for a lake."""
    try:
        found = [file.stat() for file in (path, Path(f"{path}.wal")) if file.is_file()]
    except OSError:
        return None
    return [(stat.st_mtime_ns, stat.st_size) for stat in found] or None
