"""SQL from a browser: one statement that only reads, and reads nothing but the warehouse."""

import re
from dataclasses import dataclass
from typing import Any

import duckdb

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.results import RowStream
from tfdbg_sql.query.text import find_in_code, placed_error, without_comments
from tfdbg_sql.store.connection import Connection

_EXPLAIN = re.compile(
    r"explain\b(\s+analy[sz]e\b|\s*\(\s*(analy[sz]e|format)\b[\w\s,]*\))?", re.IGNORECASE
)
# Table functions that change settings or write, though SELECT calls them; and those that would
# run SQL from a string, where such a call could not be seen.
_ACTING = re.compile(
    r'"?((?:enable|disable)_(?:logging|profiling)|(?:force_)?checkpoint|query|query_table'
    r'|json_execute_serialized_sql)"?\s*\('
    # With these after it, the name is that of a CTE and its columns.
    r"(?![\w\s,]+\)\s*AS\s*(?:NOT\s+)?(?:MATERIALIZED\s*)?\(\s*(?:SELECT|FROM|VALUES|WITH)\b)",
    re.IGNORECASE,
)
_QUERY = re.compile(r"[\s(]*(?:SELECT|FROM|WITH|PIVOT|PIVOT_WIDER)\b", re.IGNORECASE)
_ELSEWHERE = "`tfdbg-sql sql` has no such limit"
_VALUE_BYTES = 32  # What a number costs in Python.


@dataclass(frozen=True)
class Limits:
    seconds: float = 10.0
    megabytes: int = 1000
    rows: int = 1000
    answer_megabytes: int = 100

    def out_of_time(self) -> TfdbgSqlError:
        return TfdbgSqlError(
            f"stopped at the time limit of {self.seconds:g} s; ask for less, or serve with a "
            "longer --time-limit"
        )

    def out_of_memory(self) -> TfdbgSqlError:
        return TfdbgSqlError(f"stopped at the memory limit of {self.megabytes:,} MB; {_ELSEWHERE}")


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[dict[str, Any]]
    cut: str | None  # The limit that left rows out.


def read_confined(connection: Connection, sql: str, limits: Limits) -> Rows:
    """Run the statement, and leave the connection confined. `api.console` keeps the time limit."""
    _confine(connection, limits)
    try:
        _require_reading(connection, sql)
        return _fetch(RowStream(connection.execute(sql), batch_rows=8), limits)
    except (duckdb.OutOfMemoryException, MemoryError):
        raise limits.out_of_memory() from None
    except duckdb.PermissionException:
        raise TfdbgSqlError(
            f"the console reads the warehouse and no other file; {_ELSEWHERE}"
        ) from None
    except duckdb.Error as error:
        raise placed_error(error, sql) from error
    except (ValueError, OverflowError) as error:
        raise TfdbgSqlError(f"a value cannot be shown ({error}); cast it to VARCHAR") from error


def _confine(connection: Connection, limits: Limits) -> None:
    connection.execute(
        f"SET memory_limit = '{limits.megabytes}MB'; SET temp_directory = '';"
        "SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;"
        "SET python_enable_replacements = false; SET enable_external_access = false;"
        "SET lock_configuration = true"
    )


def _require_reading(connection: Connection, sql: str) -> None:
    statements = connection.extract_statements(sql)
    if not statements:
        raise TfdbgSqlError('there is no SQL to run; try "FROM runs"')
    if len(statements) > 1:
        raise TfdbgSqlError(f"the console runs one statement at a time; {_ELSEWHERE}")
    kind, sql = statements[0].type, without_comments(sql)
    # A PIVOT first makes a temporary type of its columns' names.
    is_pivot = kind == duckdb.StatementType.MULTI and _QUERY.match(sql)
    if kind == duckdb.StatementType.EXPLAIN and (words := find_in_code(_EXPLAIN, sql)):
        _require_reading(connection, sql[words[0].end() :])  # EXPLAIN ANALYZE runs what follows.
    elif kind != duckdb.StatementType.SELECT and not is_pivot:
        raise TfdbgSqlError(
            "the console only reads: it takes SELECT, FROM, PIVOT, DESCRIBE, SUMMARIZE and "
            "EXPLAIN; `tfdbg-sql sql --write` takes the rest"
        )
    for call in find_in_code(_ACTING, sql):
        raise TfdbgSqlError(f"the console only reads, and does not call {call[1]}; {_ELSEWHERE}")


def _fetch(stream: RowStream, limits: Limits) -> Rows:
    rows: list[dict[str, Any]] = []
    room = limits.answer_megabytes * 1_000_000
    for row in stream:
        if len(rows) == limits.rows:
            return Rows(stream.columns, rows, f"the limit of {limits.rows:,} rows")
        if (room := room - _size(row)) < 0:
            limit = f"the limit of {limits.answer_megabytes:,} MB for an answer"
            return Rows(stream.columns, rows, limit)
        rows.append(dict(zip(stream.columns, row, strict=True)))
    return Rows(stream.columns, rows, None)


def _size(value: object) -> int:
    if isinstance(value, dict):
        return _size(list(value.items()))
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return len(value) if isinstance(value, str | bytes) else _VALUE_BYTES
