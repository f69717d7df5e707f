"""`tfdbg-sql demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from tfdbg_sql.cli import options
from tfdbg_sql.cli.output import write_rows
from tfdbg_sql.cli.terminal import say

_DUMP = Path(__file__).parent.parent / "demo"


def demo(
    db: Annotated[
        Path,
        typer.Option("--db", envvar="TFDBG_SQL_DB", metavar="FILE", help="The warehouse."),
    ] = Path("tfdbg-demo.duckdb"),
    wait: options.Wait = options.WAIT,
) -> None:
    """Ingest a bundled dump of a training run that goes NaN, and find out why."""
    warehouse = options.warehouse(db, wait)
    here = f"--db {shlex.quote(str(db))}"
    say(f"$ tfdbg-sql ingest {shlex.quote(str(_DUMP))} {here}")
    warehouse.ingest(_DUMP)
    # Not always "demo": the warehouse may have had a run of that name.
    [run] = (run["name"] for run in warehouse.runs() if Path(run["path"]) == _DUMP.resolve())
    say("")
    say(f"$ tfdbg-sql query nonfinite_by_step -p run={shlex.quote(run)} {here}")
    with warehouse.stream_query("nonfinite_by_step", run=run) as rows:
        write_rows(rows)
