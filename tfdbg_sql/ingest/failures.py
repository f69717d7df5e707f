"""Tells the failure of one dump, after which the others are still read, from that of the ingest."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from tfdbg_sql.dump.listing import unreadable
from tfdbg_sql.errors import TfdbgSqlError

# Ctrl-C, or trouble with the warehouse, such as a full disk. The next dump would fare no better.
_FATAL = (
    duckdb.InterruptException,
    duckdb.IOException,
    duckdb.TransactionException,
    duckdb.FatalException,
    duckdb.InternalException,
    duckdb.CatalogException,
)


@contextmanager
def noting_failure(folder: str, failures: list[str]) -> Iterator[None]:
    """If the block fails on the dump in `folder`, add a line to `failures` and go on."""
    try:
        yield
    except _FATAL:
        raise
    except OSError as error:
        failures.append(unreadable(error))
    except TfdbgSqlError as error:
        failures.append(str(error))
    except (MemoryError, duckdb.OutOfMemoryException):
        failures.append(f"ran out of memory on the dump in {folder}; free some and ingest again")
    except Exception as error:
        if _was_interrupted(error):
            raise KeyboardInterrupt from None
        reason = f"{type(error).__name__}: {error}".partition("\n")[0]
        failures.append(f"cannot ingest {folder} ({reason}); that is a bug, please report it")


def _was_interrupted(error: BaseException | None) -> bool:
    """Whether an error stands for Ctrl-C, which DuckDB and Arrow report as their own."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt) or "KeyboardInterrupt" in str(error):
            return True
        if str(error) == "Query interrupted":
            return True
        error = error.__cause__ or error.__context__
    return False
