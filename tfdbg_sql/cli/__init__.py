"""The command line. It only presents what `Warehouse` answers."""

import gc
import io
import sys

from tfdbg_sql.startup import prepare_process


def main() -> None:
    prepare_process()
    from tfdbg_sql.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # What is piped is UTF-8 everywhere. What a terminal cannot show is spelled out.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        app(prog_name="tfdbg-sql")
    finally:
        gc.freeze()
