"""Lists a folder of this machine."""

import os
from collections import deque
from functools import partial
from pathlib import Path
from typing import cast

from tfdbg_sql.dump.listing import Folder, Listing, Opener, is_dump_name, unreadable


def list_folder(root: Path, *, below: bool = True) -> Listing:
    """Follows symlinks, but never in a circle. What cannot be read is noted and passed over."""
    listing = Listing(str(root), root.name, os.sep)
    seen: set[Path] = set()
    # Symlinks wait until the end, so that a dump goes by its real name and not by `latest`.
    waiting: deque[Folder] = deque([()])
    while waiting:
        folder = waiting.popleft()
        path = root.joinpath(*folder)
        real = path.resolve()
        if real in seen:
            continue
        seen.add(real)
        inner = _list_files(listing, folder, path)
        if below:
            waiting.extendleft((*folder, e.name) for e in reversed(inner) if not e.is_symlink())
            waiting.extend((*folder, e.name) for e in inner if e.is_symlink())
    return listing


def _list_files(listing: Listing, folder: Folder, path: Path) -> list[os.DirEntry[str]]:
    """Add the files of one folder, and return the folders in it."""
    inner = []
    try:
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if _is_folder(entry):
                inner.append(entry)
                continue
            listing.names.append(entry.name)
            file = Path(entry)
            if is_dump_name(entry.name) and file.is_file():
                status = file.stat()  # On NTFS, that of the entry lags while a file is written.
                opener = cast(Opener, partial(file.open, "rb"))
                listing.add(folder, entry.name, status.st_size, status.st_mtime, opener)
    except FileNotFoundError:
        pass  # Removed as we looked.
    except OSError as error:
        listing.failures.append(unreadable(error))
    return inner


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A symlink to itself.
        return False
