"""`lake rm`."""

from collections.abc import Sequence

from tfdbg_sql.lake.catalog import survey
from tfdbg_sql.lake.layout import Lake
from tfdbg_sql.lake.tables import run_folders
from tfdbg_sql.store.runs import find_run


def remove_runs(location: str, names: Sequence[str]) -> None:
    """Source text stays, since a run that is being written may count on it."""
    lake = Lake(location)
    with survey(lake) as (connection, _):
        runs = dict(find_run(connection, name) for name in names)
    for run_id, name in runs.items():
        lake.remove_run(run_folders(), run_id, name)
