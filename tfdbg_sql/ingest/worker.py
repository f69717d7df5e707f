"""The process that ingests one group of runs into a scratch warehouse; see `groups`."""

import os
import pickle
import shutil
import sys
import threading
from pathlib import Path

from tfdbg_sql.startup import prepare_process


def main(task: Path) -> None:
    prepare_process()
    from tfdbg_sql.ingest import tuning
    from tfdbg_sql.ingest.job import ingest_run
    from tfdbg_sql.store.connection import connect, transaction

    threading.Thread(target=_end_with_parent, args=(task.parent,), daemon=True).start()
    warehouse, plans, options = pickle.loads(task.read_bytes())
    with connect(warehouse, write=True) as connection:
        tuning.configure(connection)
        connection.execute("SET threads = 1; SET fsync_mode = 'NONE'")
        with transaction(connection):
            for plan in plans:
                ingest_run(connection, plan, options)


def _end_with_parent(scratch: Path) -> None:
    """Clean up and exit when the parent dies, which closes our standard input."""
    os.read(0, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
