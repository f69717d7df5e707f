"""SQL as text: finding things in it, and writing values into it."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import duckdb

from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.store.connection import one_line
from tfdbg_sql.store.sql_text import literal

_PLACEHOLDER = re.compile(r"\$([A-Za-z_]\w*)\b(?!\$)")
_EXCERPT = re.compile(r"^LINE (?P<line>\d+): (\.\.\.)?(?P<text>.*)\n(?P<indent> *)\^", re.MULTILINE)


def find_in_code(pattern: re.Pattern[str], sql: str) -> list[re.Match[str]]:
    """The matches that begin a token, and so stand in no string or comment."""
    matches = list(pattern.finditer(sql))
    starts = _token_starts(sql) if matches else set()
    return [match for match in matches if match.start() in starts]


def is_blank(sql: str) -> bool:
    """Whether it holds nothing but comments and semicolons."""
    return all(sql[start] == ";" for start in _token_starts(sql))


def placeholders(sql: str) -> list[str]:
    """The names of the `$name` placeholders, in order of first use."""
    return list(dict.fromkeys(match[1] for match in find_in_code(_PLACEHOLDER, sql)))


def substitute(sql: str, replacements: Mapping[str, str]) -> str:
    """Put SQL in place of each `$name`."""
    return replace_in_code(_PLACEHOLDER, sql, lambda match: replacements.get(match[1], match[0]))


def with_values(sql: str, values: Mapping[str, object]) -> str:
    """Write a value in place of each `$name`."""
    return substitute(sql, {name: literal(value) for name, value in values.items()})


def replace_in_code(pattern: re.Pattern[str], sql: str, new: Callable[[re.Match[str]], str]) -> str:
    for match in reversed(find_in_code(pattern, sql)):
        sql = sql[: match.start()] + new(match) + sql[match.end() :]
    return sql


def without_terminator(sql: str) -> str:
    """The SQL without its final semicolon, and the comments after that."""
    last = max(_token_starts(sql), default=0)
    return sql[:last].rstrip() if sql[last : last + 1] == ";" else sql


def without_comments(sql: str) -> str:
    tokens = _tokens(sql)
    for (start, kind), (end, _) in reversed(list(pairwise([*tokens, (len(sql), None)]))):
        if kind == duckdb.token_type.comment:
            sql = f"{sql[:start]} {sql[end:]}"
    return sql


def placed_error(error: duckdb.Error, sql: str) -> TfdbgSqlError:
    """DuckDB's message, with the line and column that it points at if those are in this SQL."""
    place = ""
    if excerpt := _EXCERPT.search(str(error)):
        number, shown = int(excerpt["line"]), excerpt["text"].removesuffix("...")
        line, at = [*sql.split("\n"), *[""] * number][number - 1], len(excerpt["indent"])
        at -= excerpt.start("text") - excerpt.start()
        if (start := line.find(shown.rstrip())) >= 0:
            place = f" (line {number}, column {start + at + 1})"
    return TfdbgSqlError(one_line(error) + place)


def _token_starts(sql: str) -> set[int]:
    return {start for start, kind in _tokens(sql) if kind != duckdb.token_type.comment}


def _tokens(sql: str) -> list[tuple[int, Any]]:
    # The tokenizer counts bytes, so it is given one for each character.
    return duckdb.tokenize(re.sub(r"[^\x01-\x7f]", "_", sql))
