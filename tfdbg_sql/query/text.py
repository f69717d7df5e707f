"""SQL as text: finding things in it, and writing values into it."""

import re
from collections.abc import Callable, Mapping

import duckdb

from tfdbg_sql.store.sql_text import literal

_PLACEHOLDER = re.compile(r"\$([A-Za-z_]\w*)\b(?!\$)")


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


def _token_starts(sql: str) -> set[int]:
    # The tokenizer counts bytes, so it is given one for each character.
    tokens = duckdb.tokenize(re.sub(r"[^\x01-\x7f]", "_", sql))
    return {start for start, kind in tokens if kind != duckdb.token_type.comment}
