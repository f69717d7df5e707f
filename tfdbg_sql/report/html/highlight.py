"""Source text as escaped HTML, a line at a time."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup, escape
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, Operator, String, is_token_subtype

_CLASSES = (
    (Comment, "comment"),
    (String, "string"),
    (Number, "numeral"),
    (Keyword, "keyword"),
    (Operator.Word, "keyword"),
    (Name.Function, "defined"),
    (Name.Class, "defined"),
    (Name.Decorator, "defined"),
)


def highlight(lines: Sequence[str], language: str = "python") -> list[Markup]:
    """The HTML of each line: exactly one for each, so that the numbers stay true."""
    text = "\n".join(line.replace("\r", " ").replace("\n", " ") for line in lines) + "\n"
    parts: list[list[str]] = [[]]
    for _, token, value in get_lexer_by_name(language).get_tokens_unprocessed(text):
        kind = next((name for parent, name in _CLASSES if is_token_subtype(token, parent)), None)
        for index, piece in enumerate(value.split("\n")):
            if index:
                parts.append([])
            if piece:
                shown = Markup('<span class="{}">{}</span>').format(kind, piece) if kind else piece
                parts[-1].append(escape(shown))
    return [Markup("".join(line)) for line in parts[: len(lines)]]


def excerpt(rows: Sequence[Mapping[str, Any]]) -> list[tuple[int, Markup]]:
    """Highlight rows of `line` and `text`, each alone, since they may begin inside a string."""
    texts = (row["text"].expandtabs(4).replace("\n", " ") for row in rows)
    dedented = textwrap.dedent("\n".join(texts)).rstrip().split("\n")
    return [(row["line"], highlight([t])[0]) for row, t in zip(rows, dedented, strict=False)]


def highlight_sql(sql: str) -> Markup:
    return Markup("\n").join(highlight(sql.splitlines(), "sql"))


def breakable(name: str) -> Markup:
    """A name that may wrap between its parts."""
    return Markup("<wbr>").join(re.findall(r"[^/._]*[/._]+|[^/._]+", name))


def prose(text: str | None) -> Markup:
    """A sentence in which `backticks` mark code."""
    pieces = re.split(r"`([^`]+)`", text or "")
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(piece) if at % 2 else piece for at, piece in enumerate(pieces))
