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
from google.protobuf.message import DecodeError

from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.bundles import is_bundle
from tfdbg_sql.dump.framing import WALL_TIME_TAG, Records
from tfdbg_sql.dump.hollow import Shell, with_content
from tfdbg_sql.dump.messages import DebugEvent, GraphExecutionTrace, Tensor, text
from tfdbg_sql.dump.tensors import Form, UnreadableTensorError, form_of
from tfdbg_sql.dump.wire import WALL_TIME_BYTES, find_field, group_spans, number_keys

_NESTED = DebugEvent, GraphExecutionTrace, Tensor
_TAGS = _TRACE_TAG, _TENSOR_TAG, _CONTENT_TAG = 0x52, 0x2A, 0x22
_MAX_TEMPLATE_BYTES = 4096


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
    heads = starts + WALL_TIME_BYTES
    trace, trace_bytes, is_trace = find_field(data, heads, _TRACE_TAG, among=2)
    chosen = np.flatnonzero(
        is_trace & (data.take(starts, mode="clip") == WALL_TIME_TAG) & (trace <= records.ends)
    )
    heads, ends = heads[chosen], records.ends[chosen]
    trace, trace_ends = trace[chosen], (trace + trace_bytes)[chosen]
    tensor, tensor_bytes, _ = find_field(data, trace, _TENSOR_TAG, among=5)
    content, length, found = find_field(data, tensor, _CONTENT_TAG, among=3)
    cuts = np.stack([trace, tensor, content, content + length, tensor + tensor_bytes, trace_ends])
    found &= (cuts[3] <= cuts[4]) & (cuts[4] <= trace_ends) & (trace_ends <= ends)
    content, tails = np.where(found, content, ends), np.where(found, cuts[3], ends)

    head_codes, tail_codes = group_spans(data, heads, content), group_spans(data, tails, ends)
    codes, firsts = number_keys(head_codes * len(chosen) + tail_codes)
    spans = np.stack([heads, content, tails, ends])[:, firsts].T.tolist()
    layouts = (cuts - heads)[:, firsts].T.tolist()
    parsed = [
        _template(data.data, span, tuple(layout) if has_content else ())
        for span, layout, has_content in zip(spans, layouts, found[firsts], strict=True)
    ]
    usable = np.array([template is not None for template in parsed], bool)
    # A head fixes the content's length, unless the walk went astray.
    fits = usable[codes] & (tails - content == (tails - content)[firsts][codes])
    renumbered = np.cumsum(usable, dtype=np.int64) - 1
    templates = [template for template in parsed if template is not None]
    return Matches(templates, chosen[fits], renumbered[codes[fits]], content[fits])


def _template(view: memoryview, span: list[int], cuts: tuple[int, ...]) -> Template | None:
    """`span` has the bounds of what stands before the content, and of what stands after it."""
    start, content, tail, end = span
    if content - start + end - tail > _MAX_TEMPLATE_BYTES:
        return None
    return _parse(bytes(view[start:content]), bytes(view[tail:end]), cuts)


@lru_cache(maxsize=1 << 15)
def _parse(head: bytes, tail: bytes, cuts: tuple[int, ...]) -> Template | None:
    """The template, if two different times and contents both come through it unchanged.

    With content, `cuts` has where the trace, its tensor and that content begin, and where they end.
    """
    before, after, content_bytes = [head], [], 0
    if cuts:
        trace, tensor, start, end, tensor_end, trace_end = cuts
        before = [head[:trace], head[trace:tensor], head[tensor:]]
        tensor_end, trace_end, content_bytes = tensor_end - end, trace_end - end, end - start
        after = [tail[:tensor_end], tail[tensor_end:trace_end], tail[trace_end:]]
    for probe in (1, 2):
        timed, content = struct.pack("<Bd", WALL_TIME_TAG, probe) + before[0], bytes([probe])
        try:
            if after:
                shells = map(Shell, _NESTED, _TAGS, (timed, *before[1:]), reversed(after))
                event = with_content(list(shells), content_bytes, content)
            else:
                event, content = DebugEvent.FromString(timed), b""
            proto = event.graph_execution_trace.tensor_proto
            form = form_of(proto)
        except (DecodeError, UnreadableTensorError):
            return None
        if (event.wall_time, proto.tensor_content) != (probe, content):
            return None
    width = form.dtype.width
    if is_bundle(event.graph_execution_trace) or not width or form.size * width != content_bytes:
        return None
    if not content_bytes and len(getattr(proto, form.dtype.field or "")):
        return None
    return Template(TraceHead.of(event), form, content_bytes)
