"""Turns a chunk of records into events: traces and executions as columns, the rest as objects."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from tfdbg_sql.dump.arrays import Indices, at_every_byte, spans
from tfdbg_sql.dump.execution_walk import walk_executions
from tfdbg_sql.dump.executions import Executions, from_messages
from tfdbg_sql.dump.framing import Chunk, Records, verify
from tfdbg_sql.dump.messages import DebugEvent
from tfdbg_sql.dump.problems import Problem
from tfdbg_sql.dump.templates import Matches, TraceHead, match_templates
from tfdbg_sql.dump.tensor_batch import TensorBatch, Tensors
from tfdbg_sql.dump.tensors import Form

_AS_COLUMNS = ("execution", "graph_execution_trace")


class Event(NamedTuple):
    offset: int
    kind: str | None  # The field of DebugEvent's oneof; None if we do not know it.
    message: Any
    payload: bytes | None  # Kept for an event of unknown kind.


@dataclass(frozen=True)
class Traces:
    """In file order."""

    offsets: Indices
    wall_times: NDArray[np.float64]
    heads: list[TraceHead]
    head_codes: Indices
    tensors: Tensors


@dataclass(frozen=True)
class Decoded:
    traces: Traces
    executions: Executions | None
    events: list[Event]
    problems: list[Problem]
    record_count: int
    end: int


def decode(chunk: Chunk, *, vectorised: bool = True) -> Decoded:
    """With `vectorised` off, every record goes through the protobuf classes, to the same result."""
    records, problems = verify(chunk)
    none = np.empty(0, np.int64)
    executions = walk_executions(records) if vectorised else None
    matches = Matches([], none, none, none)
    if vectorised and not executions:
        matches = match_templates(records)
    unread = np.full(len(records.starts), executions is None)
    unread[matches.records] = False
    by_kind: dict[str | None, list[Event]] = defaultdict(list)
    for event in _parse(records, np.flatnonzero(unread), problems):
        by_kind[event.kind if event.kind in _AS_COLUMNS else None].append(event)
    if parsed := by_kind["execution"]:
        executions = from_messages([e.offset for e in parsed], [e.message for e in parsed])
    traces = _traces(records, matches, by_kind["graph_execution_trace"])
    problems += _located(traces.tensors, traces.offsets)
    if executions:
        problems += _located(
            executions.tensors, executions.offsets.repeat(executions.tensor_counts)
        )
    return Decoded(
        traces, executions, by_kind[None], sorted(problems), len(records.starts), chunk.end
    )


def _located(tensors: Tensors, offsets: Indices) -> list[Problem]:
    return [problem._replace(offset=int(offsets[problem.offset])) for problem in tensors.problems]


def _parse(records: Records, which: Indices, problems: list[Problem]) -> list[Event]:
    events, view = [], records.data.data
    places = (records.offsets, records.starts, records.ends)
    for offset, start, end in zip(*(place[which].tolist() for place in places), strict=True):
        payload = bytes(view[start:end])
        try:
            message = DebugEvent.FromString(payload)
            kind = message.WhichOneof("what")
        except DecodeError:
            message, kind = DebugEvent(), None
            reason = "a record passes its checksum but is no DebugEvent; it is in unknown_events"
            problems.append(Problem(offset, "undecodable_event", "error", reason))
        events.append(Event(offset, kind, message, None if kind else payload))
    return events


def _traces(records: Records, matches: Matches, parsed: list[Event]) -> Traces:
    """Merge the traces that fit a template with those that were parsed one by one."""
    matched_offsets = records.offsets[matches.records]
    parsed_offsets = np.array([event.offset for event in parsed], np.int64)
    matched_rows = np.arange(len(matched_offsets)) + parsed_offsets.searchsorted(matched_offsets)
    parsed_rows = np.arange(len(parsed)) + matched_offsets.searchsorted(parsed_offsets)

    def merged(of_matched: NDArray[Any], of_parsed: Any) -> NDArray[Any]:
        if not parsed:
            return of_matched
        values = np.empty(len(matched_rows) + len(parsed_rows), of_matched.dtype)
        values[matched_rows], values[parsed_rows] = of_matched, of_parsed
        return values

    batch = TensorBatch()
    _add_matched(batch, records, matches, matched_rows)
    for row, event in zip(parsed_rows.tolist(), parsed, strict=True):
        trace = event.message.graph_execution_trace
        batch.add_proto(row, trace.tensor_debug_mode, trace.tensor_proto)
    heads = [template.head for template in matches.templates]
    head_codes = merged(matches.codes, len(heads) + np.arange(len(parsed)))
    heads += [TraceHead.of(event.message) for event in parsed]
    wall_times = at_every_byte(records.data, "<f8")[records.starts[matches.records] + 1]
    return Traces(
        merged(matched_offsets, parsed_offsets),
        merged(wall_times, [event.message.wall_time for event in parsed]),
        heads,
        head_codes,
        batch.finish(len(head_codes)),
    )


def _add_matched(batch: TensorBatch, records: Records, matches: Matches, rows: Indices) -> None:
    codes_by_form: dict[tuple[int, Form, int], list[int]] = defaultdict(list)
    for code, (head, form, width) in enumerate(matches.templates):
        codes_by_form[head.mode, form, width].append(code)
    for (mode, form, width), codes in codes_by_form.items():
        wanted = np.zeros(len(matches.templates), bool)
        wanted[codes] = True
        which = wanted[matches.codes]
        if which.any():
            contents = spans(records.data, matches.content_starts[which], width)
            batch.add_contents(mode, form, rows[which], contents)
