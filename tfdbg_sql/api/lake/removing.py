"""`lake rm`: runs out of a lake, even out of one that is too damaged to open."""

import re
from collections.abc import Sequence

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import Notify
from tfdbg_sql.store.lake.catalog import open_ledger
from tfdbg_sql.store.lake.layout import Lake
from tfdbg_sql.store.lake.packing import renew_packs
from tfdbg_sql.store.runs import find_run

_BY_ID = re.compile(r"run_id=([0-9]+)")


def remove_runs(lake: Lake, runs: Sequence[str], warn: Notify) -> None:
    """Remove runs, each given by its name or as `run_id=N`, for which no file need be readable."""
    found: dict[int, str | None] = {}
    names = []
    for run in runs:
        if match := _BY_ID.fullmatch(run):
            if not lake.holds(int(match[1])):
                raise TfdbgSqlError(f"the lake at {lake.root} has no {run}")
            found.setdefault(int(match[1]), None)
        elif run_id := lake.unfinished_run(run):
            found[run_id] = run
        else:
            names.append(run)
    if names:
        with open_ledger(lake) as (connection, _):
            found.update(find_run(connection, name) for name in names)
    for run_id, name in found.items():
        lake.remove_run(run_id, name)
    renew_packs(lake, warn)
