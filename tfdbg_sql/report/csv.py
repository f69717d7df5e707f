"""CSV as the commands and the web pages write it."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from types import SimpleNamespace
from typing import IO, Any

from tfdbg_sql.report.json import plain, to_json

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(value: Any) -> str:
    simple = plain(value)
    return "" if simple is None else simple if isinstance(simple, str) else to_json(simple)


def write_csv(
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    file: IO[Any],
    escape: Callable[[str], str] = str,
) -> None:
    def cell(value: Any) -> str:
        text = as_text(value)
        if isinstance(value, str | bytes) and _FORMULA.match(text) and not _NUMBER.fullmatch(text):
            text = "'" + text  # A spreadsheet would run it.
        return escape(text)

    # Lines end in LF, as pipelines expect. Told so itself, the writer would not quote a lone CR.
    writer = csv.writer(SimpleNamespace(write=lambda line: file.write(line[:-2] + "\n")))
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)
