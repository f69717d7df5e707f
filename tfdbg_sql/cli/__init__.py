"""The command line. It only presents what `Warehouse` answers."""

import gc


def main() -> None:
    # Imports make many objects and no garbage: collecting during them, and again at exit, would
    # be a large part of a short command.
    gc.set_threshold(200_000)
    from tfdbg_sql.cli.app import app

    try:
        app(prog_name="tfdbg-sql")
    finally:
        gc.freeze()
