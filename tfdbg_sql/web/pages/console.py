"""The console, the saved queries as forms, and the schema."""

from dataclasses import replace

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.caveats import caveats
from tfdbg_sql.query.confined import Limits
from tfdbg_sql.query.runner import statement
from tfdbg_sql.query.saved import SavedQuery
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Data, Page
from tfdbg_sql.web.visit import NotFoundError, Visit

_DOWNLOAD_ROWS = 100_000
_SCHEMA = """
    SELECT c.table_name AS name, any_value(v.comment) AS description,
           list({'name': c.column_name, 'type': c.data_type, 'description': c.comment}
                ORDER BY c.column_index) AS columns
    FROM duckdb_columns() AS c
    LEFT JOIN duckdb_views() AS v ON v.view_oid = c.table_oid
    WHERE c.database_name = current_database() AND c.schema_name = 'main' AND NOT c.internal
    GROUP BY c.table_name ORDER BY c.table_name
"""


def console(visit: Visit, address: Address, limits: Limits) -> Page:
    """`query=NAME` is a saved query, with `p_x` for its parameter x; `sql=TEXT` is the console."""
    library = visit.runner.library
    try:
        query = library.public(name) if (name := address.text("query")) else None
    except TfdbgSqlError as error:
        raise NotFoundError(str(error)) from None
    is_download = address.text("format") in ("csv", "json")
    extra = {} if is_download else _surroundings(visit, query) | {"limits": limits}
    if is_download:
        limits = replace(limits, rows=_DOWNLOAD_ROWS)
    data: Data = {"statement": address.text("sql"), "result": None, "caveats": [], "error": None}
    try:
        if query:
            data |= _fill_in(visit, query, address)
        if data["statement"]:
            result = visit.warehouse._read_isolated(data["statement"], limits)
            data["result"] = vars(result)
    except TfdbgSqlError as error:
        data["error"] = str(error)
    return Page("sql.html", data, extra=extra, status=400 if data["error"] else 200)


def _surroundings(visit: Visit, query: SavedQuery | None) -> Data:
    library = visit.runner.library
    return {
        "queries": library.queries(),
        "schema": visit.runner.sql(_SCHEMA),
        "names": visit.run_names(),
        "saved": query,
        "descriptions": library.descriptions(query) if query else {},
    }


def _fill_in(visit: Visit, query: SavedQuery, address: Address) -> Data:
    given = {key[2:]: text for key, text in address.params.items() if key[:2] == "p_" and text}
    if any(param.required and param.name not in given for param in query.params):
        return {"statement": None}
    values = visit.runner.resolve(query, given)
    runs = [values[param.name] for param in query.params if param.type == "RUN"]
    doubts = [
        caveat.removeprefix("warning: ")
        for run in filter(None, runs)
        for caveat in caveats(visit.runner, str(run), query.needs)
    ]
    return {"statement": statement(query, values), "caveats": doubts}
