"""Writes stacks, source text and tensor values, each only the first time that it is met."""

from typing import Any

import numpy as np
import pyarrow as pa
from google.protobuf.message import DecodeError

from tfdbg_sql.arrow import column
from tfdbg_sql.dump.arrays import Bytes, Flags, Indices
from tfdbg_sql.dump.messages import CodeLocation, text
from tfdbg_sql.ingest.batches import Batch
from tfdbg_sql.ingest.event_rows import optional_text
from tfdbg_sql.store.memory import batches_of_size
from tfdbg_sql.store.rows import Row, RunTables, insert, with_filler_rows

_BLOB_BATCH_BYTES = 16 << 20


class IdSet:
    """A set of eight bytes an id. Python's, of a large run's blob ids, would fill the memory."""

    def __init__(self, ids: Indices) -> None:
        self._layers = [np.sort(ids)]  # Each sorted, and at most half the size of the one before.

    def add(self, ids: Indices) -> Flags:
        """Add distinct ids, and tell which of them are new."""
        new = np.ones(len(ids), bool)
        for layer in self._layers:
            new &= layer.searchsorted(ids, "left") == layer.searchsorted(ids, "right")
        merged = ids[new]
        while self._layers and len(self._layers[-1]) < 2 * len(merged):
            merged = np.concatenate([self._layers.pop(), merged])
        if len(merged):
            self._layers.append(np.sort(merged))
        return new


class Interner:
    def __init__(self, run: RunTables) -> None:
        self._run = run
        self._seen: dict[str, IdSet] = {}  # By table, read when it is first needed.

    def write(self, batch: Batch) -> None:
        stacks = self._unseen("stacks", "stack_id", batch.stacks)
        self._run.insert("stacks", (_stack_row(*stack) for stack in stacks))
        if texts := self._unseen("source_texts", "text_id", batch.texts):
            insert(self._run.connection, "source_texts", _text_rows(texts))
        blobs = (
            (blob_id, np.frombuffer(blob(), np.uint8) if callable(blob) else blob)
            for blob_id, blob in self._unseen("blobs", "blob_id", batch.blobs)
        )
        for some in batches_of_size(blobs, lambda blob: len(blob[1]), _BLOB_BATCH_BYTES):
            self._run.insert("blobs", _blob_table(dict(some)))

    def _unseen(self, table: str, key: str, by_id: dict[int, Any]) -> list[tuple[int, Any]]:
        """The items that the table does not hold yet. From now on they count as held."""
        if not by_id:
            return []
        if table not in self._seen:
            where = "" if table == "source_texts" else f"WHERE run_id = {self._run.run_id}"
            stored = self._run.connection.execute(f"SELECT {key} FROM internal.{table} {where}")
            self._seen[table] = IdSet(np.asarray(stored.fetchnumpy()[key], np.int64))
        new = self._seen[table].add(np.fromiter(by_id, np.int64, len(by_id)))
        return [item for item, is_new in zip(by_id.items(), new, strict=True) if is_new]


def _stack_row(stack_id: int, code_location: bytes) -> Row:
    try:
        location = CodeLocation.FromString(code_location)
    except DecodeError:
        location = CodeLocation()
    return {
        "stack_id": stack_id,
        "host_name": optional_text(location.host_name),
        "frame_ids": [text(frame_id) for frame_id in location.stack_frame_ids],
    }


def _text_rows(texts: list[tuple[int, Any]]) -> pa.Table:
    files = [lines[:] for _, lines in texts]
    try:
        lines = pa.array(files, pa.list_(pa.string()))
    except pa.ArrowInvalid:  # Not UTF-8.
        lines = pa.array([[text(line) for line in file] for file in files])
    return pa.table({"text_id": pa.array([id_ for id_, _ in texts], pa.int64()), "lines": lines})


def _blob_table(contents: dict[int, Bytes]) -> pa.Table:
    offsets = np.cumsum([0, *map(len, contents.values())], dtype=np.int64)
    first, *others = contents.values()  # A huge one comes alone, and is not copied.
    joined = np.concatenate([first, *others]) if others else first
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined)]
    blobs = pa.table(
        {
            "blob_id": column(np.fromiter(contents, np.int64)),
            "content": pa.Array.from_buffers(pa.large_binary(), len(contents), buffers),
        }
    )
    return with_filler_rows(blobs, np.diff(offsets))
