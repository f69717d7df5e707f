"""Whether a run whose dump has no end is still being recorded."""

import time
from pathlib import Path
from typing import NamedTuple

from tfdbg_sql.api.live import notes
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
    states = {}
    for run in unfinished:
        folder, changes = Path(run["path"] or ""), [run["modified"] or 0]
        if note := noted.get(folder):  # The server will ingest what is there.
            changes += (file.stat().st_mtime for file in folder.glob("tfdbg_events.*"))
        is_held = note is not None and note.is_held
        if run["is_killed"]:
            states[run["name"]] = _CUT_OFF
        elif time.time() - max(changes) < (
            _QUIET_SECONDS if is_held or not note else _ORPHAN_SECONDS
        ):
            states[run["name"]] = _LIVE
        else:
            states[run["name"]] = _UNKNOWN if not note else _PAUSED if is_held else _CUT_OFF
    return states
