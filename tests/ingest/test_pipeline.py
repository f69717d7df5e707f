"""Chunks are read ahead on other threads, in order, and only so far."""

import io
from contextlib import closing
from functools import partial

import pytest

from tests import wire
from tfdbg_sql.dump import framing
from tfdbg_sql.dump.file_sets import DumpFile
from tfdbg_sql.ingest import pipeline

CHUNK_BYTES = 1000


class Watched(io.BytesIO):
    furthest = 0

    def readinto(self, buffer):
        count = super().readinto(buffer)
        self.furthest = max(self.furthest, self.tell())
        return count


@pytest.fixture(params=[2, 8], ids="{} cores".format)
def batches(request, monkeypatch):
    monkeypatch.setattr(pipeline, "cores", lambda: request.param)
    monkeypatch.setattr(pipeline, "CHUNK_BYTES", CHUNK_BYTES)
    in_small_chunks = partial(framing.read_chunks, chunk_bytes=CHUNK_BYTES)
    monkeypatch.setattr(pipeline, "read_chunks", in_small_chunks)

    def of(file):
        size = len(file.getvalue())
        return closing(pipeline.batches_of(DumpFile("file", size, 0, lambda: file), 0, 0, size))

    return of


def records(*sizes):
    return b"".join(wire.record(bytes(size)) for size in sizes)


def test_every_record_comes_once_and_in_order(batches):
    data = records(*[50] * 200, 5000, 5000, *[50] * 200)
    with batches(Watched(data)) as found:
        ends, counts = zip(*((batch.end, batch.record_count) for batch in found), strict=True)
    assert (list(ends), ends[-1], sum(counts)) == (sorted(set(ends)), len(data), 402)


def test_nothing_is_read_past_a_huge_record_until_it_is_written(batches):
    file = Watched(records(*[5000] * 9))
    with batches(file) as found:
        reached = [(batch.end, file.furthest) for batch in found]
    assert reached == [(5016 * count, 5016 * count) for count in range(1, 10)]


def test_an_error_in_reading_comes_after_the_batches_before_it(batches):
    class Failing(Watched):
        def readinto(self, buffer):
            if self.tell() > 3000:
                raise OSError("the disk is gone")
            return super().readinto(buffer)

    ends = []
    with batches(Failing(records(*[50] * 200))) as found, pytest.raises(OSError, match="gone"):
        ends.extend(batch.end for batch in found)
    assert 3000 < ends[-1] <= 3000 + CHUNK_BYTES
