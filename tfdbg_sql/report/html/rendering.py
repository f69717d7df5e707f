"""Fills the templates: for the site, for a report that stands alone, and for a notebook."""

import base64
import hashlib
import inspect
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tfdbg_sql.report import diff, findings, outcome, words
from tfdbg_sql.report.explanation_screen import op_in_words
from tfdbg_sql.report.html import charts, curves, heat, highlight, labels, layer_map, plots
from tfdbg_sql.report.html.lineage import lineage_of
from tfdbg_sql.report.html.model_graph import model_graph

_FOLDER = Path(__file__).parent
STATIC = _FOLDER / "static"


def url(path: str, /, **params: object) -> str:
    """An address with its parameters in the query, where a slash is no trouble. None and "" go."""
    given = {key: value for key, value in params.items() if value not in (None, "", [])}
    return f"{path}?{urlencode(given, doseq=True, quote_via=quote)}" if given else path


def render(template: str, context: Mapping[str, Any], files: Iterable[str]) -> str:
    """A page of the site. The names of `files` are shown with the folders that tell them apart."""
    page = _environment(linked=True).get_template(template)
    return page.render(context, file_names=labels.file_labels(files))


def render_report(panel: str, title: str, report: object, runs: Sequence[Mapping[str, Any]]) -> str:
    """One panel as a file that needs no other, runs no script and links nowhere."""
    digest = base64.b64encode(hashlib.sha256(_style().encode()).digest()).decode()
    context: dict[str, Any] = {"title": title, "runs": runs}
    context |= {"style": Markup(_style()), "style_digest": digest}
    context |= {"written_at": datetime.now(UTC), "release": version("tfdbg-sql")}
    page = _alone("report.html", panel, report, context)
    # So that it survives any terminal's or pipe's encoding.
    return page.encode("ascii", "xmlcharrefreplace").decode()


def render_cell(panel: str, report: object) -> str:
    """One panel as the output of a notebook's cell. Its styles reach nothing around it."""
    nested = re.sub(r"(?m)^( *)(:root|body)(?= \{)", r"\1&", _style())
    return _alone("cell.html", panel, report, {"style": Markup(nested)})


def _alone(template: str, panel: str, report: object, context: Mapping[str, Any]) -> str:
    files = labels.file_labels(labels.file_paths(report))
    page = _environment(linked=False).get_template(template)
    return page.render({**context, "name": panel, panel: report, "file_names": files})


@cache
def _style() -> str:
    sheets = (STATIC / name for name in ("base.css", "panels.css"))
    return "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)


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
    environment.globals.update(heat=heat, layer_maps=layer_map, diff=diff)
    environment.globals.update(charts=charts, curves=curves, plots=plots)
    environment.globals.update(lineage_of=lineage_of, model_graph=model_graph)
    environment.globals.update(op_in_words=op_in_words)
    environment.globals.update(verdict_of_check=findings.verdict_of, loss_words=outcome.loss_words)
    for module in words, labels, highlight:  # Each of their functions serves as a filter too.
        functions = dict(inspect.getmembers(module, inspect.isfunction))
        environment.globals.update(functions)
        environment.filters.update(functions)
    return environment
