"""Single lines of stored source text. Libraries' text is large, so it stays in the database."""

import pyarrow as pa

from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.rows import run_on

Place = tuple[int, int]  # A text's id, and a line's number from 1.

_MOST_KEPT = 100_000
# The runs of a sweep ask for the same lines. An id is a digest, so they hold in any warehouse.
_kept: dict[Place, str] = {}


def source_lines(connection: Connection, places: set[Place]) -> dict[Place, str]:
    """Without their indent. Lines that a text does not have are left out."""
    found = {place: text for place in places if (text := _kept.get(place)) is not None}
    missing = [{"text_id": id_, "line": line} for id_, line in places - found.keys() if line > 0]
    if not missing:
        return found
    sql = """
        SELECT text_id, unnest(numbers), unnest(list_select(lines, numbers))
        FROM (SELECT text_id, list(line) AS numbers FROM tfdbg_sql_rows GROUP BY ALL)
        JOIN internal.source_texts USING (text_id)"""
    rows = run_on(connection, pa.Table.from_pylist(missing), sql)
    found |= {(text_id, line): text.strip() for text_id, line, text in rows if text is not None}
    if len(_kept) < _MOST_KEPT:
        _kept.update(found)
    return found
