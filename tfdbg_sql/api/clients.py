"""Hands a warehouse to other clients: the DuckDB shell and SQLAlchemy."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from tfdbg_sql.store.base import Store

if TYPE_CHECKING:
    from sqlalchemy import Engine


def run_shell(store: Store, arguments: Sequence[str], *, write: bool) -> int:
    attach = store.sql_for_shell(write=write)
    # -P keeps a duckdb_cli.py of the current folder from standing in for the shell.
    command = [sys.executable, "-P", "-m", "duckdb_cli", "-cmd", attach, ":memory:", *arguments]
    with subprocess.Popen(command) as shell:
        while True:
            with suppress(KeyboardInterrupt):  # Ctrl-C stops the shell's query, not the shell.
                return shell.wait()


def create_engine(store: Store, *, write: bool) -> Engine:
    import sqlalchemy
    from duckdb_sqlalchemy import ConnectionWrapper

    class Held(ConnectionWrapper):
        def __init__(self) -> None:
            self._holding = ExitStack()
            super().__init__(self._holding.enter_context(store.open(write=write)))

        def close(self) -> None:
            super().close()
            self._holding.close()

    return sqlalchemy.create_engine("duckdb://", creator=Held, poolclass=sqlalchemy.NullPool)
