"""The command line. It only presents what `Warehouse` answers."""

import gc
import io
import sys


def main() -> None:
    # Imports make many objects and no garbage: collecting during them, and again at exit, would
    # be a large part of a short command.
    gc.set_threshold(200_000)
    from tfdbg_sql.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is piped is UTF-8 everywhere. What a terminal cannot show is spelled out.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="tfdbg-sql")
    finally:
        gc.freeze()
