"""What it costs to follow a dump: the ingest of 20 kB more, early and late in a run."""

import argparse
import shutil
import statistics
import time
from pathlib import Path

from harness import WORK, dump, new_warehouse

from tfdbg_sql import Warehouse

APPENDED_BYTES, APPENDS = 20_000, 15


def appends(whole: Path, share: float) -> tuple[int, float]:
    """The records in that share of a dump's largest file, and the median seconds of an append."""
    growing = WORK / "growing"
    shutil.rmtree(growing, ignore_errors=True)
    file = max(whole.iterdir(), key=lambda path: path.stat().st_size)
    shutil.copytree(whole, growing, ignore=shutil.ignore_patterns(file.name))
    warehouse, seconds = Warehouse(new_warehouse("growing")), []
    with file.open("rb") as source, (growing / file.name).open("wb", buffering=0) as copy:
        first = int(share * file.stat().st_size) - APPENDS * APPENDED_BYTES
        for size in [first, *[APPENDED_BYTES] * APPENDS]:
            copy.write(source.read(size))
            began = time.perf_counter()
            [run] = warehouse.ingest(growing).runs
            seconds.append(time.perf_counter() - began)
    return max(run.execution_count, run.trace_count), statistics.median(seconds[1:])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dump", nargs="?", default="eager")
    parser.add_argument("--shares", type=float, nargs="*", default=[0.1, 1])
    options = parser.parse_args()
    for share in options.shares:
        print("at {:,} records: {:.2f} s".format(*appends(dump(options.dump), share)))
