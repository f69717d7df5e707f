"""Lets the link of a growing run go on where the last one stood, and not read every page again.

A later record can change an earlier link: a frame that TensorFlow held back makes an op a gradient,
and a second loop renumbers the turns. So a bookmark has a digest of its *premises*, all that the
work before it rests on. If they have changed, that work is done again.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec
import numpy as np
import pyarrow as pa
import xxhash

from tfdbg_sql.model import LINK_VERSION
from tfdbg_sql.model.eager.blocks import Blocks, Span
from tfdbg_sql.store.rows import RunTables

State = TypeVar("State")

LEAST_ROWS = 1 << 15  # To link fewer all over again is quicker.
SPACING = 1 << 12  # A bookmark moves on by about so many.


class Bookmarks:
    """Only a long run that has been seen to grow gets any."""

    def __init__(self, run: RunTables, blocks: Blocks, has_grown: bool) -> None:
        self._run, self._blocks = run, blocks
        self._are_kept = has_grown and blocks.row_count >= LEAST_ROWS
        rows = run.rows("task, row, premises, state", "bookmark_links") if self._are_kept else []
        self._stored = {task: rest for task, *rest in rows}

    def resume(
        self, task: str, blank: State, premises: Callable[[int], object], settled: int
    ) -> tuple[State, Iterator[Span]]:
        """A task's state, a dataclass, and the pages that it has still to work into that.

        The caller changes the state in place. It is stored as it stands between two of the pages.
        `premises` gives what the work before a row rests on, beside the executions themselves.
        Those before the row `settled` are likely to stay as they are.
        """
        if not self._are_kept:
            return blank, iter(self._blocks.pages(0, 0))

        def digest(row: int) -> bytes:
            return xxhash.xxh3_128_digest(
                _encode((LINK_VERSION, self._blocks.layout(row), premises(row)))
            )

        start, state = 0, blank
        if task in self._stored:
            row, stored_digest, packed = self._stored[task]
            if digest(row) == stored_digest:
                start, state = row, _unpack(packed, type(blank))
            else:
                self._run.delete("bookmark_links", f"task = '{task}'")
        mark = self._blocks.start_of(max(settled - 1, 0) // SPACING * SPACING)

        def pages() -> Iterator[Span]:
            for span in self._blocks.pages(start, mark):
                if span.start == mark > start:
                    new = {"task": task, "row": mark, "premises": digest(mark)}
                    self._run.delete("bookmark_links", f"task = '{task}'")
                    self._run.insert("bookmark_links", [new | {"state": _pack(state)}])
                yield span

        return state, pages()


def _encode(value: object) -> bytes:
    def parts(array: Any) -> object:
        return array.dtype.str, array.shape, np.ascontiguousarray(array).data

    return msgspec.msgpack.encode(value, enc_hook=parts)


def _pack(state: object) -> bytes:
    packed = pa.BufferOutputStream()
    with pa.CompressedOutputStream(packed, "zstd") as stream:
        stream.write(_encode(state))
    return bytes(packed.getvalue())


def _unpack(packed: bytes, kind: type[State]) -> State:
    def array(_: type, parts: Any) -> object:
        dtype, shape, data = parts
        return np.frombuffer(data, dtype).reshape(shape).copy()

    encoded = pa.input_stream(pa.py_buffer(packed), "zstd").read()
    return msgspec.msgpack.decode(encoded, type=kind, dec_hook=array)
