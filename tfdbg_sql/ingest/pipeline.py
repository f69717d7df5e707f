"""Reads and decodes the chunks ahead on other threads while the caller writes."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor

from tfdbg_sql.dump.file_sets import DumpFile
from tfdbg_sql.dump.framing import CHUNK_BYTES, Chunk, read_chunks
from tfdbg_sql.ingest.batches import Batch, make_batch
from tfdbg_sql.store.cores import cores

# numpy, Arrow and DuckDB let go of the interpreter, so threads serve; more only contend.
_MOST_DECODERS = 4
_AHEAD = 5  # Chunks. They last while DuckDB compresses a row group.


def batches_of(
    source: DumpFile, file_id: int, start: int, end: int
) -> Generator[Batch, None, None]:
    """The batches of a file in order. It reads only a little ahead, so memory stays bounded."""
    with source.open() as file:
        chunks = read_chunks(file, start, end)
        if end - start <= CHUNK_BYTES // 2:
            yield from (make_batch(file_id, chunk) for chunk in chunks)
            return
        count = min(max(cores() - 1, 1), _MOST_DECODERS)
        with ThreadPoolExecutor(count) as decoders, ThreadPoolExecutor(1) as reader:
            # On two cores, a third thread would only take turns from the writer.
            readings = _readings(file_id, chunks, decoders if count > 1 else None)
            ahead = deque(reader.submit(next, readings, None) for _ in range(_AHEAD))
            try:
                while (reading := ahead.popleft().result()) is not None:
                    yield from (batch.result() for batch in reading)
                    ahead.append(reader.submit(next, readings, None))
            finally:
                reader.shutdown(cancel_futures=True)


def _readings(
    file_id: int, chunks: Iterator[Chunk], decoders: Executor | None
) -> Iterator[list[Future[Batch]]]:
    """What the reader gives each time it is asked: a batch, or after a huge record nothing."""
    for chunk in chunks:
        if decoders:
            batch = decoders.submit(make_batch, file_id, chunk)
        else:
            batch = Future()
            batch.set_result(make_batch(file_id, chunk))
        yield [batch]
        if len(chunk.data) > CHUNK_BYTES:  # So that it is written before the next is read.
            yield from ([] for _ in range(_AHEAD - 1))
