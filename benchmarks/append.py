"""What it costs to follow a dump: the ingest of 20 kB more, early and late in a run."""

import argparse
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from harness import WORK, dump, new_warehouse

from tfdbg_sql import Warehouse

APPENDED_BYTES, APPENDS = 20_000, 21


def appends(whole: Path, share: float) -> Iterator[tuple[int, float]]:
    """Grows the largest file to that share. Yields its records and the seconds of each append."""
    growing = WORK / f"growing_{whole.name}_{share}"
    shutil.rmtree(growing, ignore_errors=True)
    file = max(whole.iterdir(), key=lambda path: path.stat().st_size)
    shutil.copytree(whole, growing, ignore=shutil.ignore_patterns(file.name))
    warehouse = Warehouse(new_warehouse(growing.name))
    with file.open("rb") as source, (growing / file.name).open("wb", buffering=0) as copy:
        copy.write(source.read(int(share * file.stat().st_size) - APPENDS * APPENDED_BYTES))
        warehouse.ingest(growing)
        for _ in range(APPENDS):
            copy.write(source.read(APPENDED_BYTES))
            began = time.perf_counter()
            [run] = warehouse.ingest(growing).runs
            yield max(run.execution_count, run.trace_count), time.perf_counter() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dumps", nargs="*", default=["eager", "eager_x10"])
    parser.add_argument("--shares", type=float, nargs="*", default=[0.1, 1])
    options = parser.parse_args()
    runs = [appends(dump(name), share) for name in options.dumps for share in options.shares]
    # The runs take turns, so that a drift in the machine's speed cancels.
    for run in zip(*zip(*runs, strict=True), strict=True):
        counts, seconds = zip(*run, strict=True)
        print(f"at {counts[-1]:,} records: {statistics.median(seconds):.3f} s")
