"""Opens a warehouse, and first brings its format, library and links up to this release."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tfdbg_sql.api.upkeep import bring_up_to_date, is_up_to_date
from tfdbg_sql.errors import NoWarehouseError, TfdbgSqlError
from tfdbg_sql.lake.locations import names_a_lake
from tfdbg_sql.query.text import one_line
from tfdbg_sql.store import schema
from tfdbg_sql.store.connection import Connection, Patience, connect


@contextmanager
def open_warehouse(
    path: Path,
    *,
    write: bool = False,
    create: bool = False,
    patience: Patience | None = None,
    row_group_size: int | None = None,
) -> Iterator[Connection]:
    """A connection for one piece of work. DuckDB's errors leave the block as `TfdbgSqlError`."""
    patience = patience or Patience()
    with plain_errors(path):
        if names_a_lake(path):
            from tfdbg_sql.lake.catalog import open_lake

            with open_lake(str(path), write=write, notify=patience.notify) as connection:
                yield connection
            return
        if not schema.exists(path):
            if not create:
                raise NoWarehouseError(
                    f"there is no warehouse at {path}; make one with `tfdbg-sql ingest DUMP`, "
                    "or name another with --db"
                )
            _create(path)
        # Read-only first: merely opening a file for writing can change it.
        with connect(path, patience=patience) as connection:
            current = schema.is_current(connection, path)
            fresh = current and is_up_to_date(connection, path)
            if current and not fresh and not write and not os.access(path, os.W_OK):
                fresh = True
                if patience.notify:
                    patience.notify(
                        f"warning: {path} cannot be written, so it answers with the queries and "
                        "links of the release that made it; a copy would be brought up to date"
                    )
            if fresh and not write:
                yield connection
                return
        if not current:
            schema.upgrade(path, patience)
        with connect(
            path, write=True, patience=patience, row_group_size=row_group_size
        ) as connection:
            bring_up_to_date(connection, path)
            if write:
                yield connection
                return
        with connect(path, patience=patience) as connection:
            yield connection


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Turn what DuckDB raises into one line with a cause and a way out."""
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        raise TfdbgSqlError(_in_plain_words(error, path)) from error
    except RuntimeError as error:
        if str(error) == "Query interrupted":  # DuckDB's word for Ctrl-C.
            raise KeyboardInterrupt from None
        raise


def _in_plain_words(error: duckdb.Error, path: Path) -> str:
    reason = one_line(error)
    if any(sign in reason for sign in ("No space left", "quota exceeded", "File too large")):
        return f"no room is left on the disk for {path}; free some space and try again"
    if isinstance(error, duckdb.OutOfMemoryException):
        return f"ran out of memory; ask for fewer rows or runs, or free some memory ({reason})"
    if "read-only mode" in reason:
        return "this statement would change the warehouse; add --write to allow that"
    return reason


def _create(path: Path) -> None:
    from tfdbg_sql.access.blank import blank_file

    try:
        blank = blank_file()
    except (OSError, duckdb.IOException, TfdbgSqlError):
        blank = None  # The cache is only a shortcut. If the fault lies elsewhere, it comes again.
    schema.create(path, blank)
