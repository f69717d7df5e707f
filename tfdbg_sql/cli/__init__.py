"""The command line. It only presents what `Warehouse` answers."""

from tfdbg_sql.cli.app import main

__all__ = ["main"]
