"""The rows of one chunk of a file. Making them needs no database, so threads can do it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from tfdbg_sql.arrow import column
from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.decoding import Event, Traces, decode
from tfdbg_sql.dump.framing import Chunk
from tfdbg_sql.dump.messages import text
from tfdbg_sql.dump.problems import Problem
from tfdbg_sql.dump.tensor_batch import Blob, TensorBatch, Tensors
from tfdbg_sql.ingest.event_rows import EVENT_TABLES, Row, optional_text
from tfdbg_sql.store.positions import position

_NO_HEALTH = ("tf_tensor_id",)  # An eager summary's id is always -1.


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

    def text_id(self, lines: Any) -> int | None:
        if not lines:
            return None
        text_id = _digest(b"\0\n".join(lines))
        self.texts[text_id] = lines
        return text_id

    def keep(self, tensors: Tensors, tensor_ids: Indices) -> None:
        self.blobs.update(tensors.blobs)
        self.raw_tensors.update({int(tensor_ids[row]): raw for row, raw in tensors.raw.items()})


def make_batch(file_id: int, chunk: Chunk) -> Batch:
    decoded = decode(chunk)
    batch = Batch(file_id, decoded.end, decoded.record_count, decoded.traces, decoded.problems)
    batch.keep(decoded.traces.tensors, position(file_id, decoded.traces.offsets))
    rows: dict[str, list[Row]] = defaultdict(list)
    executions = []
    for event in decoded.events:
        if event.kind == "execution":
            executions.append(event)
        else:
            table, row = _event_row(batch, event)
            rows[table].append(row)
    batch.tables = {table: pa.Table.from_pylist(found) for table, found in rows.items()}
    if executions:
        _add_executions(batch, executions)
    return batch


def _digest(content: bytes) -> int:
    return xxhash.xxh3_64_intdigest(content) >> 11  # 53 bits, like every id that users see.


def _event_row(batch: Batch, event: Event) -> tuple[str, Row]:
    message, event_id = event.message, position(batch.file_id, event.offset)
    stamp = {"wall_time": message.wall_time, "event_step": message.step}
    if event.kind is None:
        return "unknown_events", {"event_id": event_id, **stamp, "payload": event.payload}
    table, columns_of = EVENT_TABLES[event.kind]
    body = getattr(message, event.kind)
    row = {"op_id" if table == "ops" else "event_id": event_id, **stamp, **columns_of(body)}
    if table == "ops":
        row["stack_id"] = batch.stack_id(body.code_location)
    elif table == "source_files":
        row["text_id"] = batch.text_id(body.lines)
    return table, row


def _add_executions(batch: Batch, events: list[Event]) -> None:
    """An eager program writes millions of these, so they are gathered as tuples."""
    executions: list[tuple[Any, ...]] = []
    outputs: list[tuple[int, int, int | None, int | None, int | None]] = []
    tensors = TensorBatch()
    for offset, _, message, _ in events:
        execution = message.execution
        mode, protos = execution.tensor_debug_mode, execution.tensor_protos
        executions.append(
            (
                offset,
                message.wall_time,
                message.step,
                text(execution.op_type),
                optional_text(execution.graph_id),
                execution.input_tensor_ids[:],
                execution.num_outputs,
                mode,
                batch.stack_id(execution.code_location),
            )
        )
        first = len(outputs)
        ids, devices = execution.output_tensor_ids[:], execution.output_tensor_device_ids[:]
        count = max(len(ids), len(devices))
        for slot in range(count):
            outputs.append((offset, slot, slot, _at(ids, slot), _at(devices, slot)))
        if len(protos) != count:  # Some outputs left no tensor, and the record does not say which.
            first = len(outputs)
            outputs.extend(
                (offset, count + extra, None, None, None) for extra in range(len(protos))
            )
        for row, proto in enumerate(protos, first):
            tensors.add_proto(row, mode, proto)

    offsets, *fields = zip(*executions, strict=True)
    table = pa.Table.from_arrays(fields, schema=_EXECUTION)
    execution_ids = position(batch.file_id, np.array(offsets, np.int64))
    batch.tables["executions"] = table.append_column("execution_id", column(execution_ids))
    if outputs:
        _add_outputs(batch, outputs, tensors.finish(len(outputs)))


def _add_outputs(batch: Batch, outputs: list[Any], tensors: Tensors) -> None:
    starts, numbers, slots, tf_tensor_ids, device_ids = zip(*outputs, strict=True)
    offsets = np.array(starts, np.int64)
    # Each output takes at least a byte of its record, so these never reach the next record's id.
    tensor_ids = position(batch.file_id, offsets + np.array(numbers, np.int64))
    health = {name: values for name, values in tensors.health.items() if name not in _NO_HEALTH}
    batch.tables["outputs"] = pa.table(
        {
            "tensor_id": column(tensor_ids),
            "execution_id": column(position(batch.file_id, offsets)),
            "position": pa.array(slots, pa.int32()),
            "tf_tensor_id": pa.array(tf_tensor_ids, pa.int64()),
            "device_id": pa.array(device_ids, pa.int32()),
            **health,
        }
    )
    batch.keep(tensors, tensor_ids)
    batch.problems += [p._replace(offset=starts[p.offset]) for p in tensors.problems]


def _at(values: list[int], index: int) -> int | None:
    return values[index] if index < len(values) else None


_EXECUTION = pa.schema(
    {
        "wall_time": pa.float64(),
        "event_step": pa.int64(),
        "op_type": pa.string(),
        "graph_id": pa.string(),
        "input_tensor_ids": pa.list_(pa.int64()),
        "num_outputs": pa.int32(),
        "mode": pa.int32(),
        "stack_id": pa.int64(),
    }
)
