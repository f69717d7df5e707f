"""`tfdbg-sql demo`."""

import shlex
from pathlib import Path

from tfdbg_sql.cli import options
from tfdbg_sql.cli.analyses import explain
from tfdbg_sql.cli.ingest import describe
from tfdbg_sql.cli.output import write_rows
from tfdbg_sql.report.terminal import safe, say

_DUMP = Path(__file__).parent.parent / "demo"


def demo(db: options.Db = options.DB, wait: options.Wait = options.WAIT) -> None:
    """Ingest a bundled dump that goes NaN, and find out why.

    It adds a run named demo to the warehouse; `tfdbg-sql rm demo` removes it again.
    """

    def show(*words: str) -> None:
        where = [] if db == options.DB else ["--db", str(db)]
        say("")
        say(f"$ {shlex.join(['tfdbg-sql', *words, *where])}")

    warehouse = options.warehouse(db, wait)
    show("ingest", str(_DUMP))
    [run] = warehouse.ingest(_DUMP).runs
    print(safe(describe(run)))
    show("query", "nonfinite_by_step", "-p", f"run={run.name}")
    write_rows(warehouse.query("nonfinite_by_step", run=run.name))
    show("explain", run.name)
    explain(run=run.name, db=db, wait=wait)
