"""Gives each recording process a folder of its own, so that no dump overwrites another."""

import itertools
import json
import os
import time
from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.record.settings import Settings

_CLAIM = ".tfdbg-sql-claim"


def prepare(dump: str | os.PathLike[str] | None, label: str) -> Path:
    """The absolute dump folder, made now so that a bad path is refused before the program runs."""
    if dump is None:
        dump = Path("tfdbg-dumps", f"{label}-{time.strftime('%Y%m%d-%H%M%S')}")
    if "://" in os.fspath(dump):
        raise TfdbgSqlError(f"Cannot record into {dump}: choose a local folder.")
    folder = Path(dump).expanduser().absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TfdbgSqlError(
            f"Cannot record into {folder}: {error.strerror}. Choose another folder."
        ) from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise TfdbgSqlError(f"Cannot record into {folder}: it is read-only. Choose another folder.")
    return folder


def claim(settings: Settings) -> Path:
    """The dump folder itself if nobody has recorded there, or else a new `NAME-2` inside it."""
    root = Path(settings.dump)
    numbered = (root / f"{root.name}-{number}" for number in itertools.count(2))
    folder = next(filter(_take, itertools.chain([root], numbered)))
    if settings.folder_list:
        with Path(settings.folder_list).open("a") as listing:
            listing.write(json.dumps(str(folder)) + "\n")
    return folder


def claimed(folder_list: Path) -> list[Path]:
    """The folders that the processes of one recording took, in the order in which they began."""
    return [Path(json.loads(line)) for line in folder_list.read_text().splitlines()]


def _take(folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.glob("*.metadata")):
        return False
    try:
        (folder / _CLAIM).touch(exist_ok=False)  # Atomic, so one of two racing processes wins.
    except FileExistsError:
        return False
    return True
