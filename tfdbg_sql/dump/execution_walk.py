"""The fast way through executions: read each field of all the records of a chunk at once.

It takes only what protobuf itself writes: known fields, each once and in order, and numbers that
are not negative. At the first sign of anything else it leaves the chunk to the protobuf classes.
"""

from functools import lru_cache

import numpy as np
from google.protobuf.message import DecodeError

from tfdbg_sql.dump import wire
from tfdbg_sql.dump.arrays import Bytes, Flags, Indices, at_every_byte, windows
from tfdbg_sql.dump.executions import Executions, Interned, Lists
from tfdbg_sql.dump.framing import WALL_TIME_TAG, Records
from tfdbg_sql.dump.hollow import Shell, with_content
from tfdbg_sql.dump.messages import Tensor
from tfdbg_sql.dump.tensor_batch import TensorBatch, Tensors
from tfdbg_sql.dump.tensors import Form, UnreadableTensorError, form_of

_EXECUTION_FIELD, _CONTENT_TAG = 9, 0x22
_MAX_TENSOR_HEAD = 256


class _UnusualError(Exception):
    """Some record is not an execution as TensorFlow writes them."""


def walk_executions(records: Records) -> Executions | None:
    if not len(records.starts):
        return None
    try:
        # The first record alone tells a file of another kind, at no cost.
        _bodies(records.data, records.starts[:1], records.ends[:1])
        return _walk(records)
    except (_UnusualError, DecodeError):
        return None


def _require(holds: Flags) -> None:
    if not holds.all():
        raise _UnusualError


class _Cursor:
    """A position in each record."""

    def __init__(self, data: Bytes, at: Indices, ends: Indices) -> None:
        self.data, self.at, self.ends = data, at, ends

    def number(self, field: int) -> Indices:
        """The field's value where it comes next, and otherwise 0."""
        return self._take(field << 3)[0]

    def span(self, field: int) -> tuple[Indices, Indices, Flags]:
        """The field's bounds where it comes next, and otherwise an empty span."""
        lengths, present = self._take(field << 3 | 2)
        starts, self.at = self.at, self.at + lengths
        _require(self.at <= self.ends)
        return starts, self.at, present

    def interned(self, field: int) -> Interned:
        starts, ends, _ = self.span(field)
        codes, firsts = wire.number_keys(wire.group_spans(self.data, starts, ends))
        bounds = zip(starts[firsts].tolist(), ends[firsts].tolist(), strict=True)
        return Interned(codes, [self.data[start:end].tobytes() for start, end in bounds])

    def packed(self, field: int, most_bytes: int) -> Lists:
        starts, ends, _ = self.span(field)
        lengths = ends - starts
        bounds = np.cumsum(lengths)
        flat = self.data[np.arange(bounds[-1]) + np.repeat(ends - bounds, lengths)]
        is_last = flat < 128
        _require(is_last[bounds[lengths > 0] - 1])
        lasts = np.flatnonzero(is_last)
        widths = np.diff(lasts, prepend=-1)
        _require(widths <= most_bytes)
        values = np.zeros(len(lasts), np.int64)
        for back in range(widths.max(initial=0)):
            more = widths > back
            values[more] = values[more] << 7 | flat[lasts[more] - back] & 127
        return Lists(np.diff(lasts.searchsorted(bounds), prepend=0), values)

    def repeated(self, field: int) -> tuple[Indices, Indices, Indices]:
        """Of each value of a repeated field, in file order: its record, start and end."""
        found = [np.empty((3, 0), np.int64)]
        rows = np.arange(len(self.at))
        self.at = self.at.copy()
        while len(rows):
            rest = _Cursor(self.data, self.at[rows], self.ends[rows])
            starts, ends, present = rest.span(field)
            self.at[rows] = ends
            found.append(np.stack([rows, starts, ends])[:, present])
            rows = rows[present]
        values = np.concatenate(found, axis=1)
        rows, starts, ends = values[:, np.argsort(values[1])]
        return rows, starts, ends

    def _take(self, tag: int) -> tuple[Indices, Flags]:
        present = (self.at < self.ends) & (self.data.take(self.at, mode="clip") == tag)
        number, after = wire.varint(self.data, self.at + 1)
        # What is longer than five bytes, or more than an int32 holds, is left to protobuf too.
        is_whole = (after <= self.ends) & (self.data.take(after - 1, mode="clip") < 128)
        _require(~present | is_whole & (number < 1 << 31))
        self.at = np.where(present, after, self.at)
        return number * present, present


def _bodies(data: Bytes, starts: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Where each event's execution begins, and the event's step."""
    _require((ends - starts > wire.WALL_TIME_BYTES) & (data[starts] == WALL_TIME_TAG))
    event = _Cursor(data, starts + wire.WALL_TIME_BYTES, ends)
    event_steps = event.number(2)
    bodies, body_ends, is_execution = event.span(_EXECUTION_FIELD)
    _require(is_execution & (body_ends == ends))
    return bodies, event_steps


def _walk(records: Records) -> Executions:
    data, starts, ends = records.data, records.starts, records.ends
    bodies, event_steps = _bodies(data, starts, ends)
    cursor = _Cursor(data, bodies, ends)
    executions = Executions(  # The fields are read in the order of their numbers.
        offsets=records.offsets,
        wall_times=at_every_byte(data, "<f8")[starts + 1],
        event_steps=event_steps,
        op_types=cursor.interned(1),
        num_outputs=cursor.number(2),
        graph_ids=cursor.interned(3),
        input_ids=cursor.packed(4, most_bytes=9),
        output_ids=cursor.packed(5, most_bytes=9),
        modes=(modes := cursor.number(6)),
        tensor_counts=np.bincount((protos := cursor.repeated(7))[0], minlength=len(starts)),
        code_locations=cursor.interned(8),
        device_ids=cursor.packed(9, most_bytes=4),
        tensors=_tensors(data, *protos[1:], modes[protos[0]]),
    )
    _require(cursor.at == ends)
    return executions


def _tensors(data: Bytes, starts: Indices, ends: Indices, modes: Indices) -> Tensors:
    """Those that end in their content are grouped by what stands before it."""
    content, length, found = wire.find_field(data, starts, _CONTENT_TAG, among=3)
    content = np.where(found & (content + length == ends), content, ends)
    codes, firsts = wire.number_keys(wire.group_spans(data, starts, content) << 31 | modes)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    batch = TensorBatch()
    for first, rows in zip(firsts.tolist(), groups, strict=False):
        mode, widths = int(modes[first]), ends[rows] - content[rows]
        width, head = int(widths[0]), data[starts[first] : content[first]]
        is_plain = width and len(head) <= _MAX_TENSOR_HEAD
        if is_plain and (widths == width).all() and (form := _form(head.tobytes(), width)):
            batch.add_contents(mode, form, rows, windows(data, width), content[rows])
        elif len(head):
            for row in rows.tolist():
                batch.add_proto(
                    row, mode, Tensor.FromString(data[starts[row] : ends[row]].tobytes())
                )
    return batch.finish(len(starts))


@lru_cache(maxsize=4096)
def _form(head: bytes, width: int) -> Form | None:
    """The form of the tensors that begin so, if so many bytes of content are all that follows."""
    try:
        form = form_of(with_content([Shell(Tensor, _CONTENT_TAG, head, b"")], width, b""))
    except (DecodeError, UnreadableTensorError):
        return None
    return form if form.size * form.dtype.width == width else None
