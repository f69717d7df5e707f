"""Values and names, written as SQL."""

from collections.abc import Collection
from itertools import pairwise


def quote(text: str) -> str:
    """A SQL string literal, for the few statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def literal(value: object) -> str:
    """A value as SQL. Binding it instead would make DuckDB import pandas, which is slow."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case int():
            return f"({value:d})" if value < 0 else f"{value:d}"
        case float():
            return f"'{float(value)!r}'::DOUBLE"
        case str():
            parts = [quote(part) for part in value.split("\0")]
            return parts[0] if len(parts) == 1 else f"({' || chr(0) || '.join(parts)})"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
    raise TypeError(f"no SQL literal for a {type(value).__name__}")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def among(column: str, ids: Collection[int]) -> str:
    """SQL that tests a column against many ids. DuckDB reads one string faster than a long list."""
    if len(ids) < 100:
        return f"{column} IN ({', '.join(map(str, ids or [-1]))})"
    ordered = sorted(ids)
    below, above = max(pairwise(ordered), key=lambda pair: pair[1] - pair[0])
    listed = f"string_split('{' '.join(map(str, ordered))}', ' ')::BIGINT[]"
    # The bounds, and those of the widest gap, let DuckDB skip most of a table.
    bounds = f"{column} BETWEEN {ordered[0]} AND {ordered[-1]}"
    gap = f"({column} <= {below} OR {column} >= {above})"
    return f"{bounds} AND {gap} AND {column} IN (SELECT unnest({listed}))"
