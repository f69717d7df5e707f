"""Finds the file sets at a location: a folder, a file of a dump, an archive, or a URL of any."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from tfdbg_sql.dump import archives
from tfdbg_sql.dump.file_sets import DumpFile, FileSet
from tfdbg_sql.dump.folders import list_folder
from tfdbg_sql.dump.listing import Listing, is_dump_name, printable, unreadable
from tfdbg_sql.dump.locations import is_url
from tfdbg_sql.dump.urls import Remote, without_secrets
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


class NoDumpError(TfdbgSqlError):
    """A location holds no dump that can be read, or none yet."""


def find_file_sets(location: str, failures: list[str] | None = None) -> list[FileSet]:
    """The sets at a location and all below it, or the one set that a file belongs to.

    A part that cannot be read adds a line to `failures`; without that list, it is an error.
    """
    if not location:  # As an unset shell variable leaves it. It must not mean the current folder.
        raise TfdbgSqlError("a path is empty; name a dump, or . for this folder")
    shown = printable(without_secrets(location) if is_url(location) else location)
    try:
        listing = _list(location)
    except FileNotFoundError:
        raise NoDumpError(f"{shown} does not exist") from None
    except OSError as error:
        raise NoDumpError(unreadable(error)) from error
    sets = list(_sets_in(listing))
    if listing.failures and (failures is None or not sets):
        raise NoDumpError(listing.failures[0])
    if not sets:
        raise NoDumpError(f"no Debugger V2 dump in {shown}: found {_describe(listing.names)}")
    if failures is not None:
        failures += listing.failures
    return sets


def is_archive(location: str) -> bool:
    """Whether a location is an archive, or a folder within one."""
    try:
        return _split_archive(_absolute(location)) is not None
    except OSError:
        return False


def is_gone(path: str) -> bool:
    """Whether a file that was found here before is known to be no more. Asks no other machine."""
    return not (is_url(path) or os.path.exists(path) or is_archive(path))  # noqa: PTH110  Never raises.


def _absolute(location: str) -> str:
    if location.startswith("file://"):
        location = unquote(urlsplit(location).path)
    if is_url(location):
        return location
    return os.path.abspath(os.path.expanduser(location))  # noqa: PTH100, PTH111  Keeps symlinks.


def _is_file(location: str) -> bool:
    return Remote(location).is_file() if is_url(location) else Path(location).is_file()


def _split_archive(location: str) -> tuple[str, str] | None:
    """The archive that a location names, and the rest of the way within it."""
    path, mark, query = location.partition("?" if location.startswith("http") else "\0")
    for suffix in archives.SUFFIX.finditer(path):
        archive = path[: suffix.end()] + mark + query
        if _is_file(archive):
            return archive, path[suffix.end() :]
    return None


def _list(location: str) -> Listing:
    location = _absolute(location)
    folder, name = os.path.split(location)
    if split := _split_archive(location):
        archive, inner = split
        within = archives.parts_of(inner)
        if not (within and is_dump_name(within[-1])):
            return _list_archive(archive, within)
        return _one_set(_list_archive(archive, within[:-1]), name)
    if is_url(location):
        if is_dump_name(name) and _is_file(location):
            return _one_set(Remote(folder).list(below=False), name)
        return Remote(location).list()
    Path(location).stat()
    if Path(location).is_dir():
        return list_folder(Path(location))
    return _one_set(list_folder(Path(folder), below=False), name)


def _list_archive(archive: str, within: tuple[str, ...]) -> Listing:
    if is_url(archive):
        remote = Remote(archive)
        with remote.download() as copy:
            return archives.list_archive(copy, remote.url, 0.0, within)
    with Path(archive).open("rb") as file:
        return archives.list_archive(file, archive, Path(archive).stat().st_mtime, within)


def _one_set(listing: Listing, name: str) -> Listing:
    """Keep only the files that belong with the one of this name."""
    prefix = name.rpartition(".")[0]
    files = {n: f for n, f in listing.dump_files[()].items() if n.rpartition(".")[0] == prefix}
    listing.dump_files, listing.names = {(): files}, [name]
    return listing


def _sets_in(listing: Listing) -> Iterator[FileSet]:
    for folder, files in listing.dump_files.items():
        by_prefix: dict[str, dict[str, DumpFile]] = defaultdict(dict)
        for name in sorted(files):
            prefix, _, kind = name.rpartition(".")
            by_prefix[printable(prefix)][kind] = files[name]
        run_name = printable("/".join(folder) or listing.name or "run")
        for prefix, by_kind in by_prefix.items():
            found = FileSet(listing.path_of(*folder), prefix, run_name, by_kind)
            try:
                if found.is_dump():
                    yield found
            except OSError as error:
                listing.failures.append(unreadable(error))


def _describe(names: list[str]) -> str:
    """What was found in place of a dump, and the way out."""
    if packed := next(filter(archives.SUFFIX.search, names), None):
        return f"the archive {printable(packed)}, which is read only if you name it"
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    others = "only " + printable(", ".join(names[:3])) + more if names else "no files"
    lookalikes = (what for sign, what in _LOOKALIKES.items() if any(sign in n for n in names))
    return f"{next(lookalikes, others)}; {_HOW_TO_RECORD}"
