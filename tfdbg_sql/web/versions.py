"""Tells an open page that its run has changed, mostly without opening the warehouse."""

import threading
from pathlib import Path
from typing import NamedTuple

from tfdbg_sql.query.runner import Row
from tfdbg_sql.web.liveness import Liveness, liveness
from tfdbg_sql.web.request_context import RequestContext, RequestContexts


class Version(NamedTuple):
    """Of one run, or of all."""

    name: str | None  # The one run's. None if it was removed.
    started: str  # Tells it from a later run that gets its id.
    digest: str
    unfinished: list[Row]

    def now(self, warehouse: Path) -> tuple[str, dict[str, Liveness]]:
        """A text that changes when a page would, and how each unfinished run stands."""
        states = liveness(warehouse, self.unfinished)
        return " ".join([self.digest, *(each.state for each in states.values())]), states


def version_of(context: RequestContext, run_id: int | None) -> Version:
    of_run = "WHERE $id IS NULL OR run_id = $id"
    [row] = context.lookup(
        "SELECT min(name) AS name, min(started_at)::VARCHAR AS started, "
        "bit_xor(hash(name, status, tags, size)) AS digest "
        "FROM main.runs LEFT JOIN (SELECT run_id, sum(bytes_consumed) AS size "
        f"FROM main.dump_files GROUP BY run_id) USING (run_id) {of_run}",
        id=run_id,
    )
    unfinished = context.lookup(f"FROM internal.unfinished_runs {of_run} ORDER BY name", id=run_id)
    return Version(row["name"], row["started"], str(row["digest"] or 0), unfinished)


class Versions:
    def __init__(self, contexts: RequestContexts) -> None:
        self._contexts = contexts
        self._lock = threading.Lock()
        self._stamp: object = None
        self._known: dict[int | None, Version] = {}

    def current(self, run_id: int | None) -> Version:
        with self._lock:
            stamp = _stamp(self._contexts.warehouse.path)
            if stamp is None or stamp != self._stamp:
                self._stamp, self._known = stamp, {}
            if run_id not in self._known:
                with self._contexts.enter() as context:
                    self._known[run_id] = version_of(context, run_id)
            return self._known[run_id]


def _stamp(path: Path) -> object:
    """A value that changes with every write to a warehouse file; None for a lake."""
    try:
        found = [file.stat() for file in (path, Path(f"{path}.wal")) if file.is_file()]
    except OSError:
        return None
    return [(stat.st_mtime_ns, stat.st_size) for stat in found] or None
