"""Installs the bundled library in a database, as views and macros that need no Python."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from graphlib import TopologicalSorter

import duckdb

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.library import LATER_NAMES, Library, bundled_queries, fingerprint
from tfdbg_sql.query.saved import SavedQuery, Value
from tfdbg_sql.query.text import find_in_code, replace_in_code, substitute
from tfdbg_sql.store.connection import Connection, one_line, transaction
from tfdbg_sql.store.sql_text import identifier, literal, quote

_OBJECT = {"view": "VIEW", "scalar": "MACRO", "table": "MACRO TABLE"}
_KINDS = ("table", "view", "function")
_IF = re.compile(r"\bif\(", re.IGNORECASE)
_REFERENCE = re.compile(
    r"\b(?:(?P<qualified>(?:internal|main)\.\w+)"
    r"|(?:FROM|JOIN)\s+(?P<relation>\w+)\b(?!\.)|(?P<call>\w+)\()",
    re.IGNORECASE,
)


def is_installed(connection: Connection) -> bool:
    """Whether the database has exactly this release's library."""
    return _setting(connection, "library") == fingerprint()


def install(connection: Connection) -> None:
    """Replace the library in the current database, in a transaction of its own.

    The database must have the relations of the schema `internal`, as tables or as views.
    """
    with transaction(connection):
        connection.execute("CREATE TABLE IF NOT EXISTS internal.settings (key TEXT, value TEXT)")
        for kind, name in reversed(json.loads(_setting(connection, "library_objects") or "[]")):
            connection.execute(f"DROP {kind} IF EXISTS {name}")
        taken = LATER_NAMES & _names_in_use(connection)
        queries = _in_dependency_order([_portable(query) for query in bundled_queries()])
        queries = [query for query in queries if query.private or query.name not in taken]
        objects = [[_OBJECT[query.kind], _target(query)] for query in queries]
        for query in queries:
            _create(connection, query)
        # Comments come last: a view that carries them is slower to build upon.
        for query in queries:
            connection.execute(";".join(_comments(connection, query)))
        connection.execute(
            f"""
            DELETE FROM internal.settings WHERE key IN ('library', 'library_objects');
            INSERT INTO internal.settings
            VALUES ('library', '{fingerprint()}'), ('library_objects', {quote(json.dumps(objects))})
            """
        )


def _names_in_use(connection: Connection) -> set[str]:
    own = "schema_name = 'main' AND database_name = current_database() AND NOT internal"
    listed = (f"SELECT lower({kind}_name) FROM duckdb_{kind}s() WHERE {own}" for kind in _KINDS)
    return {name for (name,) in connection.execute(" UNION ".join(listed)).fetchall()}


def _setting(connection: Connection, key: str) -> str | None:
    rows = connection.execute(f"SELECT value FROM internal.settings WHERE key = '{key}'").fetchall()
    return rows[0][0] if rows else None


def _portable(query: SavedQuery) -> SavedQuery:
    return replace(query, sql=replace_in_code(_IF, query.sql, lambda _: "internal.if_else("))


def _target(query: SavedQuery) -> str:
    return f"{'internal' if query.private else 'main'}.{identifier(query.name)}"


def _create(connection: Connection, query: SavedQuery) -> None:
    try:
        connection.execute(_definition(query))
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
        reason = one_line(error)
        if "already exists" in reason:
            raise TfdbgSqlError(
                f"{query.path.name} needs the name {query.qualified_name}, which is taken; "
                "rename that object in the DuckDB shell"
            ) from error
        raise TfdbgSqlError(f"cannot install {query.path}: {reason}") from error


def _definition(query: SavedQuery) -> str:
    if query.kind == "view":
        return f"CREATE VIEW {_target(query)} AS {query.sql}"
    # The prefix keeps a parameter from being taken for the column of the same name.
    body = substitute(query.sql, {param.name: f"p_{param.name}" for param in query.params})
    signature = [f"p_{param.name}" for param in query.params if param.required]
    signature += [f"p_{p.name} := {_constant(p.default)}" for p in query.params if not p.required]
    result = "TABLE " if query.kind == "table" else ""
    return f"CREATE MACRO {_target(query)}({', '.join(signature)}) AS {result}{body}"


def _constant(value: Value) -> str:
    return f"{value:.17e}" if isinstance(value, float) else literal(value)


def _comments(connection: Connection, query: SavedQuery) -> Iterator[str]:
    text = f"{query.title}. {query.use}" if query.use else query.title
    yield f"COMMENT ON {_OBJECT[query.kind]} {_target(query)} IS {quote(text)}"
    if query.kind == "view" and not query.private:
        described = Library().descriptions(query)
        for column in connection.sql(f"FROM {_target(query)}").columns:
            if column in described:
                name = f"{_target(query)}.{identifier(column)}"
                yield f"COMMENT ON COLUMN {name} IS {quote(described[column])}"


def _in_dependency_order(queries: list[SavedQuery]) -> list[SavedQuery]:
    by_name = {query.qualified_name: query for query in queries}
    uses = {name: sorted(by_name.keys() & _references(q.sql)) for name, q in by_name.items()}
    return [by_name[name] for name in TopologicalSorter(uses).static_order()]


def _references(sql: str) -> Iterator[str]:
    own_names = set(re.findall(r"(\w+) AS (?:NOT )?(?:MATERIALIZED )?\(", sql))
    for match in find_in_code(_REFERENCE, sql):
        if match["qualified"]:
            yield match["qualified"]
        elif (name := match["relation"] or match["call"]) not in own_names:
            yield f"main.{name}"
