"""What must hold for any bytes at all. tools/fuzz.py searches for bytes where it does not."""

import contextlib
import io
import json
import struct
import zlib
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
from google.protobuf.message import DecodeError

from tests import wire
from tests.dump.comparable import comparable
from tests.versions import MISSING_DTYPES
from tfdbg_sql import TfdbgSqlError
from tfdbg_sql.analysis.check.config import parse_config
from tfdbg_sql.analysis.check.rules import find_rules
from tfdbg_sql.dump import bundles, tensors
from tfdbg_sql.dump.decoding import decode
from tfdbg_sql.dump.framing import read_chunks, verify
from tfdbg_sql.dump.messages import DebugEvent, Tensor
from tfdbg_sql.dump.modes import Mode
from tfdbg_sql.ingest.batches import make_batch
from tfdbg_sql.query.library import Library
from tfdbg_sql.query.saved import parse_query
from tfdbg_sql.query.text import placeholders, with_values, without_comments
from tfdbg_sql.text_files import decode as decode_text

BETWEEN = b"\xfe\xfe"  # The parts of an input.
_FLOAT64, _UINT8 = 2, 4


def check_framing(data):
    """The first bytes say where the file is cut while it grows, and how it is read."""
    cut, chunk_bytes, file = int.from_bytes(data[:2]), 16 + sum(data[2:3]) * 8, _framed(data[3:])
    whole = _read(file, [len(file)], 1 << 20)
    assert _read(file, [cut % (len(file) + 1), len(file)], chunk_bytes) == whole
    payloads, problems = whole
    for offset, payload in payloads:
        assert file.startswith(wire.record(payload), offset)
    assert problems or b"".join(wire.record(payload) for _, payload in payloads) == file


def _framed(recipe):
    """No search finds checksums, so each piece's first byte says which of them to make right."""
    parts = []
    for piece in recipe.split(b"\xfe"):
        how, rest = sum(piece[:1]) % 5, piece[1:]
        length, record = struct.pack("<Q", int.from_bytes(rest[:8], "little")), wire.record(rest)
        header = length + wire.masked(length)
        parts.append([record, record * 40, rest, header, record[: -1 - sum(rest[:1])]][how])
    return b"".join(parts)


def _read(file, sizes, chunk_bytes):
    payloads, problems, offset = [], [], 0
    for size in sizes:
        problems = [problem for problem in problems if problem.offset < offset]
        for chunk in read_chunks(io.BytesIO(file), offset, size, chunk_bytes):
            records, found = verify(chunk)
            places = zip(records.offsets, records.starts, records.ends, strict=True)
            payloads += [(int(at), records.data[a:b].tobytes()) for at, a, b in places]
            problems, offset = problems + found, chunk.end
    return payloads, problems


def check_decoding(data):
    """The vectorised decoder gives what the protobuf classes give, and rows can be made of it."""
    file = b"".join(map(wire.record, data.split(BETWEEN)))
    for chunk in read_chunks(io.BytesIO(file), 0, len(file)):
        assert comparable(decode(chunk)) == comparable(decode(chunk, vectorised=False))
        make_batch(0, chunk)


def check_tensor(data):
    """A tensor is refused, or comes back as an array of its shape."""
    try:
        proto = Tensor.FromString(data)
    except DecodeError:
        return
    try:
        form = tensors.form_of(proto)
        content = tensors.content_of(proto, form)
    except tensors.UnreadableTensorError:
        return
    assert len(content) <= tensors.MAX_FILLED_BYTES + 16 * len(data)
    if len(form.shape) <= 32 and form.size < 10_000 and form.dtype.name not in MISSING_DTYPES:
        assert np.shape(tensors.to_array(form.dtype.name, form.shape, content)) == form.shape


def check_bundle(data):
    """No search gets through zlib, so the first part is a table that is yet to be deflated."""
    table, _, rest = data.partition(BETWEEN)
    deflated = zlib.compress(table).ljust(len(table) // 2, b"\0")
    content = len(deflated).to_bytes(4, "little") + deflated + rest
    batch = _batch_of(_trace(_UINT8, len(content), content))
    try:
        count = len(bundles.open_bundle(content).members)
    except bundles.MalformedBundleError:
        count = 1
        assert [problem.kind for problem in batch.problems] == ["unreadable_tensor"]
    _assert_read_or_told(batch, count)


def check_summary(data):
    """Each part is a FULL_NUMERICS summary."""
    contents = [part[: len(part) // 8 * 8] for part in data.split(BETWEEN)]
    batch = _batch_of(*(_trace(_FLOAT64, len(each) // 8, each) for each in contents))
    _assert_read_or_told(batch, len(contents))


def _trace(dtype, size, content):
    tensor = {"dtype": dtype, "tensor_shape": {"dim": [{"size": size}]}, "tensor_content": content}
    trace = {"tensor_debug_mode": Mode.FULL_NUMERICS, "tensor_proto": tensor}
    return DebugEvent(wall_time=1, graph_execution_trace=trace)


def _batch_of(*events):
    file = b"".join(wire.record(event.SerializeToString()) for event in events)
    [chunk] = read_chunks(io.BytesIO(file), 0, len(file))
    return make_batch(0, chunk)


def _assert_read_or_told(batch, count):
    """Each tensor has an id within its record, and either a dtype or one problem."""
    offsets, health = batch.traces.offsets, batch.traces.tensors.health
    assert len(offsets) == count and (np.diff([*offsets, batch.end]) > 0).all()
    for column in health.values():
        column.validate(full=True)
    dtypes = health["dtype"].to_pylist() if health else [None] * count
    unread = [offset for offset, dtype in zip(offsets, dtypes, strict=True) if dtype is None]
    assert [problem.offset for problem in batch.problems] == unread


def check_note(data):
    """A note is stored or told of. If it should be JSON and is stored, both readers can read it."""
    note = dict(zip(("kind", "key", "value", "data"), data.split(BETWEEN, 3), strict=False))
    batch = _batch_of(DebugEvent(annotation=note))
    if batch.problems:
        assert (len(batch.problems), list(batch.tables)) == (1, ["unknown_events"])
        return
    [row] = batch.tables["annotations"].to_pylist()
    if row["kind"] in ("ops", "eager_op", "function", "layer", "reading", "batches", "evidence"):
        json.dumps(json.loads(row["value"]), ensure_ascii=False).encode()
    if row["kind"] in ("ops", "eager_op"):
        duckdb.execute("SELECT ?::JSON", [row["value"]]).fetchall()


def check_query(data):
    """A user's file is refused in words, or has a parameter for each `$name`."""
    with contextlib.suppress(TfdbgSqlError):
        query = parse_query(decode_text(data), Path("mine.sql"), builtin=False)
        values = {param.name: param.default for param in query.params}
        assert values.keys() >= set(placeholders(query.sql))
        without_comments(with_values(query.sql, values))


def check_settings(data):
    """A file of rule settings is refused in words, or sets only what the rules have."""
    with contextlib.suppress(TfdbgSqlError):
        for rule, values in parse_config(decode_text(data), _rules()).thresholds.items():
            assert values.keys() <= _rules()[rule].thresholds.keys()


@cache
def _rules():
    return find_rules(Library())


CHECKS = {
    "framing": check_framing,
    "decoding": check_decoding,
    "tensor": check_tensor,
    "bundle": check_bundle,
    "summary": check_summary,
    "note": check_note,
    "query": check_query,
    "settings": check_settings,
}
