"""Findings as paragraphs, for a person."""

import shutil
import textwrap
from collections.abc import Mapping
from typing import Any

from tfdbg_sql.report.terminal import safe

_WIDEST = 100


def print_paragraph(text: str, indent: int = 0) -> None:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    margin = " " * indent
    lines = textwrap.wrap(
        safe(text), max(width - indent, 20), break_long_words=False, break_on_hyphens=False
    )
    print("\n".join(margin + line for line in lines))


def print_heading(severity: str, name: str, place: str = "") -> None:
    print(safe(f"{severity}: {name}  {place}".rstrip()))


def file_and_line(finding: Mapping[str, Any]) -> str:
    """As editors and terminals link it; empty where the finding has no place."""
    parts = (finding["file_path"], finding["line"]) if finding["file_path"] else ()
    return ":".join(str(part) for part in parts if part is not None)


def describe_place(finding: Mapping[str, Any]) -> str:
    """Such as `train.py:19, Sub loss/sub, step 0`."""
    names = dict.fromkeys(str(finding[key]) for key in ("op_type", "op_name") if finding[key])
    step = "" if finding["step"] is None else f"step {finding['step']}"
    return ", ".join(filter(None, (file_and_line(finding), " ".join(names), step)))
