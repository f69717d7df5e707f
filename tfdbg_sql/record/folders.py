"""Gives each recording process a folder of its own, so that no dump overwrites another."""

import contextlib
import itertools
import json
import os
import tempfile
import time
from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.record.settings import Settings

_CLAIM = ".tfdbg-sql-claim"


def choose(dump: str | os.PathLike[str] | None, label: str) -> str:
    if dump is None:
        dump = _unused(f"{label}-{time.strftime('%Y%m%d-%H%M%S')}")
    if "://" in os.fspath(dump):
        raise TfdbgSqlError(f"cannot record into {dump}; choose a local folder")
    return str(Path(dump).expanduser().resolve())


def _unused(name: str) -> Path:
    """The runs of a sweep begin within one second, and must not record into each other's folder."""
    folder, numbers = Path("tfdbg-dumps", name), itertools.count(2)
    with contextlib.suppress(OSError):  # `prepare` says why.
        folder.parent.mkdir(exist_ok=True)
        while True:
            with contextlib.suppress(FileExistsError):
                folder.mkdir()
                break
            folder = folder.with_name(f"{name}-{next(numbers)}")
    return folder


def prepare(settings: Settings) -> None:
    """Makes the dump folder, so that a bad path is refused before the program has run."""
    try:
        settings.dump.encode()  # TensorFlow's writer takes only UTF-8.
        Path(settings.dump).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=settings.dump).close()
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", "its name is not UTF-8")
        raise TfdbgSqlError(
            f"cannot record into {settings.dump} ({reason}); choose another folder"
        ) from None


def remove_if_empty(settings: Settings) -> None:
    with contextlib.suppress(OSError):
        Path(settings.dump).rmdir()


def claim(settings: Settings) -> Path:
    """The dump folder itself if nobody has recorded in or below it, or else a new `NAME-2`."""
    root = Path(settings.dump)
    numbered = (root / f"{root.name}-{number}" for number in itertools.count(2))
    folder = next(filter(_take, itertools.chain([root], numbered)))
    if settings.folder_list:
        with Path(settings.folder_list).open("a") as listing:
            listing.write(json.dumps([str(folder), os.getpid()]) + "\n")
    return folder


def claimed(folder_list: Path) -> dict[Path, int]:
    """The folders that the processes of one recording took, in their order, each with its pid."""
    entries = map(json.loads, folder_list.read_text().splitlines())
    return {Path(folder): pid for folder, pid in entries}


def outermost(folders: list[Path]) -> list[Path]:
    """Enough to name them all to `ingest`, which also looks inside."""
    return [folder for folder in folders if folder.parent not in folders]


def _take(folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.rglob("*.metadata")):  # A dump further down would be ingested with ours.
        return False
    try:
        (folder / _CLAIM).touch(exist_ok=False)  # Atomic, so one of two racing processes wins.
    except FileExistsError:
        return False
    return True
