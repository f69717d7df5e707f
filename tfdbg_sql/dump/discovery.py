"""Finds the file sets under a path."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tfdbg_sql.dump.file_sets import KINDS, DumpFile, FileSet
from tfdbg_sql.errors import TfdbgSqlError

_HOW_TO_RECORD = (
    "record one with `tfdbg-sql record SCRIPT`, or with tf.debugging.experimental."
    'enable_dump_debug_info(DIR, tensor_debug_mode="FULL_HEALTH", circular_buffer_size=-1)'
)
_LOOKALIKES = {
    "_tfdbg_": "a dump of the first TensorFlow debugger (tfdbg v1), which has another format",
    "tfevents": "TensorBoard summaries, which hold no ops",
    "saved_model.pb": "a SavedModel",
}


def find_file_sets(location: str) -> list[FileSet]:
    """The sets in a folder and all below it, or the one set that a file belongs to."""
    path = Path(os.path.abspath(Path(location).expanduser()))  # noqa: PTH100  Keeps symlinks.
    if not path.exists():
        raise TfdbgSqlError(f"{location} does not exist")
    if path.is_dir():
        listings = list(_walk(path, set()))
        sets = [found for folder, names in listings for found in _sets_in(folder, names, path)]
        names = [name for _, names in listings for name in names]
    else:
        siblings = _sets_in(path.parent, [file.name for file in path.parent.iterdir()], path.parent)
        sets = [found for found in siblings if path.name.rpartition(".")[0] == found.prefix]
        names = [path.name]
    if not sets:
        raise TfdbgSqlError(
            f"no Debugger V2 dump in {location}: found {_describe(names)}; {_HOW_TO_RECORD}"
        )
    return sets


def _walk(folder: Path, seen: set[Path]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with the names of its files. Follows symlinks, but never in a circle."""
    seen.add(folder.resolve())
    entries = sorted(os.scandir(folder), key=lambda entry: (entry.is_symlink(), entry.name))
    yield folder, [entry.name for entry in entries if not _is_folder(entry)]
    for entry in entries:
        if _is_folder(entry) and Path(entry).resolve() not in seen:
            yield from _walk(Path(entry), seen)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A symlink to itself.
        return False


def _sets_in(folder: Path, names: list[str], given: Path) -> list[FileSet]:
    by_prefix: dict[str, dict[str, DumpFile]] = defaultdict(dict)
    for name in sorted(names):
        prefix, _, kind = name.rpartition(".")
        path = folder / name
        if kind in KINDS and not name.startswith("._") and path.is_file():
            status = path.stat()
            opener = partial(path.open, "rb")
            by_prefix[prefix][kind] = DumpFile(str(path), status.st_size, status.st_mtime, opener)
    name = folder.relative_to(given).as_posix() if folder != given else folder.name or "run"
    sets = (FileSet(str(folder), prefix, name, files) for prefix, files in by_prefix.items())
    return [found for found in sets if found.is_dump()]


def _describe(names: list[str]) -> str:
    for sign, description in _LOOKALIKES.items():
        if any(sign in name for name in names):
            return description
    if not names:
        return "no files"
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return "only " + ", ".join(names[:3]) + more
