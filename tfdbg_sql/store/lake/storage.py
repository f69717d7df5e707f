"""The few things that a lake asks of a disk or an object store. A file appears whole, or not."""

import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfdbg_sql.dump.locations import is_url
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.schema import publish

_PAUSES = (0.1, 0.3, 1.0)  # Seconds between tries.


@contextmanager
def _plain_errors(root: str, name: str = "") -> Iterator[None]:
    try:
        yield
    except TfdbgSqlError:
        raise
    except Exception as error:  # Each object store's library has errors of its own.
        text = getattr(error, "strerror", None) or str(error) or type(error).__name__
        reason = text.splitlines()[0] + (f" ({name})" if name else "")
        raise TfdbgSqlError(f"cannot use the lake at {root}: {reason}") from error


def storage_at(location: str) -> "Storage":
    return ObjectStore(location) if is_url(location) else Disk(location)


class Disk:
    """The files under a root folder. Their names are relative to it, with slashes."""

    def __init__(self, root: str) -> None:
        self.root = root

    def files(self, folder: str) -> Iterator[str]:
        """All files below a folder."""

        def fail(error: OSError) -> None:
            if not isinstance(error, FileNotFoundError):  # An unreadable run must not go unseen.
                raise error

        start = len(self.root.rstrip(os.sep)) + 1
        with _plain_errors(self.root):
            for parent, _, names in os.walk(Path(self.root, folder), onerror=fail):
                yield from (f"{parent}/{name}"[start:].replace(os.sep, "/") for name in names)

    def read(self, name: str, start: int = 0, end: int | None = None) -> bytes | None:
        """The content of a file or a stretch of it, or None if there is no such file."""
        with (
            _plain_errors(self.root, name),
            suppress(FileNotFoundError, NotADirectoryError),
            open(f"{self.root}/{name}", "rb") as file,  # noqa: PTH123 (Path is slow)
        ):
            file.seek(start)
            return file.read(-1 if end is None else end - start)
        return None

    def size(self, name: str) -> int | None:
        with _plain_errors(self.root, name), suppress(FileNotFoundError, NotADirectoryError):
            return os.path.getsize(f"{self.root}/{name}")  # noqa: PTH202
        return None

    def create(self, name: str, content: bytes) -> None:
        """Write a small file unless it exists. Of several rivals, one wins."""
        with self._draft(name) as (draft, target):
            draft.write_bytes(content)
            _flush(draft)
            publish(draft, target)

    def put(self, source: Path, name: str) -> None:
        """Store a local file, which may be gone afterwards."""
        with self._draft(name) as (draft, target):
            shutil.move(source, draft, copy_function=shutil.copyfile)
            _flush(draft)
            draft.replace(target)

    def remove(self, name: str) -> None:
        with _plain_errors(self.root):
            Path(self.root, name).unlink(missing_ok=True)

    @contextmanager
    def _draft(self, name: str) -> Iterator[tuple[Path, Path]]:
        """Where to write a file first, and its place. Spark and `*.parquet` skip such a draft."""
        target = Path(self.root, name)
        draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
        with _plain_errors(self.root):
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                yield draft, target
            finally:
                draft.unlink(missing_ok=True)


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


class ObjectStore:
    """Like `Disk`, at a URL. It needs no drafts: an object shows only once it is uploaded."""

    def __init__(self, root: str) -> None:
        from tfdbg_sql.dump.urls import store_of

        self.root = root
        with _plain_errors(self.root):
            # Other writers change the lake, so no listing may be remembered.
            self._store, self._prefix = store_of(root, use_listings_cache=False)

    def files(self, folder: str) -> list[str]:
        with _plain_errors(self.root), suppress(FileNotFoundError):
            found = self._store.find(self._key(folder).rstrip("/"))
            return [key[len(self._key("")) :] for key in found if not key.endswith("/")]
        return []

    def read(self, name: str, start: int = 0, end: int | None = None) -> bytes | None:
        with _plain_errors(self.root, name), suppress(FileNotFoundError):
            return bytes(self._store.cat_file(self._key(name), start=start or None, end=end))
        return None

    def size(self, name: str) -> int | None:
        with _plain_errors(self.root, name), suppress(FileNotFoundError):
            return int(self._store.size(self._key(name)))
        return None

    def create(self, name: str, content: bytes) -> None:
        """S3 tells a loser 412, or 409 while its rival is still writing and may yet fail."""
        with _plain_errors(self.root):
            for pause in (*_PAUSES, None):
                try:
                    self._store.pipe_file(self._key(name), content, mode="create")
                    return
                except OSError as error:
                    if isinstance(error, FileExistsError) or self._store.exists(self._key(name)):
                        return
                    if pause is None or isinstance(error, PermissionError | FileNotFoundError):
                        raise
                    time.sleep(pause)

    def put(self, source: Path, name: str) -> None:
        with _plain_errors(self.root):
            self._store.put_file(str(source), self._key(name))

    def remove(self, name: str) -> None:
        with _plain_errors(self.root), suppress(FileNotFoundError):
            self._store.rm_file(self._key(name))

    def _key(self, name: str) -> str:
        return f"{self._prefix.rstrip('/')}/{name}"


Storage = Disk | ObjectStore
