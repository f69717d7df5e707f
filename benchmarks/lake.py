"""What a lake on the local disk costs: whole processes."""

import argparse
import shutil
import sys
import time
from pathlib import Path

from harness import TFDBG_SQL, WORK, dump, measure, megabytes, new_warehouse
from many_runs import tree

from tfdbg_sql.api.upkeep import RELEASE
from tfdbg_sql.store.lake.layout import PACKS, Lake
from tfdbg_sql.store.lake.packing import renew_packs

RUN = "run_0009"  # It has a NaN.
QUESTIONS = [
    ["runs"],  # The first opening makes the catalog.
    ["runs"],
    ["explain", RUN],
    ["query", "nonfinite_by_line", "-p", f"run={RUN}"],
    ["sql", f"SELECT count(*) FROM tensors WHERE run = '{RUN}'"],
    ["sql", "SELECT count(*) FROM tensors WHERE has_nonfinite"],
    ["query", "run_health"],
]


def exported(dumps: Path) -> Path:
    warehouse, lake = new_warehouse("to_export"), WORK / "lake"
    shutil.rmtree(lake, ignore_errors=True)
    measure(TFDBG_SQL, "ingest", dumps, "--db", warehouse)
    cost = measure(TFDBG_SQL, "export", lake, "--db", warehouse)
    print(f"export of {dumps.name}: {cost}; the lake takes {megabytes(lake):.0f} MB")
    return lake


def time_packing(lake: Path) -> None:
    shutil.rmtree(lake / PACKS)
    began = time.perf_counter()
    renew_packs(Lake(lake, RELEASE), sys.exit)
    print(f"packing all runs anew: {time.perf_counter() - began:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    exported(dump("health"))
    lake = exported(tree(options.runs))
    for words in QUESTIONS:
        print(f"{' '.join(words)}: {measure(TFDBG_SQL, *words, '--db', lake)}")
    time_packing(lake)
