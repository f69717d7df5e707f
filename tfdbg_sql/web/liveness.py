"""Whether a run whose dump has no end is still being recorded."""

import time
from pathlib import Path
from typing import NamedTuple

from tfdbg_sql.api.live import Note, notes
from tfdbg_sql.query.runner import Row

_QUIET_SECONDS = 15
_ORPHAN_SECONDS = 3  # A script may outlive its `record`, but mostly they are killed together.


class Liveness(NamedTuple):
    state: str
    words: str


_LIVE = Liveness("live", "It is being recorded, and this page follows it.")
_PAUSED = Liveness("paused", "Its program lives, and has written nothing for a while.")
_CUT_OFF = Liveness("cut off", "Its program was killed before the recording could end.")
_UNKNOWN = Liveness("paused or cut off", "Its dump has no end, and nothing new has been ingested.")


def liveness(warehouse: Path, unfinished: list[Row]) -> dict[str, Liveness]:
    """By the run's name, from rows of `unfinished_runs`."""
    noted = {folder: note for note in notes(warehouse) for folder in note.folders}
    return {run["name"]: _state(run, noted.get(Path(run["path"] or ""))) for run in unfinished}


def _state(run: Row, note: Note | None) -> Liveness:
    if run["is_killed"]:
        return _CUT_OFF
    changes = [run["modified"] or 0]
    if note is None:
        return _LIVE if time.time() - max(changes) < _QUIET_SECONDS else _UNKNOWN
    # The server will ingest what is there.
    changes += (file.stat().st_mtime for file in Path(run["path"]).glob("tfdbg_events.*"))
    quiet = time.time() - max(changes)
    if note.is_held:
        return _LIVE if quiet < _QUIET_SECONDS else _PAUSED
    return _LIVE if quiet < _ORPHAN_SECONDS else _CUT_OFF
