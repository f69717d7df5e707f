"""Ends a real `tfdbg-sql ingest` process early, and checks what it leaves behind."""

import resource
import subprocess
import sys
import time

from tests.reliability.rows import differences, digest

# The command, but with small chunks and commits, and after each chunk it writes a dot and reads
# one, so that it cannot run ahead of a test that is slow to stop it.
_PROGRAM = """
import contextlib, os
from tfdbg_sql.dump import framing
framing.CHUNK_BYTES, framing._FEW_RECORDS = 512 << 10, 0  # So each chunk has half of that.
framing.read_chunks.__defaults__ = (framing.CHUNK_BYTES,)
from tfdbg_sql.ingest import run
run.COMMIT_BYTES = framing.CHUNK_BYTES
from tfdbg_sql.cli import ingest, main
assert ingest.progress_bar
def after_chunk(*_):
    os.write(1, b".")
    os.read(0, 1)
ingest.progress_bar = lambda _: contextlib.nullcontext(after_chunk)
main()
"""


def start(warehouse, dump, room=None):
    """With `room`, no file can grow past that many bytes, as on a full disk."""

    def prepare():
        if room:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    return subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, "ingest", dump, "--db", warehouse.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        preexec_fn=prepare,
    )


def interrupt(warehouse, dump, how, chunks, delay=0.0):
    """Send a signal once so many chunks are written. Returns the exit status and standard error."""
    with start(warehouse, dump) as process:
        process.stdin.write(b"." * chunks)
        for _ in range(chunks):
            process.stdout.read(1)
        time.sleep(delay)
        process.send_signal(how)
        _, said = process.communicate(timeout=120)
    return process.returncode, said.decode()


def fill_disk(warehouse, dump, room):
    with start(warehouse, dump, room) as process:
        _, said = process.communicate(timeout=120)
    return process.returncode, said.decode()


def recover(warehouse, dump, earlier, expected):
    """Check and finish. Returns the state in which the dump's run was, and the records then read.

    `earlier` is the digest of each run that was there before, and `expected` that of the end.
    """
    states = dict(warehouse.sql("SELECT name, status FROM runs").tuples())
    for name, rows in earlier.items():
        assert differences(digest(warehouse, name), rows) == {}
    state = states.get(dump.name, "absent")
    if state == "complete":
        assert differences(digest(warehouse), expected) == {}
    [run] = warehouse.ingest(dump).runs
    assert differences(digest(warehouse), expected) == {}
    beside = [p.name for p in warehouse.path.parent.glob(f"*{warehouse.path.name}?*")]
    assert beside == []
    return state, run.new_records
