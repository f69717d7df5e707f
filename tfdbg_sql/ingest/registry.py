"""Keeps a run's own row, and numbers its file sets."""

import math

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store import positions, runs
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.ledger import SetLedger

_LAST_SECOND = 253402300799  # Of the year 9999; a later start is no date.


def next_run_id(connection: Connection) -> int:
    [(highest,)] = connection.execute("SELECT max(run_id) FROM internal.runs").fetchall()
    return int(highest or 0) + 1


def add_run(connection: Connection, name: str) -> int:
    run_id = next_run_id(connection)
    connection.execute(
        "INSERT INTO internal.runs (run_id, name, tags, status, user_code, library_code) "
        f"VALUES ({run_id}, '', MAP {{}}, 'partial', [], [])"
    )
    runs.name_runs(connection, {run_id: name})
    return run_id


def absorb_runs(connection: Connection, run_id: int, others: list[int]) -> None:
    """Remove runs whose sets proved to be part of this one. It gains their tags and oldest name."""
    for other in sorted(others, reverse=True):
        row = runs.run_row(connection, other)
        adopt_recorded_tags(connection, run_id, row.tags)
        runs.remove_run(connection, other)
        if other < run_id:
            runs.name_runs(connection, {run_id: row.name})


def set_code_patterns(connection: Connection, run_id: int, patterns: runs.CodePatterns) -> bool:
    """Store the patterns, if any were given. Returns whether they differ from those before."""
    if not any(patterns) or patterns == runs.run_row(connection, run_id).code_patterns:
        return False
    connection.execute(
        f"UPDATE internal.runs SET user_code = ?, library_code = ? WHERE run_id = {run_id}",
        list(map(list, patterns)),
    )
    return True


def update_run_row(connection: Connection, run_id: int, path: str, status: str) -> None:
    """Bring the run's row up to date with its stored events."""
    firsts = " UNION ALL ".join(
        f"SELECT min(wall_time) AS wall_time FROM internal.{table} WHERE run_id = {run_id}"
        for table in ("source_files", "frames", "ops", "executions", "traces")
    )
    metadata = connection.execute(
        "SELECT wall_time, nullif(tfdbg_run_id, ''), tensorflow_version, file_version "
        f"FROM internal.metadata WHERE run_id = {run_id} ORDER BY event_id LIMIT 1"
    ).fetchone()
    started, *versions = metadata or (
        connection.execute(f"SELECT min(wall_time) FROM ({firsts})").fetchall()[0][0],
        *[None] * 3,
    )
    microseconds = round(started * 1e6) if started and 0 < started < _LAST_SECOND else None
    connection.execute(
        "UPDATE internal.runs SET path = ?, status = ?, started_at = make_timestamp(?::BIGINT), "
        f"tfdbg_run_id = ?, tensorflow_version = ?, file_version = ? WHERE run_id = {run_id}",
        [path, status, microseconds, *versions],
    )


def adopt_recorded_tags(connection: Connection, run_id: int, recorded: dict[str, str]) -> None:
    """Add the recorder's tags to a run. The user's own win."""
    if recorded:
        runs.change_tags(connection, run_id, {**recorded, **runs.run_row(connection, run_id).tags})


def number_sets(connection: Connection, run_id: int, sets: list[SetLedger]) -> None:
    """Order a run's sets by their start, so that ids do not depend on the order of ingest."""
    if len(sets) > positions.MAX_FILE_SETS:
        raise TfdbgSqlError(
            f"the run in {sets[0].folder} has {len(sets):,} file sets; "
            f"the limit is {positions.MAX_FILE_SETS:,}"
        )
    sets.sort(key=lambda known: known.identity.started if known.identity else math.inf)
    # Sets only ever move up, so going down finds each new place empty.
    for number, known in reversed(list(enumerate(sets))):
        set_id = number << positions.SET_SHIFT
        if known.set_id is not None and known.set_id != set_id:
            _move_set(connection, run_id, known.set_id, set_id)
        known.set_id = set_id


def _move_set(connection: Connection, run_id: int, old: int, new: int) -> None:
    for table, columns in runs.table_columns(connection).items():
        for name in set(columns).intersection(positions.POSITION_COLUMNS):
            connection.execute(
                f"UPDATE internal.{table} SET {name} = {name} + {new - old} "
                f"WHERE run_id = {run_id} "
                f"AND {name} >= {old} AND {name} < {old + positions.SET_SPAN}"
            )
