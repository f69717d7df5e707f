"""Decodes the chunks ahead on other threads while the caller writes."""

import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from tfdbg_sql.dump.framing import CHUNK_BYTES, Chunk
from tfdbg_sql.ingest.batches import Batch, make_batch

# numpy, Arrow and DuckDB let go of the interpreter, so threads serve; more than this only contend.
_THREADS = min(os.cpu_count() or 1, 4)
_BYTES_AHEAD = (_THREADS + 1) * CHUNK_BYTES


def batches_of(file_id: int, chunks: Iterator[Chunk]) -> Iterator[Batch]:
    """In file order, and never far ahead, so that memory does not grow with the file."""
    ahead: deque[tuple[int, Future[Batch]]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for chunk in chunks:
            ahead.append((chunk.offset, pool.submit(make_batch, file_id, chunk)))
            while ahead and (chunk.end - ahead[0][0] >= _BYTES_AHEAD or len(ahead) > 2 * _THREADS):
                yield ahead.popleft()[1].result()
        while ahead:
            yield ahead.popleft()[1].result()
