"""Writes answers to standard output or a file, row by row."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from tfdbg_sql.cli.options import RowFormat
from tfdbg_sql.cli.table import write_table
from tfdbg_sql.cli.terminal import safe
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.jsontext import plain, to_json
from tfdbg_sql.query.results import RowStream

Rows = Iterable[Sequence[Any]]

_SUFFIXES = {f".{format}": format for format in RowFormat} | {".md": RowFormat.MARKDOWN}
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def print_json(report: object) -> None:
    """A report: dicts, lists and dataclasses, to any depth."""
    print(to_json(report, indent=2))


def write_dicts(
    columns: Sequence[str],
    rows: Iterable[Mapping[str, Any]],
    format: RowFormat | None = None,
    out: Path | None = None,
) -> None:
    """Rows that are already in memory."""
    _write(columns, [[row.get(column) for column in columns] for row in rows], format, out)


def write_rows(rows: RowStream, format: RowFormat | None = None, out: Path | None = None) -> None:
    _write(rows.columns, rows, format, out)


@contextmanager
def replacing(path: Path, *, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the place of an earlier one only once it is whole."""
    mode, encoding, newline = ("wb", None, None) if binary else ("w", "utf-8", "")
    if path.is_dir():
        raise TfdbgSqlError(f"{path} is a folder; name a file")
    if path.exists() and not path.is_file():  # A pipe or a device.
        with path.open(mode, encoding=encoding, newline=newline) as file:
            yield file
        return
    if _is_database(path):
        raise TfdbgSqlError(f"{path} is a DuckDB database; write to another file")
    target = path.resolve()
    draft = target.with_name(f".{target.name}.part")
    try:
        with draft.open(mode, encoding=encoding, newline=newline) as file:
            yield file
        draft.replace(target)
    except OSError as error:
        raise TfdbgSqlError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if draft.exists():
            draft.unlink()


def _is_database(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


def _write(columns: Sequence[str], rows: Rows, format: RowFormat | None, out: Path | None) -> None:
    format = format or _SUFFIXES.get(out.suffix.lower() if out else "", RowFormat.TABLE)
    binary = format is RowFormat.PARQUET
    if out:
        with replacing(out, binary=binary) as file:
            _WRITERS[format](columns, rows, file)
    elif binary and sys.stdout.isatty():
        raise TfdbgSqlError("Parquet is not for a terminal; add --out FILE, or a pipe")
    else:
        _WRITERS[format](columns, rows, sys.stdout.buffer if binary else sys.stdout)


def _json(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    opening = "["
    for row in rows:
        file.write(f"{opening}\n{to_json(dict(zip(columns, row, strict=True)))}")
        opening = ","
    file.write("[]\n" if opening == "[" else "\n]\n")


def _jsonl(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    for row in rows:
        file.write(to_json(dict(zip(columns, row, strict=True))) + "\n")


def _text(value: Any) -> str:
    simple = plain(value)
    return "" if simple is None else simple if isinstance(simple, str) else to_json(simple)


def _csv(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    on_terminal = file.isatty()

    def cell(value: Any) -> str:
        text = _text(value)
        if isinstance(value, str | bytes) and _FORMULA.match(text) and not _NUMBER.fullmatch(text):
            text = "'" + text  # A spreadsheet would run it.
        return safe(text) if on_terminal else text

    writer = csv.writer(file)
    writer.writerow(map(cell, columns))
    writer.writerows(map(cell, row) for row in rows)


def _markdown(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    def line(cells: Iterable[Any]) -> str:
        escaped = (_MARKUP.sub(r"\\\g<0>", safe(_text(cell))) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    file.write(line(columns) + line("---" for _ in columns))
    file.writelines(map(line, rows))


def _parquet(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if isinstance(rows, RowStream):
        reader = rows.arrow()
    else:
        reader = pa.table({c: [row[i] for row in rows] for i, c in enumerate(columns)}).to_reader()
    with pq.ParquetWriter(file, reader.schema, compression="zstd") as writer:
        for batch in reader:
            writer.write_batch(batch)


_WRITERS = {
    RowFormat.TABLE: write_table,
    RowFormat.JSON: _json,
    RowFormat.JSONL: _jsonl,
    RowFormat.CSV: _csv,
    RowFormat.MARKDOWN: _markdown,
    RowFormat.PARQUET: _parquet,
}
