"""Gathers a chunk's traces as columns: those that fit a template, come in bundles, or neither."""

import contextlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfdbg_sql.dump.arrays import Bytes, Indices, at_every_byte, windows
from tfdbg_sql.dump.bundles import MalformedBundleError, Member, Opened, is_bundle, open_bundle
from tfdbg_sql.dump.framing import Records
from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.dump.templates import Matches, TraceHead
from tfdbg_sql.dump.tensor_batch import TensorBatch, Tensors
from tfdbg_sql.dump.tensors import Form

_FLOAT64 = 2

Kind = tuple[int, Form, int]  # A tensor's mode, form and bytes.


@dataclass(frozen=True)
class Traces:
    """In file order."""

    offsets: Indices
    wall_times: NDArray[np.float64]
    heads: list[TraceHead]
    head_codes: Indices
    tensors: Tensors


class _Found(NamedTuple):
    """The traces that were read in one way."""

    offsets: Indices
    wall_times: NDArray[np.float64]
    heads: list[TraceHead]
    head_codes: Indices
    add_tensors: Callable[[TensorBatch, Indices], None]  # Given the row of each.


def gather_traces(records: Records, matches: Matches, parsed: dict[int, Any]) -> Traces:
    """`parsed` has the events that fit no template, by their offset."""
    bundles = {}
    for offset, event in parsed.items():
        if is_bundle(trace := event.graph_execution_trace):
            with contextlib.suppress(MalformedBundleError):  # Then it is kept as it is, unread.
                bundles[offset] = open_bundle(trace.tensor_proto.tensor_content)
    ways = [_matched(records, matches)]
    if bundles:
        ways.append(_bundled(bundles, parsed))
    if single := {offset: event for offset, event in parsed.items() if offset not in bundles}:
        ways.append(_single(single))
    return _merged(ways)


def _merged(ways: list[_Found]) -> Traces:
    offsets = np.concatenate([way.offsets for way in ways])
    order = offsets.argsort(kind="stable")
    rows = np.empty_like(order)
    rows[order] = np.arange(len(order))
    batch, heads, codes = TensorBatch(), list[TraceHead](), []
    for way in ways:
        own_rows, rows = np.split(rows, [len(way.offsets)])
        way.add_tensors(batch, own_rows)
        codes.append(way.head_codes + len(heads))
        heads += way.heads
    wall_times = np.concatenate([way.wall_times for way in ways])
    head_codes = np.concatenate(codes)[order]
    return Traces(offsets[order], wall_times[order], heads, head_codes, batch.finish(len(order)))


def _matched(records: Records, matches: Matches) -> _Found:
    def add_tensors(batch: TensorBatch, rows: Indices) -> None:
        kinds: list[Kind | None] = [(h.mode, form, width) for h, form, width in matches.templates]
        _add_by_kind(batch, rows, kinds, matches.codes, records.data, matches.content_starts)

    wall_times = at_every_byte(records.data, "<f8")[records.starts[matches.records] + 1]
    heads = [template.head for template in matches.templates]
    return _Found(records.offsets[matches.records], wall_times, heads, matches.codes, add_tensors)


def _single(events: dict[int, Any]) -> _Found:
    def add_tensors(batch: TensorBatch, rows: Indices) -> None:
        for row, event in zip(rows.tolist(), events.values(), strict=True):
            trace = event.graph_execution_trace
            if is_bundle(trace):
                batch.add_unreadable(row, trace.tensor_proto, "it is a malformed bundle of traces")
            else:
                batch.add_proto(row, trace.tensor_debug_mode, trace.tensor_proto)

    wall_times = np.array([event.wall_time for event in events.values()])
    heads = [TraceHead.of(event) for event in events.values()]
    return _Found(np.array(list(events)), wall_times, heads, np.arange(len(heads)), add_tensors)


def _bundled(bundles: dict[int, Opened], events: dict[int, Any]) -> _Found:
    heads, members = list[TraceHead](), list[Member]()
    first_codes: dict[tuple[TraceHead, int], int] = {}
    firsts, contents = [], [bundle.data for bundle in bundles.values()]
    for offset, bundle in bundles.items():
        head = TraceHead.of(events[offset])
        firsts.append(first_codes.setdefault((head, id(bundle.members)), len(heads)))
        if firsts[-1] == len(heads):
            heads += [_head_of(member, head) for member in bundle.members]
            members += bundle.members
    counts = np.array([len(bundle.members) for bundle in bundles.values()])
    numbers = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    codes = np.repeat(firsts, counts) + numbers

    def add_tensors(batch: TensorBatch, rows: Indices) -> None:
        data = np.frombuffer(b"".join(contents), np.uint8)
        starts = np.cumsum([0, *map(len, contents[:-1])]).repeat(counts)
        starts += np.concatenate([bundle.starts for bundle in bundles.values()])
        _add_by_kind(batch, rows, [_kind_of_whole(each) for each in members], codes, data, starts)
        is_summary = np.array([member.form is None for member in members])[codes]
        widths = np.concatenate([bundle.widths for bundle in bundles.values()])[is_summary]
        distinct, which = np.unique(widths, return_inverse=True)
        kinds = [_kind_of_summary(width) for width in distinct.tolist()]
        _add_by_kind(batch, rows[is_summary], kinds, which, data, starts[is_summary])

    wall_times = np.repeat([events[offset].wall_time for offset in bundles], counts)
    return _Found(np.repeat(list(bundles), counts) + numbers, wall_times, heads, codes, add_tensors)


def _head_of(member: Member, bundle: TraceHead) -> TraceHead:
    mode = Mode.FULL_TENSOR if member.form else Mode.FULL_NUMERICS
    graph_id, _, _, device_name, _, step = bundle
    return TraceHead(graph_id, member.op_name, member.output_slot, device_name, int(mode), step)


def _kind_of_whole(member: Member) -> Kind | None:
    form = member.form
    return form and (Mode.FULL_TENSOR, form, form.size * form.dtype.width)


def _kind_of_summary(width: int) -> Kind | None:
    return Mode.FULL_NUMERICS, Form(_FLOAT64, (width // 8,)), width


def _add_by_kind(
    batch: TensorBatch,
    rows: Indices,
    kinds: list[Kind | None],
    codes: Indices,
    data: Bytes,
    starts: Indices,
) -> None:
    """Adds the tensors of each kind at once. `codes` says which of `kinds` each row has."""
    codes_by_kind: dict[Kind, list[int]] = defaultdict(list)
    for code, kind in enumerate(kinds):
        if kind:
            codes_by_kind[kind].append(code)
    for (mode, form, width), its_codes in codes_by_kind.items():
        wanted = np.zeros(len(kinds), bool)
        wanted[its_codes] = True
        if (which := wanted[codes]).any():
            batch.add_contents(mode, form, rows[which], windows(data, width), starts[which])
