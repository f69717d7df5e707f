"""The routes, and the ways in which each answers: as a page, one panel of it, JSON or CSV."""

import io
from collections.abc import Awaitable, Callable
from functools import partial

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from tfdbg_sql.api.console import Limits
from tfdbg_sql.api.live import notes
from tfdbg_sql.api.warehouse import Warehouse
from tfdbg_sql.errors import NoWarehouseError, TfdbgSqlError, WarehouseLockedError
from tfdbg_sql.report.csv import write_csv
from tfdbg_sql.report.html.labels import file_paths
from tfdbg_sql.report.html.rendering import STATIC, render
from tfdbg_sql.report.json import to_json
from tfdbg_sql.web import guard
from tfdbg_sql.web.address import Address
from tfdbg_sql.web.pages import compare, console, lists, model, run, runs, source, tensor
from tfdbg_sql.web.pages.page import Data, Page
from tfdbg_sql.web.request_context import NotFoundError, RequestContext, RequestContexts
from tfdbg_sql.web.versions import Versions, version_of

View = Callable[[RequestContext, Address], Page]

_STATUS = {WarehouseLockedError: 503, NoWarehouseError: 404, NotFoundError: 404}


def create_app(warehouse: Warehouse, limits: Limits | None = None) -> Starlette:
    site = _Site(warehouse)
    views: dict[str, View] = {
        "/": runs.runs,
        "/run": run.run,
        "/model": model.model,
        "/layer": model.layer,
        "/tensors": lists.tensors,
        "/executions": lists.executions,
        "/tensor": tensor.tensor,
        "/source": source.source,
        "/compare": compare.compare,
        "/sql": partial(console.console, limits=limits or Limits()),
    }
    return Starlette(
        routes=[
            *(Route(path, partial(site.answer, view)) for path, view in views.items()),
            # What lies under /_/ serves our own pages, and may change.
            Route("/_/version", site.version),
            Mount("/_/static", StaticFiles(directory=STATIC)),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=_guarded)],
        exception_handlers={404: site.no_such_page},
    )


async def _guarded(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    reason = guard.refusal(request.headers)
    response = PlainTextResponse(reason, 403) if reason else await answer(request)
    response.headers.update(guard.HEADERS)
    return response


class _Site:
    def __init__(self, warehouse: Warehouse) -> None:
        self._contexts = RequestContexts(warehouse)
        self._versions = Versions(self._contexts)
        self._shell = {"database": warehouse.path.name}

    def answer(self, view: View, request: Request) -> Response:
        try:
            return self._answer(view, _address(request))
        except TfdbgSqlError as error:
            return self._failure(error, _address(request))
        finally:
            self._contexts.follower.nudge()

    def _answer(self, view: View, address: Address) -> Response:
        format = address.text("format") or "html"
        if format not in ("html", "json") and (format, address.path) != ("csv", "/sql"):
            raise TfdbgSqlError(f"format is html or json, and for /sql also csv; not {format!r}")
        with self._contexts.enter() as context:
            page = view(context, address)
            data = _gather(context, page, address.text("panel"), whole=format != "html")
            if format != "html":
                return _json(data, page.status) if format == "json" else _csv(data, page)
            files = context.own_files(data["run"]["name"]) if "run" in data else file_paths(data)
            run_id = data["run"]["run_id"] if "run" in data and address.text("run") else None
            found = version_of(context, run_id)
        version, states = found.now(self._contexts.warehouse.path)
        followed = {"id": run_id, "started": found.started} if run_id else {}
        shell = {"address": address, "version": version, "followed": followed, "liveness": states}
        template = "panel.html" if address.text("panel") else page.template
        values = self._shell | shell | page.extra | data
        return HTMLResponse(render(template, values, files), page.status)

    def version(self, request: Request) -> Response:
        """With the name that the run has now, since `record` may give it another at its end."""
        try:
            address = _address(request)
            found = self._versions.current(address.integer("id"))
            version, _ = found.now(self._contexts.warehouse.path)
            name = found.name if found.started == address.text("started") else None
            return _json({"version": version, "run": name}, 200)
        except TfdbgSqlError as error:
            return _json({"error": str(error)}, _STATUS.get(type(error), 400))
        finally:
            self._contexts.follower.nudge()

    def no_such_page(self, request: Request, _: Exception) -> Response:
        return self._failure(NotFoundError("there is no page at this address"), _address(request))

    def _failure(self, error: TfdbgSqlError, address: Address) -> Response:
        status = _STATUS.get(type(error), 400)
        if address.text("format") == "json":
            return _json({"error": str(error)}, status)
        warehouse = self._contexts.warehouse.path
        values = self._shell | {
            "address": address,
            "error": str(error),
            "status": status,
            "is_missing": isinstance(error, NoWarehouseError),
            "is_awaited": status == 404 and any(note.is_held for note in notes(warehouse)),
        }
        retry = {"Retry-After": "3"} if status == 503 else {}
        return HTMLResponse(render("failure.html", values, ()), status, retry)


def _address(request: Request) -> Address:
    given = request.query_params
    return Address(request.url.path, {name: given.getlist(name) for name in given})


def _gather(context: RequestContext, page: Page, only: str | None, *, whole: bool) -> Data:
    """The page's data with that of its panels, and under `sql` the statements behind each."""
    if only and only not in page.panels:
        raise NotFoundError(f"this page has no panel {only!r}")
    data, statements = dict(page.data), {"page": context.take_statements()}
    for name in [only] if only else page.panels:
        if only or whole or name not in page.slow:
            data[name] = page.panels[name]()
            statements[name] = context.take_statements()
    return data | {"sql": statements}


def _json(data: Data, status: int) -> Response:
    return Response(to_json(data), status, media_type="application/json")


def _csv(data: Data, page: Page) -> Response:
    result = data["result"]
    if not result:
        raise TfdbgSqlError(data["error"] or "there is no SQL to run, or a parameter is missing")
    if result["cut"]:  # A file could not say that it is only a part.
        raise TfdbgSqlError(
            f"the download would pass {result['cut']}; `tfdbg-sql sql --out FILE.csv` has no limit"
        )
    text = io.StringIO()
    write_csv(result["columns"], (list(row.values()) for row in result["rows"]), text)
    attachment = {"Content-Disposition": f'attachment; filename="{page.extra["download"]}.csv"'}
    return Response(text.getvalue(), headers=attachment, media_type="text/csv")
