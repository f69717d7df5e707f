"""Narrows an open lake to the runs that a question is about.

DuckDB does not carry a filter on the run through every join, and would open each run's files.
"""

from collections.abc import Iterable, Mapping

from tfdbg_sql.query.saved import SavedQuery, Value
from tfdbg_sql.query.text import literal
from tfdbg_sql.store.connection import Connection

# A pattern that the files in view match. While it is not set, all are in view.
VARIABLE = "tfdbg_sql_focus"


def focus(connection: Connection, runs: Iterable[object]) -> None:
    """From now on the rows of other runs may be missing, but for `runs`. A warehouse ignores it."""
    names = literal([str(run) for run in runs if run is not None])
    connection.execute(
        f"SET VARIABLE {VARIABLE} = (SELECT '^run_id=(' || string_agg(run_id, '|') || ')/' "
        f"FROM internal.runs WHERE list_contains({names}::VARCHAR[], name))"
    )


def focus_for(connection: Connection, query: SavedQuery, values: Mapping[str, Value]) -> None:
    """A built-in query that requires a run reads only those it is given.

    One across runs, or a user's, may read any.
    """
    params = [param for param in query.params if param.type == "RUN"]
    if query.builtin and query.topic != "across" and any(param.required for param in params):
        focus(connection, [values[param.name] for param in params])
