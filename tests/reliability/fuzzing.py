"""What must hold for any bytes at all. tools/fuzz.py searches for bytes where it does not."""

import io
import struct

import numpy as np
from google.protobuf.message import DecodeError

from tests import wire
from tests.dump.comparable import comparable
from tfdbg_sql.dump import tensors
from tfdbg_sql.dump.decoding import decode
from tfdbg_sql.dump.framing import read_chunks, verify
from tfdbg_sql.dump.messages import Tensor
from tfdbg_sql.ingest.batches import make_batch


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
    file = b"".join(map(wire.record, data.split(b"\xfe\xfe")))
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
    if len(form.shape) <= 32 and form.size < 10_000:
        assert np.shape(tensors.to_array(form.dtype.name, form.shape, content)) == form.shape


CHECKS = {"framing": check_framing, "decoding": check_decoding, "tensor": check_tensor}
