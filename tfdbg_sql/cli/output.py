"""Writes answers to standard output or a file, row by row."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, get_args

from tfdbg_sql.cli.options import RowFormat
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.query.results import RowStream
from tfdbg_sql.query.runner import Row
from tfdbg_sql.report.csv import as_text, write_csv
from tfdbg_sql.report.json import to_json
from tfdbg_sql.report.result import Result
from tfdbg_sql.report.table import write_table
from tfdbg_sql.report.terminal import safe

Rows = Iterable[Sequence[Any]]

_SUFFIXES: dict[str, RowFormat] = {".md": "markdown", **{f".{f}": f for f in get_args(RowFormat)}}
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


def print_json(report: object) -> None:
    """Print a report: dicts, lists and dataclasses, to any depth."""
    print(to_json(report, indent=2))


def print_report(report: Any, format: str, on_screen: Callable[[Any], None]) -> None:
    """Print a report as JSON, or as `on_screen` lays it out."""
    (print_json if format == "json" else on_screen)(report)


def write_dicts(
    columns: Sequence[str], rows: Iterable[Row], format: RowFormat | None, out: Path | None
) -> None:
    """Write rows that are already in memory."""
    cells = [[row.get(column) for column in columns] for row in rows]

    def as_arrow() -> Any:
        import pyarrow as pa

        return pa.table({c: [row[i] for row in cells] for i, c in enumerate(columns)}).to_reader()

    _write(columns, cells, format, out, as_arrow)


def write_rows(
    rows: RowStream | Result, format: RowFormat | None = None, out: Path | None = None
) -> None:
    if isinstance(rows, Result):
        _write(rows.columns, rows.tuples(), format, out, lambda: rows.arrow().to_reader())
    else:
        _write(rows.columns, rows, format, out, rows.arrow)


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


def _write(
    columns: Sequence[str],
    rows: Rows,
    format: RowFormat | None,
    out: Path | None,
    as_arrow: Callable[[], Any],
) -> None:
    format = format or _SUFFIXES.get(out.suffix.lower() if out else "", "table")
    if format != "parquet":
        with replacing(out) if out else nullcontext(sys.stdout) as file:
            _WRITERS[format](columns, rows, file)
    elif out or not sys.stdout.isatty():
        with replacing(out, binary=True) if out else nullcontext(sys.stdout.buffer) as binary:
            _parquet(as_arrow(), binary)
    else:
        raise TfdbgSqlError("Parquet is not for a terminal; add --out FILE, or a pipe")


def _json(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    opening = "["
    for row in rows:
        file.write(f"{opening}\n{to_json(dict(zip(columns, row, strict=True)))}")
        opening = ","
    file.write("[]\n" if opening == "[" else "\n]\n")


def _jsonl(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    for row in rows:
        file.write(to_json(dict(zip(columns, row, strict=True))) + "\n")


def _csv(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    write_csv(columns, rows, file, safe if file.isatty() else str)


def _markdown(columns: Sequence[str], rows: Rows, file: IO[Any]) -> None:
    def line(cells: Iterable[Any]) -> str:
        escaped = (_MARKUP.sub(r"\\\g<0>", safe(as_text(cell))) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    file.write(line(columns) + line("---" for _ in columns))
    file.writelines(map(line, rows))


def _parquet(batches: Any, file: IO[Any]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetWriter(file, batches.schema, compression="zstd") as writer:
            for batch in batches:
                writer.write_batch(batch)
    except pa.ArrowException as error:
        raise TfdbgSqlError(f"cannot write these rows as Parquet: {error}") from error


_WRITERS = {
    "table": write_table,
    "json": _json,
    "jsonl": _jsonl,
    "csv": _csv,
    "markdown": _markdown,
}
