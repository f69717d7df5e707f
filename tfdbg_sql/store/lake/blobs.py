"""Moves tensor values in pieces of a few megabytes. DuckDB's own Parquet goes by 2,048 rows."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tfdbg_sql.store.connection import Connection
from tfdbg_sql.store.memory import batches_of_size, make_room, row_group_size
from tfdbg_sql.store.rows import RunTables, with_filler_rows

_ROW_GROUP_BYTES = 8 << 20  # What reading one value back costs.
_FETCHED_ROWS = 16


def write_blobs(connection: Connection, rows: str, file: Path) -> None:
    """Write the rows of a query of `internal.blobs`. Floats hardly compress, so they are not."""
    reader = connection.sql(f"{rows} AND blob_id IS NOT NULL").to_arrow_reader(_FETCHED_ROWS)
    with pq.ParquetWriter(
        file, reader.schema, compression="none", use_dictionary=False, write_statistics=["blob_id"]
    ) as writer:
        for group in batches_of_size(_split_large(reader), lambda b: b.nbytes, _ROW_GROUP_BYTES):
            writer.write_table(pa.Table.from_batches(group))


def _split_large(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        is_large = batch.nbytes > _ROW_GROUP_BYTES
        yield from (batch.slice(row, 1) for row in range(len(batch))) if is_large else [batch]


def load_blobs(connection: Connection, file: BinaryIO, run_id: int) -> None:
    parquet = pq.ParquetFile(file)
    for number in range(parquet.num_row_groups):
        rows = parquet.read_row_group(number)
        sizes = np.asarray(pc.binary_length(rows["content"]).fill_null(0), np.int64)
        make_room(connection, int(sizes.sum()))
        RunTables(connection, run_id).insert("blobs", with_filler_rows(rows, sizes))


def row_group_size_for(file: BinaryIO) -> int | None:
    size = file.seek(0, 2)
    return row_group_size(size, lambda: size / pq.read_metadata(file).num_rows)
