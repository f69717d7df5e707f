"""Fills the templates: for the site, and for a report that stands alone."""

import base64
import hashlib
import inspect
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tfdbg_sql.report import diff, words
from tfdbg_sql.report.html import heat, highlight, lineage, plots

_FOLDER = Path(__file__).parent
STATIC = _FOLDER / "static"


def url(path: str, /, **params: object) -> str:
    """An address with its parameters in the query, where a slash is no trouble. None and "" go."""
    given = {key: value for key, value in params.items() if value is not None and value != ""}
    return f"{path}?{urlencode(given, quote_via=quote)}" if given else path


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment(linked=True).get_template(template).render(context)


def render_report(panel: str, title: str, report: object) -> str:
    """One panel as a file that needs no other, runs no script and links nowhere."""
    sheets = (STATIC / name for name in ("base.css", "panels.css"))
    style = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    context = {"name": panel, panel: report, "title": title, "sql": {}}
    template = _environment(linked=False).get_template("report.html")
    page = template.render(context, style=Markup(style), style_digest=digest)
    # So that it survives any terminal's or pipe's encoding.
    return page.encode("ascii", "xmlcharrefreplace").decode()


@cache
def _environment(*, linked: bool) -> Environment:
    def href(path: str, /, **params: object) -> Markup:
        return Markup(' href="{}"').format(url(path, **params)) if linked else Markup()

    environment = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: "" if value is None else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(linked=linked, href=href, url=url)
    environment.globals.update(heat=heat, diff=diff, plots=plots, lay_out_lineage=lineage.lay_out)
    for module in words, highlight:  # Each of their functions serves as a filter too.
        functions = dict(inspect.getmembers(module, inspect.isfunction))
        environment.globals.update(functions)
        environment.filters.update(functions)
    return environment
