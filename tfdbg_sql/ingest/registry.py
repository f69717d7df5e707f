"""Keeps a run's own row, and numbers its file sets."""

import math

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store import positions, runs
from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.ledger import SetLedger
from tfdbg_sql.store.rows import RunTables
from tfdbg_sql.store.sql_text import literal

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


def absorb_runs(run: RunTables, others: list[int]) -> None:
    """Remove runs whose sets proved to be part of this one. It gains their tags and oldest name."""
    for other in sorted(others, reverse=True):
        row = runs.run_row(run.connection, other)
        adopt_recorded_tags(run, row.tags)
        runs.remove_run(run.connection, other)
        if other < run.run_id:
            runs.name_runs(run.connection, {run.run_id: row.name})


def set_code_patterns(run: RunTables, patterns: runs.CodePatterns) -> bool:
    """Store the patterns, if any were given. Returns whether they differ from those before."""
    if not any(patterns) or patterns == runs.run_row(run.connection, run.run_id).code_patterns:
        return False
    run.update("runs", "user_code = {}, library_code = {}".format(*map(literal, patterns)))
    return True


def update_run_row(run: RunTables, path: str, status: str) -> None:
    """Bring the run's row up to date with its stored events."""
    columns = "wall_time, nullif(tfdbg_run_id, ''), tensorflow_version, file_version"
    metadata = run.rows(columns, "metadata", by="event_id")
    started, *versions = metadata[0] if metadata else (_first_time(run), None, None, None)
    microseconds = round(started * 1e6) if started and 0 < started < _LAST_SECOND else None
    assignments = (
        "path = {}, status = {}, started_at = make_timestamp({}::BIGINT), tfdbg_run_id = {}, "
        "tensorflow_version = {}, file_version = {}"
    )
    run.update("runs", assignments.format(*map(literal, [path, status, microseconds, *versions])))


def _first_time(run: RunTables) -> float | None:
    tables = "source_files", "frames", "ops", "executions", "traces"
    times = (run.rows("min(wall_time)", table, "isfinite(wall_time)")[0][0] for table in tables)
    return min(filter(None, times), default=None)


def adopt_recorded_tags(run: RunTables, recorded: dict[str, str]) -> None:
    """Add the recorder's tags to a run. The user's own win."""
    if recorded:
        own = runs.run_row(run.connection, run.run_id).tags
        runs.change_tags(run.connection, run.run_id, recorded | own)


def number_sets(run: RunTables, sets: list[SetLedger]) -> None:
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
            _move_set(run, known.set_id, set_id)
        known.set_id = set_id


def _move_set(run: RunTables, old: int, new: int) -> None:
    for table, columns in runs.table_columns(run.connection).items():
        for name in columns.keys() & positions.POSITION_COLUMNS.split():
            run.update(table, f"{name} = {name} + {new - old}", f"internal.set_of({name}) = {old}")
