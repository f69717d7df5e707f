"""The rows of one chunk of a file. Making them needs no database, so threads can do it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import xxhash

from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.decoding import Event, decode
from tfdbg_sql.dump.framing import Chunk
from tfdbg_sql.dump.note_shapes import fault_of
from tfdbg_sql.dump.problems import Problem
from tfdbg_sql.dump.tensor_batch import Blob, Tensors
from tfdbg_sql.dump.traces import Traces
from tfdbg_sql.ingest.event_rows import table_and_row
from tfdbg_sql.ingest.execution_rows import execution_rows, output_rows
from tfdbg_sql.store.positions import position
from tfdbg_sql.store.rows import Row


@dataclass
class Batch:
    file_id: int
    end: int
    record_count: int
    traces: Traces
    problems: list[Problem]
    tables: dict[str, pa.Table] = field(default_factory=dict)
    # What is stored once, by its id. The writer knows which of these it has seen.
    stacks: dict[int, bytes] = field(default_factory=dict)
    texts: dict[int, Any] = field(default_factory=dict)
    blobs: dict[int, Blob] = field(default_factory=dict)
    raw_tensors: dict[int, bytes] = field(default_factory=dict)

    def stack_id(self, code_location: bytes) -> int | None:
        if not code_location:
            return None
        stack_id = _digest(code_location)
        self.stacks[stack_id] = code_location
        return stack_id

    def text_id(self, source: Any) -> int | None:
        """The id of a file's text. Only its lines stay in the message, as bytes to be hashed."""
        if not source.lines:
            return None
        source.file_path = source.host_name = b""
        text_id = _digest(source.SerializeToString())
        self.texts[text_id] = source.lines
        return text_id

    def keep(self, tensors: Tensors, tensor_ids: Indices) -> None:
        self.blobs.update(tensors.blobs)
        self.raw_tensors.update({int(tensor_ids[row]): raw for row, raw in tensors.raw.items()})


def make_batch(file_id: int, chunk: Chunk) -> Batch:
    decoded = decode(chunk)
    batch = Batch(file_id, decoded.end, decoded.record_count, decoded.traces, decoded.problems)
    batch.keep(decoded.traces.tensors, position(file_id, decoded.traces.offsets))
    rows: dict[str, list[Row]] = defaultdict(list)
    for event in decoded.events:
        table, row = _event_row(batch, event)
        rows[table].append(row)
    batch.tables = {table: pa.Table.from_pylist(found) for table, found in rows.items()}
    if events := decoded.executions:
        stack_ids = [batch.stack_id(location) for location in events.code_locations.distinct]
        batch.tables["executions"] = execution_rows(file_id, events, stack_ids)
        batch.tables["outputs"], tensor_ids = output_rows(file_id, events)
        batch.keep(events.tensors, tensor_ids)
    return batch


def _digest(content: bytes) -> int:
    return xxhash.xxh3_64_intdigest(content) >> 11  # 53 bits, like every id that users see.


def _event_row(batch: Batch, event: Event) -> tuple[str, Row]:
    message, event_id = event.message, position(batch.file_id, event.offset)
    stamp = {"wall_time": message.wall_time, "event_step": message.step}
    if event.kind == "annotation" and (fault := fault_of(message.annotation)):
        batch.problems.append(Problem(event.offset, "unreadable_note", "error", fault))
        event = event._replace(kind=None, payload=message.SerializeToString())
    if event.kind is None:
        return "unknown_events", {"event_id": event_id, **stamp, "payload": event.payload}
    body = getattr(message, event.kind)
    table, columns = table_and_row(event.kind, body)
    row = {"op_id" if table == "ops" else "event_id": event_id, **stamp, **columns}
    if table == "ops":
        row["stack_id"] = batch.stack_id(body.code_location)
    elif table == "source_files":
        row["text_id"] = batch.text_id(body)
    return table, row
