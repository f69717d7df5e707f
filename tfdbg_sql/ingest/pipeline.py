"""Reads and decodes the chunks ahead on other threads while the caller writes."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ThreadPoolExecutor

from tfdbg_sql.dump.file_sets import DumpFile
from tfdbg_sql.dump.framing import CHUNK_BYTES, read_chunks
from tfdbg_sql.ingest.batches import Batch, make_batch
from tfdbg_sql.store.cores import cores

# numpy, Arrow and DuckDB let go of the interpreter, so threads serve; more only contend.
_MOST_DECODERS = 4


def batches_of(
    source: DumpFile, file_id: int, start: int, end: int
) -> Generator[Batch, None, None]:
    """The batches of a file in order. It reads only a little ahead, so memory stays bounded."""
    with source.open() as file:
        chunks = read_chunks(file, start, end)
        if end - start <= CHUNK_BYTES // 2:
            yield from (make_batch(file_id, chunk) for chunk in chunks)
            return
        ahead: deque[Future[Batch]] = deque()
        count = min(max(cores() - 1, 1), _MOST_DECODERS)
        with ThreadPoolExecutor(1) as reader, ThreadPoolExecutor(count) as decoders:
            reading = reader.submit(next, chunks, None)
            while chunk := reading.result():
                ahead.append(decoders.submit(make_batch, file_id, chunk))
                while len(chunk.data) > CHUNK_BYTES and ahead:  # One huge record at a time.
                    yield ahead.popleft().result()
                reading = reader.submit(next, chunks, None)
                if len(ahead) > count + 2:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
