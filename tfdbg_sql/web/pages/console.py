"""The console, the saved queries as forms, and the schema."""

import re
import zlib
from dataclasses import replace

from tfdbg_sql.api.console import Limits, read_isolated
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.saved import SavedQuery
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages.page import Data, Page
from tfdbg_sql.web.request_context import NotFoundError, RequestContext

_DOWNLOAD_ROWS = 100_000
_ALL = str(10**9)  # As a `top`.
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
    format = address.text("format")
    extra: Data = {"download": _download_name(address)}
    if format in ("csv", "json"):
        limits = replace(limits, rows=_DOWNLOAD_ROWS)
    else:
        extra |= _around_the_result(context, query, address) | {"limits": limits}
    data: Data = {"statement": address.text("sql"), "result": None, "caveats": [], "error": None}
    try:
        if query:
            data |= _fill_in(context, query, address)
        if data["statement"]:
            result = read_isolated(context.warehouse.path, data["statement"], limits)
            data["result"] = vars(result)
            if query and format != "csv":
                data["has_more"] = _has_more(context, query, address, len(result.rows), limits)
    except TfdbgSqlError as error:
        data["error"] = str(error)
    return Page("sql.html", data, extra=extra, status=400 if data["error"] else 200)


def _download_name(address: Address) -> str:
    """The saved query with its arguments; or else the start of the SQL, with a digest of it."""
    if name := address.text("query"):
        text = " ".join([name, *_given(address).values()])
    else:
        sql = address.text("sql") or ""
        text = f"{sql[:40]} {zlib.crc32(sql.encode(errors='replace')):08x}"
    return re.sub(r"[^\w.]+", "-", text, flags=re.ASCII).strip("-.")[:100] or "rows"


def _has_more(
    context: RequestContext, query: SavedQuery, address: Address, count: int, limits: Limits
) -> bool:
    """Whether the query's `top` has left rows out."""
    top = _top(query, address)
    if top is None or not top <= count < limits.rows:
        return False
    longer = context.warehouse.query_sql(query.name, **_given(address) | {"top": top + 1})
    return len(read_isolated(context.warehouse.path, longer, limits).rows) > count


def _top(query: SavedQuery, address: Address) -> int | None:
    params = (param for param in query.params if param.name == "top")
    values = (
        param.convert(address.text("p_top") or param.default) for param in params if param.default
    )
    return next((value for value in values if isinstance(value, int)), None)


def _given(address: Address) -> dict[str, str]:
    return {key[2:]: text for key, text in address.params.items() if key[:2] == "p_" and text}


def _around_the_result(context: RequestContext, query: SavedQuery | None, address: Address) -> Data:
    words = (address.text("find") or "").lower().split()
    texts = ((q, f"{q.name} {q.title} {q.use}".lower()) for q in context.warehouse.queries())
    return {
        "queries": [each for each, text in texts if all(word in text for word in words)],
        "all_rows": _ALL,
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
    given = _given(address)
    if address.text("format") == "csv" and _top(query, address):
        given.setdefault("top", _ALL)  # A file could not say that it is only a part.
    if any(param.required and param.name not in given for param in query.params):
        return {"statement": None}
    return {
        "statement": context.warehouse.query_sql(query.name, **given),
        "caveats": context.warehouse.query_caveats(query.name, **given),
    }
