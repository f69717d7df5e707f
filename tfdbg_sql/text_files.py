"""Reads the SQL and TOML that users write, as their editors save it."""

import codecs
from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError


def decode(data: bytes) -> str:
    """The text of UTF-8, UTF-16 or Windows-1252, with or without a mark, and with LF line ends."""
    # Fixed rules, since a statistical guess goes wrong on a short file or on a control character.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    elif b"\0" in data[:2]:
        text = data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise TfdbgSqlError(f"cannot read {path}: {error.strerror}") from error
