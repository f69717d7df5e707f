"""What a lake on the local disk costs: whole processes."""

import argparse
import shutil
from pathlib import Path

from harness import TFDBG_SQL, WORK, dump, measure, megabytes, new_warehouse
from many_runs import tree

RUN = "run_0009"  # It has a NaN.
QUESTIONS = [
    ["runs"],  # The first opening makes the catalog.
    ["runs"],
    ["explain", RUN],
    ["query", "nonfinite_by_line", "-p", f"run={RUN}"],
    ["sql", f"SELECT count(*) FROM tensors WHERE run = '{RUN}'"],
]


def exported(dumps: Path) -> Path:
    warehouse, lake = new_warehouse("to_export"), WORK / "lake"
    shutil.rmtree(lake, ignore_errors=True)
    measure(TFDBG_SQL, "ingest", dumps, "--db", warehouse)
    cost = measure(TFDBG_SQL, "export", lake, "--db", warehouse)
    print(f"export of {dumps.name}: {cost}; the lake takes {megabytes(lake):.0f} MB")
    return lake


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()
    exported(dump("health"))
    lake = exported(tree(options.runs))
    for words in QUESTIONS:
        print(f"{' '.join(words)}: {measure(TFDBG_SQL, *words, '--db', lake)}")
