"""A bundle is one trace that holds those of many tensors, as `record` writes FULL_NUMERICS.

It has the op and the slot of its first member, and as its tensor these bytes:

    the size of the table         uint32
    the table of contents         a `Bundle`, deflated and padded
    the length of each part       int64
    each tensor's rank            int64
    their dimensions              int64
    the tensors that are whole    their elements
    the parts                     float64

A part that measures is a tensor's `Sums`, or begins with its `MEASURES`.
"""

import math
import zlib
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from tfdbg_sql.dump.arrays import Indices
from tfdbg_sql.dump.measures import MEASURES, Sums, negated, repeated
from tfdbg_sql.dump.messages import Bundle, text
from tfdbg_sql.dump.modes import FEW_ELEMENTS, NUMERICS, Mode
from tfdbg_sql.dump.projection import MARK
from tfdbg_sql.dump.tensors import MAX_ELEMENTS, MAX_RANK, Form

_UINT8 = 4
_SIZE_BYTES = 4
_MOST_GROWTH = 64  # Of a table as it is inflated, so that a small file cannot fill the memory.


class MalformedBundleError(Exception):
    """The bytes are not what their table says."""


class Member(NamedTuple):
    op_name: str
    output_slot: int
    form: Form | None  # If it is kept whole. All others come with a FULL_NUMERICS summary.


class Opened(NamedTuple):
    members: tuple[Member, ...]  # The same object for bundles of the same ops and shapes.
    data: bytes
    starts: Indices  # Where each member's elements or summary are in the data.
    widths: Indices


def preface(table: Any) -> bytes:
    """What a bundle begins with. It has a byte for each member, whose id is that byte's place."""
    plain = table.SerializeToString()
    least = max(len(table.members), len(plain) // _MOST_GROWTH + 1)
    deflated = zlib.compress(plain).ljust(least, b"\0")
    return len(deflated).to_bytes(_SIZE_BYTES, "little") + deflated


def is_bundle(trace: Any) -> bool:
    return (trace.tensor_debug_mode, trace.tensor_proto.dtype) == (Mode.FULL_NUMERICS, _UINT8)


def open_bundle(content: bytes) -> Opened:
    at = _SIZE_BYTES + int.from_bytes(content[:_SIZE_BYTES], "little")
    table = _table(deflated := content[_SIZE_BYTES:at])
    lengths = _integers(content, at, table.part_count, len(content))
    ranks = _integers(content, at := at + lengths.nbytes, len(table.dtypes), MAX_RANK)
    dims = _integers(content, at := at + ranks.nbytes, ranks.sum(), MAX_ELEMENTS)
    layout = _layout(deflated, ranks.tobytes(), dims.tobytes())
    data = content[at + dims.nbytes :]
    _require(len(data) == layout.whole_bytes + 8 * lengths.sum())
    return layout.open(data, lengths)


class _Layout:
    """Where the members of a table are, given the shapes. Each step has it again."""

    def __init__(self, table: Any, forms: list[Form]) -> None:
        kept, tensors, parts, projections = np.array(
            [(each.kept, each.tensor, each.part, each.projection) for each in table.members]
        ).T
        is_whole, is_summary = kept == Bundle.WHOLE, kept == Bundle.SUMMARY
        is_measured = ~(is_whole | is_summary)
        _require((tensors[is_whole] < table.whole_count).all())
        _require((tensors[is_measured] < len(forms)).all())
        _require((np.maximum(parts, projections)[~is_whole] < table.part_count).all())
        self._members = tuple(
            Member(text(each.op_name), each.output_slot, forms[each.tensor] if whole else None)
            for each, whole in zip(table.members, is_whole, strict=True)
        )
        sizes = np.array([f.size * f.dtype.width for f in forms[: table.whole_count]], np.int64)
        self.whole_bytes = int(sizes.sum())
        self._starts, self._widths = np.zeros((2, len(kept)), np.int64)
        self._starts[is_whole] = (sizes.cumsum() - sizes)[tensors[is_whole]]
        self._widths[is_whole] = sizes[tensors[is_whole]]
        self._summarised, self._summaries = np.flatnonzero(is_summary), parts[is_summary]
        self._measured = np.flatnonzero(is_measured)
        self._rows = _Rows(
            [forms[each] for each in tensors[is_measured]],
            parts[is_measured],
            projections[is_measured],
            kept[is_measured] == Bundle.NEGATED,
        )
        self._widths[self._measured] = self._rows.widths

    def open(self, data: bytes, lengths: Indices) -> Opened:
        firsts = lengths.cumsum() - lengths
        starts, widths = self._starts.copy(), self._widths.copy()
        starts[self._summarised] = self.whole_bytes + 8 * firsts[self._summaries]
        widths[self._summarised] = 8 * lengths[self._summaries]
        if len(self._measured):
            starts[self._measured] = len(data) + self._rows.starts
            numbers = np.frombuffer(data, "<f8", offset=self.whole_bytes)
            data += self._rows.fill(numbers, firsts, lengths).tobytes()
        # Only small tensors share their bytes, so a bundle cannot unfold into much more.
        _require(widths.sum() <= len(data) + 8 * FEW_ELEMENTS * len(widths))
        return Opened(self._members, data, starts, widths)


class _Rows:
    """Makes the summaries of the members that were measured, each in a row of one matrix."""

    def __init__(
        self, forms: list[Form], parts: Indices, projections: Indices, is_negated: NDArray[Any]
    ) -> None:
        self._parts, self._projections, self._is_negated = parts, projections, is_negated
        self._sizes = np.array([form.size for form in forms], np.float64)
        ends = np.array([2 + len(NUMERICS) + len(form.shape) for form in forms], np.int64)
        self._blank = np.full((len(forms), ends.max(initial=0)), MARK, "<f8")
        for row, end, (dtype_code, shape) in zip(self._blank, ends, forms, strict=True):
            row[2 + len(MEASURES) : end] = dtype_code, len(shape), *shape
        skipped = np.where(projections, 0, 2)
        self.starts = 8 * (np.arange(len(forms)) * self._blank.shape[1] + skipped)
        self.widths = 8 * (ends - skipped)

    def fill(self, numbers: NDArray[Any], firsts: Indices, lengths: Indices) -> NDArray[Any]:
        are_sums = lengths[self._parts] == len(Sums._fields)
        _require((are_sums | (lengths[self._parts] >= len(MEASURES))).all())
        measures = numbers.take(firsts[self._parts, None] + np.arange(len(MEASURES)), mode="clip")
        with np.errstate(all="ignore"):
            measures[are_sums] = np.transpose(
                Sums(*measures[are_sums, : len(Sums._fields)].T).measures()
            )
            measures[self._is_negated] = negated(measures[self._is_negated])
            measures = repeated(measures, self._sizes)
        rows = self._blank.copy()
        rows[:, 1] = numbers.take(firsts[self._projections], mode="clip")
        rows[:, 2 : 2 + len(MEASURES)] = measures
        return rows


@lru_cache(maxsize=1 << 11)
def _table(deflated: bytes) -> Any:
    inflater = zlib.decompressobj()
    try:
        table = Bundle.FromString(inflater.decompress(deflated, _MOST_GROWTH * len(deflated)))
    except (zlib.error, DecodeError) as error:
        raise MalformedBundleError from error
    _require(inflater.eof and 0 < len(table.members) <= len(deflated))
    return table


@lru_cache(maxsize=1 << 11)
def _layout(deflated: bytes, ranks: bytes, dims: bytes) -> _Layout:
    table = _table(deflated)
    shapes = np.split(np.frombuffer(dims, "<i8"), np.frombuffer(ranks, "<i8").cumsum())
    forms = [
        Form(code, tuple(each.tolist())) for code, each in zip(table.dtypes, shapes, strict=False)
    ]
    _require(table.whole_count <= len(forms))
    for form in forms:
        _require(form.dtype.width and math.prod(filter(None, form.shape)) <= MAX_ELEMENTS)
    return _Layout(table, forms)


def _integers(content: bytes, at: int, count: int, most: int) -> Indices:
    _require(at + 8 * count <= len(content))
    integers = np.frombuffer(content, "<i8", count, at)
    _require(integers.view("<u8").max(initial=0) <= most)
    return integers


def _require(condition: object) -> None:
    if not condition:
        raise MalformedBundleError
