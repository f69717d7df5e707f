"""Ingests the recordings that are under way, for as long as pages are asked for."""

import threading
import time
from contextlib import suppress
from pathlib import Path

from tfdbg_sql.api.live import Note, notes
from tfdbg_sql.api.processes import processes
from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.errors import NoWarehouseError, TfdbgSqlError, WarehouseLockedError
from tfdbg_sql.report.terminal import say

_REST = 3  # Times as long as it worked, which leaves the machine to the training.
_WAIT_SECONDS = 5


class Follower:
    def __init__(self, warehouse: Path) -> None:
        self._warehouse = warehouse
        self._working = threading.Lock()
        self._due_at = 0.0

    def nudge(self) -> None:
        if time.monotonic() >= self._due_at and self._working.acquire(blocking=False):
            threading.Thread(target=self._catch_up, daemon=True).start()

    def wait(self) -> bool:
        """Until it is at rest. Says whether it was at work, and so may have held the warehouse."""
        was_working = self._working.locked()
        with self._working:
            return was_working

    def _catch_up(self) -> None:
        began = time.monotonic()
        try:
            for note in notes(self._warehouse):
                if size := note.news():  # One process cannot both read a file and write it.
                    child = processes().Process(target=_ingest, args=(self._warehouse, note, size))
                    child.start()
                    child.join()
        finally:
            self._due_at = (now := time.monotonic()) + _REST * (now - began)
            self._working.release()


def _ingest(path: Path, note: Note, size: int) -> None:
    warehouse, folders, name = Warehouse(path, wait=_WAIT_SECONDS), note.folders, note.name
    try:
        with suppress(NoWarehouseError):  # A run keeps a name that it was given meanwhile.
            known = {Path(run["path"] or "") for run in warehouse.runs()}
            name = None if known.intersection(folders) else name
        if folders:  # Or else the recording has ended, and ingests itself.
            warehouse.ingest(*folders, name=name)
    except (WarehouseLockedError, KeyboardInterrupt):
        return  # To be tried again. Ctrl-C is meant for the server.
    except TfdbgSqlError as error:
        say(f"Cannot follow a recording: {error}")
    note.mark_read(size)
