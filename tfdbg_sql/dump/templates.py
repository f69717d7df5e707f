"""The fast way through traces: group the records that differ only in time and tensor content.

A training run repeats a few hundred such templates millions of times. numpy finds where each
record's content lies, Arrow groups the bytes around it, and the protobuf classes parse one record
of each group. So the walk below need not be right about odd input: it only proposes.
"""

import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from google.protobuf.message import DecodeError

from tfdbg_sql.arrow import column
from tfdbg_sql.dump.arrays import Bytes, Flags, Indices
from tfdbg_sql.dump.framing import WALL_TIME_TAG, Records
from tfdbg_sql.dump.messages import DebugEvent, text
from tfdbg_sql.dump.tensors import Form, UnreadableTensorError, form_of

_WALL_TIME_BYTES = 9
_TRACE_TAG, _TENSOR_TAG, _CONTENT_TAG = 0x52, 0x2A, 0x22
_LENGTH_DELIMITED = 2
_MAX_TEMPLATE_BYTES = 4096
_MAX_CONTENT_BYTES = 8 << 20  # Beyond this, a protobuf object for each record costs nothing.


class TraceHead(NamedTuple):
    """A trace without its time and tensor."""

    graph_id: str
    op_name: str
    output_slot: int
    device_name: str
    mode: int
    event_step: int

    @classmethod
    def of(cls, event: Any) -> "TraceHead":
        trace = event.graph_execution_trace
        return cls(
            text(trace.tfdbg_context_id),
            text(trace.op_name),
            trace.output_slot,
            text(trace.device_name),
            trace.tensor_debug_mode,
            event.step,
        )


class Template(NamedTuple):
    head: TraceHead
    form: Form
    content_bytes: int


@dataclass(frozen=True)
class Matches:
    templates: list[Template]
    records: Indices  # Which records fit a template.
    codes: Indices  # The template of each.
    content_starts: Indices


def match_templates(records: Records) -> Matches:
    data, starts = records.data, records.starts
    heads = starts + _WALL_TIME_BYTES
    trace, _, is_trace = _find_field(data, heads, _TRACE_TAG, among=2)
    chosen = np.flatnonzero(
        is_trace & (data.take(starts, mode="clip") == WALL_TIME_TAG) & (trace <= records.ends)
    )
    heads, ends = heads[chosen], records.ends[chosen]
    tensor, _, _ = _find_field(data, trace[chosen], _TENSOR_TAG, among=5)
    content, length, found = _find_field(data, tensor, _CONTENT_TAG, among=3)
    found &= content + length <= ends
    content, tails = np.where(found, content, ends), np.where(found, content + length, ends)

    head_codes, tail_codes = _group_spans(data, heads, content, tails, ends)
    codes, firsts = _number(head_codes * len(chosen) + tail_codes)
    view = data.data
    bounds = np.stack([heads, content, tails, ends], axis=1)[firsts].tolist()
    parsed = [
        _parse(bytes(view[a:b]), c - b, bytes(view[c:d]))
        if (b - a) + (d - c) <= _MAX_TEMPLATE_BYTES and c - b <= _MAX_CONTENT_BYTES
        else None
        for a, b, c, d in bounds
    ]
    usable = np.array([template is not None for template in parsed], bool)
    # A head fixes the content's length, unless the walk went astray.
    fits = usable[codes] & (tails - content == (tails - content)[firsts][codes])
    renumbered = np.cumsum(usable, dtype=np.int64) - 1
    templates = [template for template in parsed if template is not None]
    return Matches(templates, chosen[fits], renumbered[codes[fits]], content[fits])


def _find_field(data: Bytes, at: Indices, tag: int, among: int) -> tuple[Indices, Indices, Flags]:
    """From each position, pass over fields up to the one with this tag: its start and length."""
    for remaining in reversed(range(among)):
        tags = data.take(at, mode="clip")
        number, after = _varint(data, at + 1)
        found = tags == tag
        if not remaining or found.all():
            break
        at = np.where(found, at, after + number * (tags & 7 == _LENGTH_DELIMITED))
    return after, number, found


def _varint(data: Bytes, at: Indices) -> tuple[Indices, Indices]:
    byte = data.take(at, mode="clip")
    number, after, more = (byte & 127).astype(np.int64), at + 1, byte > 127
    for shift in (7, 14, 21, 28):
        if not more.any():
            break
        byte = data.take(after, mode="clip") * more
        number |= (byte & 127).astype(np.int64) << shift
        after += more
        more = byte > 127
    return number, after


def _group_spans(data: Bytes, *bounds: Indices) -> tuple[Indices, Indices]:
    """Number the distinct heads and tails. Their four bounds cut `data` into an Arrow array."""
    count = len(bounds[0])
    offsets = np.append(np.stack(bounds, axis=1), len(data))
    wanted = np.full((count + 1) // 2, 0b0101_0101, np.uint8)  # Every other span is a gap.
    buffers = [pa.py_buffer(wanted), pa.py_buffer(offsets), pa.py_buffer(data)]
    pieces = pa.Array.from_buffers(pa.large_binary(), 4 * count, buffers)
    codes = _indices(pieces.dictionary_encode())
    return codes[0::4], codes[2::4]


def _number(keys: Indices) -> tuple[Indices, Indices]:
    """Number the distinct keys in order of appearance, and give the first index of each."""
    codes = _indices(column(keys).dictionary_encode())
    highest = np.maximum.accumulate(codes)
    return codes, np.flatnonzero(np.diff(highest, prepend=-1))


def _indices(encoded: pa.DictionaryArray) -> Indices:
    if not len(encoded):
        return np.empty(0, np.int64)
    return np.frombuffer(encoded.indices.buffers()[1], np.int32, len(encoded)).astype(np.int64)


@lru_cache(maxsize=1 << 15)
def _parse(head: bytes, content_bytes: int, tail: bytes) -> Template | None:
    """The template, if two different times and contents both come through it unchanged."""
    for probe in (1, 2):
        content = bytes([probe]) * content_bytes
        try:
            event = DebugEvent.FromString(
                struct.pack("<Bd", WALL_TIME_TAG, probe) + head + content + tail
            )
            proto = event.graph_execution_trace.tensor_proto
            form = form_of(proto)
        except (DecodeError, UnreadableTensorError):
            return None
        if (event.wall_time, proto.tensor_content) != (probe, content):
            return None
    width = form.dtype.width
    if not width or form.size * width != content_bytes:
        return None
    if not content_bytes and len(getattr(proto, form.dtype.field or "")):
        return None
    return Template(TraceHead.of(event), form, content_bytes)
