"""The console, the saved queries as forms, and the schema."""

from dataclasses import replace

from tfdbg_sql.api.console import Limits, read_isolated
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.saved import SavedQuery
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Data, Page
from tfdbg_sql.web.request_context import NotFoundError, RequestContext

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


def console(context: RequestContext, address: Address, limits: Limits) -> Page:
    """The page of `sql=TEXT`, or of the saved `query=NAME` with `p_x` for its parameter x."""
    name = address.text("query")
    try:
        query = context.warehouse.describe_query(name) if name else None
    except TfdbgSqlError as error:
        raise NotFoundError(str(error)) from None
    is_download = address.text("format") in ("csv", "json")
    extra = {} if is_download else _around_the_result(context, query) | {"limits": limits}
    if is_download:
        limits = replace(limits, rows=_DOWNLOAD_ROWS)
    data: Data = {"statement": address.text("sql"), "result": None, "caveats": [], "error": None}
    try:
        if query:
            data |= _fill_in(context, query, address)
        if data["statement"]:
            result = read_isolated(context.warehouse.path, data["statement"], limits)
            data["result"] = vars(result)
    except TfdbgSqlError as error:
        data["error"] = str(error)
    return Page("sql.html", data, extra=extra, status=400 if data["error"] else 200)


def _around_the_result(context: RequestContext, query: SavedQuery | None) -> Data:
    return {
        "queries": context.warehouse.queries(),
        "schema": context.lookup(_SCHEMA),
        "names": context.run_names(),
        "saved": query,
        "descriptions": _descriptions(context, query, set()) if query else {},
    }


def _descriptions(context: RequestContext, query: SavedQuery, seen: set[str]) -> dict[str, str]:
    """What each column means, also by the queries that a user's own is `like`."""
    if not query.like or query.like in seen:
        return query.columns
    model = context.warehouse.describe_query(query.like)
    return _descriptions(context, model, seen | {query.like}) | query.columns


def _fill_in(context: RequestContext, query: SavedQuery, address: Address) -> Data:
    given = {key[2:]: text for key, text in address.params.items() if key[:2] == "p_" and text}
    if any(param.required and param.name not in given for param in query.params):
        return {"statement": None}
    return {
        "statement": context.warehouse.query_sql(query.name, **given),
        "caveats": context.warehouse.query_caveats(query.name, **given),
    }
