"""Turns a chunk of records into events: traces and executions as columns, the rest as objects."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.execution_walk import walk_executions
from tfdbg_sql.dump.executions import Executions, from_messages
from tfdbg_sql.dump.framing import Chunk, Records, verify
from tfdbg_sql.dump.messages import DebugEvent
from tfdbg_sql.dump.problems import Problem
from tfdbg_sql.dump.templates import Matches, match_templates
from tfdbg_sql.dump.tensor_batch import Tensors
from tfdbg_sql.dump.traces import Traces, gather_traces

_AS_COLUMNS = ("execution", "graph_execution_trace")


class Event(NamedTuple):
    offset: int
    kind: str | None  # The field of DebugEvent's oneof; None if we do not know it.
    message: Any
    payload: bytes | None  # Kept for an event of unknown kind.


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
    parsed_traces = {event.offset: event.message for event in by_kind["graph_execution_trace"]}
    traces = gather_traces(records, matches, parsed_traces)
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
