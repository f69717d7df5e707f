"""Tells `serve` of the recordings that are under way, by notes in a folder beside the warehouse.

So a recording pays nothing for being shown live unless someone looks.
"""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from tfdbg_sql.record import folders

_KEPT_SECONDS = 7 * 86400  # The note of a recording that was killed.


@dataclass(frozen=True)
class Note:
    path: Path

    @property
    def folders(self) -> list[Path]:
        """Those of the processes that have begun to record."""
        with suppress(OSError, ValueError):  # It may have gone, or be half written.
            return list(folders.claimed(self.path / "folders"))
        return []

    @property
    def name(self) -> str | None:
        return self._read("name") or None

    @property
    def is_held(self) -> bool:
        """Whether the recording's process lives. The system drops the lock of one that dies."""
        try:
            with FileLock(self.path / "lock", timeout=0):
                return False
        except (Timeout, OSError):
            return True

    def news(self) -> int | None:
        """The size of the dumps, if that is not the one that was marked as read."""
        with suppress(OSError):
            size = sum(f.stat().st_size for d in self.folders for f in d.glob("tfdbg_events.*"))
            return size if str(size) != self._read("size") else None
        return None

    def mark_read(self, size: int) -> None:
        with suppress(OSError):
            (self.path / "size").write_text(str(size))

    def _read(self, part: str) -> str:
        with suppress(OSError):
            return os.fsdecode((self.path / part).read_bytes())
        return ""


def notes(warehouse: Path) -> list[Note]:
    return [Note(listing.parent) for listing in _home(warehouse).glob("*/folders")]


@contextmanager
def announced(warehouse: Path, name: str | None) -> Iterator[str | None]:
    """Keeps a note for the block. Gives its `folder_list`, or None where none can be written."""
    home, listing = _home(warehouse), None
    with ExitStack() as leaving:
        with suppress(OSError):
            home.mkdir(exist_ok=True)
            leaving.callback(_tidy, home)
            note = Path(tempfile.mkdtemp(dir=home)).absolute()
            leaving.callback(shutil.rmtree, note, ignore_errors=True)
            leaving.enter_context(FileLock(note / "lock"))
            (note / "name").write_bytes(os.fsencode(name or ""))
            (note / "folders").touch()
            listing = str(note / "folders")
        yield listing


def _home(warehouse: Path) -> Path:
    return Path(f"{warehouse}.live").absolute()


def _tidy(home: Path) -> None:
    with suppress(OSError):
        for note in map(Note, home.iterdir()):
            if time.time() - note.path.stat().st_mtime > _KEPT_SECONDS and not note.is_held:
                shutil.rmtree(note.path)
        home.rmdir()
