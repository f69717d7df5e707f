"""Kills a recorded program, or fills its disk, and ingests what it wrote."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from tests import wire
from tests.reliability.rows import scalar
from tests.reliability.trials import file_of
from tfdbg_sql.record.settings import ENVIRONMENT_VARIABLE

PROGRAM = Path(__file__).with_name("programs") / "long_fit.py"
_STARTUP = Path(__file__).parents[2] / "tfdbg_sql" / "record" / "startup"


def start(dump, watch, room=None):
    """As `record` starts it. With `room`, no file can grow past that, as on a full disk."""
    settings = json.dumps({"dump": str(dump), "watch": watch})
    dump.mkdir(parents=True)
    process = subprocess.Popen(
        [sys.executable, PROGRAM],
        env=os.environ | {ENVIRONMENT_VARIABLE: settings, "PYTHONPATH": str(_STARTUP)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: room and resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert process.stdout.readline() == "training\n", process.communicate()
    return process


def undisturbed(dump, watch):
    """The program's result, the seconds that it trains, and the size of each file of its dump."""
    process, began = start(dump, watch), time.monotonic()
    result, _ = process.communicate(timeout=300)
    return result, time.monotonic() - began, sorted(f.stat().st_size for f in dump.iterdir())


def kill(dump, watch, seconds):
    process = start(dump, watch)
    time.sleep(seconds)
    process.kill()
    process.communicate()


def fill_disk(dump, watch, room, result):
    """The program must come to the same result, and be told of at most once."""
    process = start(dump, watch, room)
    printed, said = process.communicate(timeout=300)
    assert (process.returncode, printed) == (0, result), said[-1000:]
    assert "Traceback" not in said and said.count("tfdbg-sql:") <= 1, said[-1000:]


def ingest_all(warehouse, dump):
    """Every whole record must be read. Returns what `explain` then says."""
    warehouse.ingest(dump)
    written = sum(map(_records, dump.iterdir()))
    assert scalar(warehouse, "SELECT sum(records_consumed) FROM dump_files") == written
    return warehouse.explain(dump.name)


def tensor_records(dump):
    return [_records(file_of(dump, kind)) for kind in ("execution", "graph_execution_traces")]


def _records(file):
    return len(list(wire.payloads(file.read_bytes())))
