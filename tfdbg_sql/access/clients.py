"""Hands a warehouse to other clients: the DuckDB shell and SQLAlchemy."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.lake.locations import is_url, names_a_lake
from tfdbg_sql.store.connection import Connection, attach_statement

if TYPE_CHECKING:
    from sqlalchemy import Engine


def run_shell(path: Path, arguments: Sequence[str], *, write: bool) -> int:
    if is_url(path):
        raise TfdbgSqlError("the shell cannot read a lake at a URL; use `tfdbg-sql sql`, or a copy")
    if names_a_lake(path):
        from tfdbg_sql.lake.catalog import catalog_file
        from tfdbg_sql.lake.layout import Lake

        path = catalog_file(Lake(str(path)))
    attach = attach_statement(path, write=write)
    # -P keeps a duckdb_cli.py of the current folder from standing in for the shell.
    command = [sys.executable, "-P", "-m", "duckdb_cli", "-cmd", attach, ":memory:", *arguments]
    with subprocess.Popen(command) as shell:
        while True:
            with suppress(KeyboardInterrupt):  # Ctrl-C stops the shell's query, not the shell.
                return shell.wait()


def create_engine(open_warehouse: Callable[[], AbstractContextManager[Connection]]) -> Engine:
    import sqlalchemy
    from duckdb_sqlalchemy import ConnectionWrapper

    class Held(ConnectionWrapper):
        def __init__(self) -> None:
            self._holding = ExitStack()
            super().__init__(self._holding.enter_context(open_warehouse()))

        def close(self) -> None:
            super().close()
            self._holding.close()

    return sqlalchemy.create_engine("duckdb://", creator=Held, poolclass=sqlalchemy.NullPool)
