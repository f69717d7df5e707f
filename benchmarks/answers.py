"""How long the answers take on large runs: whole processes, unless said."""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import TFDBG_SQL, WORK, dump, measure, median, megabytes, new_warehouse
from many_runs import recordings, write_run

from tfdbg_sql import Warehouse

HEALTH = ["health", "health_late_nan", "health_early_nan"]
COMMANDS = [
    ["sql", "SELECT 1"],
    *(["explain", name] for name in HEALTH),
    ["diff", "health", "health_again"],
    ["diff", "health", "health_late_nan"],
    ["diff", "tensors", "tensors_other_rate"],
    ["check", "health"],
    ["doctor", "health"],
]


def _repeat_health(folder: Path) -> None:
    write_run(recordings("health"), folder, 1)


def time_commands() -> None:
    path = new_warehouse("answers")
    again = WORK / "health_again"
    if not again.exists():
        # In another process: a child's peak memory is never reported below its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_repeat_health, again).result()
    for folder in [*map(dump, [*HEALTH, "tensors", "tensors_other_rate"]), again]:
        print(f"ingest {folder.name}:", measure(TFDBG_SQL, "ingest", folder, "--db", path))
    for words in COMMANDS:
        costs = [measure(TFDBG_SQL, *words, "--db", path, exits=(0, 1)) for _ in range(3)]
        print(f"{' '.join(words)}: {median(costs)}")
    before = megabytes(path)
    measure(TFDBG_SQL, "rm", "tensors", "tensors_other_rate", "--db", path)
    cost = measure(TFDBG_SQL, "compact", "--db", path)
    print(f"rm, then compact: {before:.0f} MB to {megabytes(path):.0f} MB, {cost}")


def time_reading_a_tensor() -> None:
    path = WORK / "tensors_x10.duckdb"
    if not path.exists():
        measure(TFDBG_SQL, "ingest", dump("tensors_x10"), "--db", path)
    with Warehouse(path).open() as held:
        print(f"Warehouse.tensor on tensors_x10, held open: {_reading_time(held):.0f} ms")
    print(f"  with the opening of the file: {_reading_time(Warehouse(path)):.0f} ms")


def _reading_time(warehouse: Warehouse) -> float:
    """The median, in milliseconds."""
    times = []
    for step in range(5, 400, 40):
        began = time.perf_counter()
        warehouse.tensor("tensors_x10", "block_3/Relu", step=step)
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


if __name__ == "__main__":
    time_commands()
    time_reading_a_tensor()
