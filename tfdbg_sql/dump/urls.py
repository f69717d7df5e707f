"""Lists and reads what lies at a URL, through fsspec."""

import errno
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from typing import Any, BinaryIO

from tfdbg_sql.dump.archives import no_scratch_room, parts_of
from tfdbg_sql.dump.listing import Listing, is_dump_name
from tfdbg_sql.dump.ranges import open_ranges
from tfdbg_sql.errors import TfdbgSqlError

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "gcs": "gcs"}
_DOWNLOAD_BYTES = 8 << 20
_TIME_KEYS = ("mtime", "LastModified", "last_modified", "updated", "created")


def without_secrets(url: str) -> str:
    """What may be shown and stored: no password, and no signature of a link."""
    url = re.sub(r"(://[^/:@]*):[^/]*@", r"\1@", url)
    return url.partition("?")[0] if url.startswith("http") else url


class Remote:
    """A file or folder at a URL. Whatever goes wrong on the way there is an OSError."""

    def __init__(self, url: str) -> None:
        self.url = without_secrets(url).rstrip("/")
        with self._plain_errors():
            self._store, self._path = store_of(url)
            self._store.invalidate_cache()

    def is_file(self) -> bool:
        with self._plain_errors():
            return bool(self._store.isfile(self._path))

    def list(self, *, below: bool = True) -> Listing:
        listing = Listing(self.url, self.url.rpartition("/")[2])
        root = self._path.rstrip("/")
        with self._plain_errors():
            found = self._store.find(self._path, maxdepth=None if below else 1, detail=True)
            if not found:
                self._store.ls(self._path)  # `find` hides that a folder is absent or forbidden.
            for path, info in sorted(found.items()):
                *folder, name = parts_of(path.removeprefix(root)) or [listing.name]
                listing.names.append(name)
                if is_dump_name(name):
                    size = self._store.size(path) if info["size"] is None else info["size"]
                    opener = partial(open_ranges, partial(self._fetch, path), int(size))
                    listing.add(tuple(folder), name, int(size), _modified(info), opener)
        return listing

    @contextmanager
    def download(self) -> Iterator[BinaryIO]:
        """A copy of the file, in a scratch file that has no name."""
        with tempfile.TemporaryFile() as copy:
            for data in self._stream():
                try:
                    copy.write(data)
                except OSError as error:
                    raise no_scratch_room(error) from error
            yield copy

    def _stream(self) -> Iterator[bytes]:
        # Without a block size of 0, fsspec asks a web server for ranges, which not all can serve.
        options = {"block_size": 0} if self.url.startswith("http") else {}
        with self._plain_errors(), self._store.open(self._path, "rb", **options) as file:
            while data := file.read(_DOWNLOAD_BYTES):
                yield data

    def _fetch(self, path: str, start: int, end: int) -> bytes:
        with self._plain_errors():
            data: bytes = self._store.cat_file(path, start=start, end=end)
        # A web server that knows no ranges sends the whole file.
        return data[start:end] if len(data) > end - start else data

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        """Each store raises classes of its own."""
        try:
            yield
        except TfdbgSqlError:
            raise
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, "there is nothing there", self.url) from error
        except Exception as error:
            reason = re.sub(r"\?\S+", "", str(error).partition("\n")[0]) or type(error).__name__
            raise OSError(errno.EIO, without_secrets(reason), self.url) from error


def store_of(url: str, **options: Any) -> tuple[Any, str]:
    scheme = url.partition("://")[0].rpartition("::")[2].lower()
    try:
        import fsspec

        if scheme not in fsspec.available_protocols() and scheme not in fsspec.registry:
            raise TfdbgSqlError(f"fsspec knows no {scheme}:// URLs; copy the dump to this machine")
        store, path = fsspec.core.url_to_fs(url, **options)
    except ImportError as error:
        extra = _EXTRAS.get(scheme, "remote")
        raise TfdbgSqlError(
            f"{scheme}:// URLs need a package that is missing ({error}); "
            f"install that, or tfdbg-sql with its extra [{extra}]"
        ) from error
    return store, path


def _modified(info: dict[str, Any]) -> float:
    """0 where a store does not say. A change then shows by the size alone."""
    stamp = next((info[key] for key in _TIME_KEYS if info.get(key)), 0.0)
    with suppress(ValueError, TypeError):
        stamp = datetime.fromisoformat(stamp) if isinstance(stamp, str) else stamp
        return stamp.timestamp() if isinstance(stamp, datetime) else float(stamp)
    return 0.0
