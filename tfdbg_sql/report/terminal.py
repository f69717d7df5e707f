"""Lines for a terminal: wrapped, aligned, and with the text of dumps and users made harmless."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence

import typer

_WIDEST = 100
_COLOURS = {"found": "red", "raised": "red", "different": "red"}
_COLOURS |= {"clean": "green", "identical": "green", "equivalent": "green"}
# Control characters, line separators, marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """One line, with each control character spelled out."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def say(message: str) -> None:
    """A remark for the person, on standard error."""
    sys.stdout.flush()  # Where both streams go to one place, the order holds.
    print(safe(message), file=sys.stderr, flush=True)


def show(lines: Iterable[str]) -> None:
    """Print lines, with their `typer.style` only where the terminal wants it."""
    text = "\n".join(line.rstrip() for line in lines)
    typer.echo(text, color=False if os.environ.get("NO_COLOR") else None)


def coloured(verdict: str) -> str:
    return typer.style(verdict, _COLOURS.get(verdict.strip().lower(), "yellow"), bold=True)


def wrapped(text: str, indent: str = "") -> list[str]:
    """A paragraph that fits the screen. Its first line begins with `indent`; the rest line up."""
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - len(indent)
    lines = textwrap.wrap(
        safe(text), max(width, 20), break_long_words=False, break_on_hyphens=False
    )
    return [(" " * len(indent) if number else indent) + line for number, line in enumerate(lines)]


def aligned(rows: Iterable[Sequence[str]], indent: str = "") -> list[str]:
    """Rows as lines of even columns. A column that is empty throughout takes no room."""
    cells = [[safe(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    padded = ((cell.ljust(w) for cell, w in zip(row, widths, strict=True) if w) for row in cells)
    return [(indent + "  ".join(row)).rstrip() for row in padded]
