"""Reads the SQL and TOML that users write, as their editors save it."""

from pathlib import Path

from tfdbg_sql.errors import TfdbgSqlError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")


def decode(data: bytes) -> str:
    """The text of UTF-8, UTF-16 or Windows-1252, with or without a mark, and with LF line ends."""
    import chardet

    found = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)
    text = data.decode(found["encoding"] or "utf-8", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise TfdbgSqlError(f"cannot read {path}: {error.strerror}") from error
