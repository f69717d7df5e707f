"""Rows in aligned columns, for a person. Rich's tables would hold every row in memory."""

import datetime
import shutil
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

from rich.cells import cell_len, set_cell_size

from tfdbg_sql.cli.terminal import safe, say
from tfdbg_sql.jsontext import plain

_SAMPLE_ROWS = 1000
_NARROWEST = 24
_GAP = "  "


def cell_text(value: Any) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case float() if abs(value) < 1e7:
            return f"{value:.8g}"
        case datetime.datetime():
            return value.isoformat(" ", "seconds")
        case list() | tuple():
            return f"[{', '.join(map(cell_text, value))}]"
        case dict():
            return ", ".join(f"{cell_text(k)}={cell_text(v)}" for k, v in value.items())
    return safe(plain(value))


def write_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], file: IO[Any]) -> None:
    """The first rows set the widths. Only on a terminal is long text cut, and numbers never."""
    if not columns:
        return
    rest = iter(rows)
    sample = list(islice(rest, _SAMPLE_ROWS))
    names = [safe(column) for column in columns]
    numeric = [any(_is_number(row[i]) for row in sample) for i in range(len(names))]
    widths = [
        max([cell_len(name), *(cell_len(cell_text(row[i])) for row in sample)])
        for i, name in enumerate(names)
    ]
    limit = _text_limit(widths) if file.isatty() else None
    if limit:
        widths = [min(width, limit) for width in widths]
    was_cut = False

    def write(cells: Iterable[str]) -> None:
        nonlocal was_cut
        padded = []
        for text, width, right in zip(cells, widths, numeric, strict=True):
            if limit and not right and cell_len(text) > limit:
                text, was_cut = set_cell_size(text, limit - 1) + "…", True
            padding = " " * (width - cell_len(text))
            padded.append(padding + text if right else text + padding)
        file.write(_GAP.join(padded).rstrip() + "\n")

    write(names)
    write("-" * width for width in widths)
    for row in chain(sample, rest):
        write(map(cell_text, row))
    if not sample:
        file.write("(no rows)\n")
    if was_cut:
        say("Text that ends in … was cut to fit; a pipe or another --format shows it whole")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def _text_limit(widths: list[int]) -> int:
    """The widest that a column may be for the table to fit the screen, within reason."""
    room = shutil.get_terminal_size().columns - len(_GAP) * (len(widths) - 1)
    fitting = (n for n in range(room, _NARROWEST, -1) if sum(min(w, n) for w in widths) <= room)
    return next(fitting, _NARROWEST)
