"""What lies under a location, be that a folder, an archive or a URL."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import BinaryIO

from tfdbg_sql.dump.file_sets import KINDS, DumpFile

Folder = tuple[str, ...]  # The way down from the location; empty for the location itself.
Opener = Callable[[], BinaryIO]


@dataclass
class Listing:
    root: str  # Absolute. Paths are made from it to be shown and stored, never to be opened.
    name: str  # For a dump that lies in the root itself.
    separator: str = "/"
    dump_files: dict[Folder, dict[str, DumpFile]] = field(default_factory=lambda: defaultdict(dict))
    names: list[str] = field(default_factory=list)  # Of all files, to say what was found instead.
    failures: list[str] = field(default_factory=list)

    def path_of(self, *parts: str) -> str:
        root = self.root.rstrip(self.separator) if parts else self.root
        return printable(self.separator.join([root, *parts]))

    def add(self, folder: Folder, name: str, size: int, modified: float, opener: Opener) -> None:
        self.dump_files[folder][name] = DumpFile(
            self.path_of(*folder, name), size, modified, opener
        )


def is_dump_name(name: str) -> bool:
    """macOS puts a `._` file beside each file that it copies to a foreign disk or an archive."""
    return name.rpartition(".")[2] in KINDS and not name.startswith("._")


def printable(name: str) -> str:
    """A file's name as valid text. Bytes that are not UTF-8 stay visible as escapes."""
    return name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def unreadable(error: OSError) -> str:
    return printable(f"cannot read {error.filename or 'a dump'}: {error.strerror or error}")
