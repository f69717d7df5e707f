"""Ingest into a new warehouse, beside TensorFlow's reader: whole processes, files in the cache."""

import argparse
import sys

from harness import HERE, TFDBG_SQL, dump, measure, median, megabytes, new_warehouse

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dumps", nargs="*", default=["health", "eager", "tensors"])
    parser.add_argument("--repeat", type=int, default=3, help="report the median of this many")
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    for name in options.dumps:
        folder = dump(name)
        reads = [
            measure(sys.executable, HERE / "baseline.py", "checksum", folder) for _ in range(2)
        ]
        costs = []
        for _ in range(options.repeat):
            warehouse = new_warehouse(name)
            costs.append(measure(TFDBG_SQL, "ingest", folder, "--db", warehouse))
        ours, floor = median(costs), reads[-1]
        print(f"{name}: {megabytes(folder):.0f} MB to {megabytes(warehouse):.0f} MB")
        print(f"  ingest    {ours}")
        print(f"  checksum  {floor}; ingest takes {ours.seconds / floor.seconds:.1f} times that")
        if not options.no_baseline:
            theirs = measure(sys.executable, HERE / "baseline.py", "reader", folder)
            print(
                f"  reader    {theirs}; ingest is {theirs.seconds / ours.seconds:.1f} times faster"
            )
