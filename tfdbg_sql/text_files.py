"""Reads the SQL and TOML that users write, as their editors save it."""

import json
import logging
from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError


def decode(data: bytes) -> str:
    """The text of UTF-8, UTF-16 or Windows-1252, with or without a mark, and with LF line ends."""
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # It takes an empty file for a damaged one.
    # Naming the encodings keeps it from a statistical guess, which goes wrong on short files.
    text = UnicodeDammit(data, user_encodings=[json.detect_encoding(data), "cp1252"]).unicode_markup
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise TfdbgSqlError(f"cannot read {path}: {error.strerror}") from error
