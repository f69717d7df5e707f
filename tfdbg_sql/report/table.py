"""Rows in aligned columns, for a person. Rich's tables would hold every row in memory."""

import datetime
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain, islice
from typing import IO, Any

from rich.cells import cell_len, set_cell_size

from tfdbg_sql.report.json import plain
from tfdbg_sql.report.terminal import aligned, safe, say

_SAMPLE_ROWS = 1000
_NARROWEST = 24
_GAP = "  "


@dataclass
class _Column:
    index: int
    name: str
    width: int
    is_numeric: bool
    is_null: bool
    may_cut: bool = False
    was_cut: bool = False

    def fit(self, text: str) -> str:
        if self.may_cut and cell_len(text) > self.width:
            self.was_cut = True
            if self.name.endswith(("path", "file")):  # A path's end says most.
                return "…" + set_cell_size(text[::-1], self.width - 1)[::-1]
            return set_cell_size(text, self.width - 1) + "…"
        padding = " " * (self.width - cell_len(text))
        return padding + text if self.is_numeric else text + padding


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


def write_table(names: Sequence[str], rows: Iterable[Sequence[Any]], file: IO[Any]) -> None:
    """The first rows set the widths. Only on a terminal is anything left out, and that is said."""
    if not names:
        return
    rest = iter(rows)
    sample = list(islice(rest, _SAMPLE_ROWS))
    columns = [_measure(i, name, [row[i] for row in sample]) for i, name in enumerate(names)]
    screen = shutil.get_terminal_size().columns
    hidden: list[str] = []
    constants: list[str] = []
    if file.isatty() and _total_width(columns) > screen:
        if len(sample) == 1:
            upright = aligned((c.name, cell_text(sample[0][c.index])) for c in columns)
            print("\n".join(upright), file=file)
            return
        if len(sample) < _SAMPLE_ROWS and not all(column.is_null for column in columns):
            hidden = [column.name for column in columns if column.is_null]
            columns = [column for column in columns if not column.is_null]
        if len(sample) < _SAMPLE_ROWS and _total_width(columns) > screen:
            columns, constants = _without_constants(columns, sample)
        _narrow(columns, screen)
    lines = chain(
        [[c.fit(c.name) for c in columns], ["-" * c.width for c in columns]],
        ([c.fit(cell_text(row[c.index])) for c in columns] for row in chain(sample, rest)),
    )
    file.writelines(_GAP.join(cells).rstrip() + "\n" for cells in lines)
    if not sample:
        file.write("(no rows)\n")
    if constants:
        file.write(f"In every row: {', '.join(constants)}\n")
    if hidden:
        say(f"Not shown, being NULL in every row: {', '.join(hidden)}")
    if any(column.was_cut for column in columns):
        say("Text with … was cut to fit; a pipe or another --format shows it whole")


def _measure(index: int, name: str, values: list[Any]) -> _Column:
    return _Column(
        index,
        safe(name),
        width=max(map(cell_len, [safe(name), *map(cell_text, values)])),
        is_numeric=any(type(value) in (int, float, Decimal) for value in values),
        is_null=all(value is None for value in values),
    )


def _total_width(columns: list[_Column]) -> int:
    return sum(column.width + len(_GAP) for column in columns) - len(_GAP)


def _without_constants(
    columns: list[_Column], rows: list[Sequence[Any]]
) -> tuple[list[_Column], list[str]]:
    """The columns that vary, and `name=value` for the others, which one line can hold."""
    varying = [c for c in columns if len({cell_text(row[c.index]) for row in rows}) > 1]
    if not varying:
        return columns, []
    return varying, [f"{c.name}={cell_text(rows[0][c.index])}" for c in columns if c not in varying]


def _narrow(columns: list[_Column], screen: int) -> None:
    """Cut the widest text until the table fits, within reason. Numbers are never cut."""
    text = [column for column in columns if not column.is_numeric]
    for limit in range(screen, _NARROWEST - 1, -1):
        for column in text:
            if column.width > limit:
                column.width, column.may_cut = limit, True
        if _total_width(columns) <= screen:
            return
