"""The store that is one DuckDB file. Opening it brings it up to this release."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from tfdbg_sql.errors import NoWarehouseError, TfdbgSqlError
from tfdbg_sql.store import schema
from tfdbg_sql.store.base import Store
from tfdbg_sql.store.cache import cached_file, digest
from tfdbg_sql.store.connection import Connection, connect


class FileStore(Store):
    @contextmanager
    def open(
        self, *, write: bool = False, create: bool = False, row_group_size: int | None = None
    ) -> Iterator[Connection]:
        path = self.path
        with self.plain_errors():
            is_ready = not schema.exists(path) and self._create(create)
            if write and not _is_writable(path):
                raise TfdbgSqlError(
                    f"cannot change {path}: both it and its folder must be writable, "
                    "since DuckDB keeps a log beside it"
                )
            if not is_ready:  # Read-only first: merely opening a file for writing can change it.
                with connect(path, wait=self.wait) as connection:
                    has_format = schema.is_current(connection, path)
                    is_ready = has_format and self.release.is_up_to_date(connection, path)
                    if is_ready and not write:
                        yield connection
                        return
                    if not _is_writable(path):
                        path, is_ready = self._updated_copy(), True
            if not is_ready:
                if not has_format:
                    self.wait.notify(
                        f"Bringing {path} to this release's format, which older ones refuse"
                    )
                self._update(path)
            with connect(
                path, write=write, wait=self.wait, row_group_size=row_group_size
            ) as opened:
                yield opened

    def _create(self, is_allowed: bool) -> bool:
        """Make the file, and say whether it is now this release's blank one."""
        if not is_allowed:
            raise NoWarehouseError(
                f"there is no warehouse at {self.path}; make one with `tfdbg-sql record SCRIPT` "
                "or `tfdbg-sql ingest DUMP`, or name another with --db"
            )
        blank = None
        # The cache is only a shortcut. If the fault lies elsewhere, it comes again.
        with suppress(OSError, duckdb.IOException, TfdbgSqlError):
            blank = self.release.blank_file()
        return schema.create(self.path, blank) and blank is not None

    def _update(self, file: Path) -> None:
        schema.upgrade(file, self.wait)
        with connect(file, write=True, wait=self.wait) as connection:
            self.release.bring_up_to_date(connection, self.path)

    def _updated_copy(self) -> Path:
        """A copy in the cache, made anew if the file changes. Call it while the file is held."""
        source = self.path.resolve()
        # A killed writer leaves a log. The file is copied last, since closing it drops our lock.
        suffixes = [suffix for suffix in (".wal", "") if Path(f"{source}{suffix}").exists()]
        stats = [Path(f"{source}{suffix}").stat() for suffix in suffixes]
        state = digest(self.release.key(), [(stat.st_size, stat.st_mtime_ns) for stat in stats])

        def make(draft: Path) -> None:
            self.wait.notify(
                f"{self.path} is from another release and cannot be written, so a copy of it is "
                f"brought up to date in {draft.parent.parent}"
            )
            for suffix in suffixes:
                shutil.copyfile(f"{source}{suffix}", f"{draft}{suffix}")
            draft.chmod(0o600)  # Others may not be allowed to read the original.
            self._update(draft)

        try:
            return cached_file(f"copy-{digest(str(source))}", state, make)
        except OSError as error:
            raise TfdbgSqlError(
                f"cannot copy {self.path} to bring it up to date: {error.strerror}; "
                "set XDG_CACHE_HOME to a folder with room for it"
            ) from error


def _is_writable(path: Path) -> bool:
    """Whether DuckDB can change the file, for which it writes a log beside it."""
    return os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)
