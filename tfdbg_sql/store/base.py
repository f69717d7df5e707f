"""The interface of the two places that hold runs: a DuckDB file, and a Parquet lake."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from tfdbg_sql.store.connection import CATALOG, Connection, LockWait, attach_statement, plain_errors
from tfdbg_sql.store.release import Release


@dataclass(frozen=True)
class Store(ABC):
    """Runs, as the tables of the schema `internal`. `locations.store_at` picks the kind."""

    path: Path
    release: Release
    wait: LockWait = field(default_factory=LockWait)

    @abstractmethod
    def open(
        self, *, write: bool = False, create: bool = False, row_group_size: int | None = None
    ) -> AbstractContextManager[Connection]:
        """Connect, with all up to date. DuckDB's errors leave the block as `TfdbgSqlError`."""

    def plain_errors(self) -> AbstractContextManager[None]:
        """Within the block, what DuckDB raises about this store becomes one plain line."""
        return plain_errors(self.path)

    def sql_for_shell(self, *, write: bool) -> str:
        """SQL with which another process attaches the DuckDB file that `open` connects to."""
        with self.open(write=write) as connection:
            [(file,)] = connection.execute(
                f"SELECT path FROM duckdb_databases() WHERE database_name = '{CATALOG}'"
            ).fetchall()
        return attach_statement(Path(file), write=write)
