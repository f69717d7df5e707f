"""Turns the tensors of many events into health columns and values, those of one form at once."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import xxhash

from tfdbg_sql.arrow import column
from tfdbg_sql.dump import dtypes
from tfdbg_sql.dump.arrays import Bytes, Flags, Indices
from tfdbg_sql.dump.messages import Tensor
from tfdbg_sql.dump.modes import LAYOUTS, Mode
from tfdbg_sql.dump.numerics import read_numerics
from tfdbg_sql.dump.problems import Problem, Severity
from tfdbg_sql.dump.statistics import health_of
from tfdbg_sql.dump.summaries import Summaries
from tfdbg_sql.dump.tensors import Form, UnreadableTensorError, content_of, form_of

# A value, or for one that a few bytes declare, the way to make it when it is needed.
Blob = Bytes | Callable[[], bytes]
_NO_TENSOR = Form(1, (0,))
_SMALL_FILL = 256


@dataclass
class Tensors:
    """What the tensors of a batch hold, by row."""

    health: dict[str, pa.Array] = field(default_factory=dict)  # Without columns that are all NULL.
    blobs: dict[int, Blob] = field(default_factory=dict)
    raw: dict[int, bytes] = field(default_factory=dict)  # Protos that the columns cannot hold.
    problems: list[Problem] = field(default_factory=list)  # With the row in place of an offset.


class TensorBatch:
    def __init__(self) -> None:
        self._result = Tensors()
        self._waiting: dict[tuple[int, Form, int], dict[int, bytes]] = defaultdict(dict)
        self._pieces: list[tuple[Indices, pa.Table]] = []

    def add_proto(self, row: int, mode: int, proto: Any) -> None:
        if not proto.dtype and not proto.ByteSize():
            return  # It stands in for a tensor that was not examined.
        try:
            form = form_of(proto)
            content = content_of(proto, form)
        except UnreadableTensorError as error:
            self._keep_raw(row, proto, error.kind, "error", str(error))
            return
        if len(content) <= _SMALL_FILL or len(content) <= 8 * proto.ByteSize():
            self._waiting[mode, form, len(content)][row] = content
        elif mode == Mode.FULL_TENSOR:
            # Many such values would not fit in memory together, so this one is let go again.
            contents = np.frombuffer(content, np.uint8)[None]
            [blob_id] = self._add_values(form, np.array([row]), contents, np.arange(1))
            self._result.blobs[blob_id] = partial(content_of, proto, form)
        else:
            self._keep_unknown_layout(row, mode, proto)

    def add_unreadable(self, row: int, proto: Any, reason: str) -> None:
        self._keep_raw(row, proto, UnreadableTensorError.kind, "error", reason)

    def add_contents(
        self, mode: int, form: Form, rows: Indices, contents: Bytes, which: Indices | None = None
    ) -> None:
        """Add tensors of one form, with the bytes of one in each row of `contents`, or in these."""
        if mode == Mode.FULL_TENSOR:
            self._add_values(form, rows, contents, np.arange(len(rows)) if which is None else which)
            return
        contents = contents if which is None else contents[which]
        if mode == Mode.FULL_NUMERICS and form.dtype_code == 2 and len(form.shape) == 1:
            unread = self._add_numerics(rows, contents)
            if not unread.any():
                return
            rows, contents = rows[unread], contents[unread]
        if form.dtype_code in (1, 2) and form.shape == (len(LAYOUTS.get(mode, ())) or -1,):
            self._add_summaries(mode, form, rows, contents)
        elif (mode, form) != (Mode.NO_TENSOR, _NO_TENSOR):
            for row, content in zip(rows.tolist(), contents, strict=True):
                self._keep_unknown_layout(row, mode, _proto(form, content))

    def finish(self, row_count: int) -> Tensors:
        for (mode, form, width), waiting in self._waiting.items():
            contents = np.frombuffer(b"".join(waiting.values()), np.uint8)
            rows = np.fromiter(waiting, np.int64)
            self.add_contents(mode, form, rows, contents.reshape(len(rows), width))
        if self._pieces:
            rows = np.concatenate([rows for rows, _ in self._pieces])
            health = pa.concat_tables([t for _, t in self._pieces], promote_options="default")
            if not np.array_equal(rows, np.arange(row_count)):
                sources = np.full(row_count, -1)
                sources[rows] = np.arange(len(rows))
                health = health.take(column(sources, sources >= 0))
            self._result.health = {n: health[n].combine_chunks() for n in health.column_names}
        return self._result

    def _add_numerics(self, rows: Indices, contents: Bytes) -> Flags:
        """Returns which rows have another layout."""
        unread = np.ones(len(rows), bool)
        for which, found in read_numerics(_elements(contents, np.dtype("<f8"))):
            unread[which] = False
            if isinstance(found, Summaries):
                self._pieces.append((rows[which], pa.table(found.columns())))
            else:
                self.add_contents(Mode.FULL_TENSOR, found.form, rows[which], found.contents)
        return unread

    def _add_summaries(self, mode: int, form: Form, rows: Indices, contents: Bytes) -> None:
        with np.errstate(invalid="ignore"):
            matrix = contents.view(f"<f{form.dtype.width}").astype(np.float64, copy=False)
        summaries = Summaries(LAYOUTS[mode], matrix)
        readable = summaries.readable()
        for index in np.flatnonzero(~readable):
            self._keep_unknown_layout(int(rows[index]), mode, _proto(form, contents[index]))
        for index in np.flatnonzero(readable & summaries.name_a_device()):
            self._result.raw[int(rows[index])] = _proto(form, contents[index]).SerializeToString()
        if not readable.all():
            rows, summaries = rows[readable], Summaries(LAYOUTS[mode], matrix[readable])
        if len(rows):
            self._pieces.append((rows, pa.table(summaries.columns())))

    def _add_values(self, form: Form, rows: Indices, contents: Bytes, which: Indices) -> list[int]:
        """The values stay where they are. To copy them would take longer than to measure them."""
        values: list[Any] = list(map(contents.__getitem__, which.tolist()))
        digests = np.fromiter(map(xxhash.xxh3_64_intdigest, values), np.uint64, len(rows))
        blob_ids, firsts, codes = np.unique(
            digests.view(np.int64), return_index=True, return_inverse=True
        )
        distinct = map(values.__getitem__, firsts.tolist())
        self._result.blobs.update(zip(blob_ids.tolist(), distinct, strict=True))
        element = dtypes.numpy_type(form.dtype)
        columns = {} if element is None else health_of(_elements(contents, element), which[firsts])
        count = len(firsts)
        columns |= {
            "blob_id": column(blob_ids),
            "dtype": pa.repeat(form.dtype.name, count),
            "rank": column(np.full(count, len(form.shape), np.int64)),
            "shape": pa.repeat(pa.scalar(form.shape, pa.list_(pa.int64())), count),
            "element_count": column(np.full(count, form.size, np.int64)),
        }
        self._pieces.append((rows, pa.table(columns).take(column(codes))))
        return list(blob_ids.tolist())

    def _keep_unknown_layout(self, row: int, mode: int, proto: Any) -> None:
        reason = f"it does not have the layout of debug mode {mode}"
        self._keep_raw(row, proto, "unknown_layout", "warning", reason)

    def _keep_raw(self, row: int, proto: Any, kind: str, severity: Severity, reason: str) -> None:
        self._result.raw[row] = proto.SerializeToString()
        message = f"a tensor is kept in raw_tensors, unread: {reason}"
        self._result.problems.append(Problem(row, kind, severity, message))


def _elements(contents: Bytes, element: np.dtype[Any]) -> Any:
    return contents.view(element) if contents.size else np.empty((len(contents), 0), element)


def _proto(form: Form, content: Bytes) -> Any:
    shape = {"dim": [{"size": size} for size in form.shape]}
    return Tensor(dtype=form.dtype_code, tensor_shape=shape, tensor_content=content.tobytes())
