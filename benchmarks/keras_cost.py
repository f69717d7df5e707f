"""What recording costs a Keras model of everyday size, as a ratio to the plain program."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time

from harness import HERE, WORK, megabytes

from tfdbg_sql.record.settings import ENVIRONMENT_VARIABLE

STARTUP = HERE.parent / "tfdbg_sql" / "record" / "startup"


def train(arguments: list[str], settings: dict | None) -> dict[str, float]:
    """The program alone, as `record` starts it: the ingest that follows is not its cost."""
    dump, environment = WORK / "keras_cost", dict(os.environ)
    shutil.rmtree(dump, ignore_errors=True)
    dump.mkdir(parents=True)
    if settings is not None:
        environment[ENVIRONMENT_VARIABLE] = json.dumps({"dump": str(dump.resolve())} | settings)
        environment["PYTHONPATH"] = str(STARTUP)
    command = [sys.executable, HERE / "keras_workload.py", *arguments]
    started = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    lines = list(process.stdout or ())
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"exit status {process.returncode}")
    sizes = {"memory": usage.ru_maxrss / 1e3, "dump": megabytes(dump)}
    return json.loads(lines[-1]) | sizes | {"whole": time.perf_counter() - started}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arguments", nargs="+", help="those of keras_workload.py")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--watch", action="store_true")
    options = parser.parse_args()
    ways = (None, {"watch": options.watch})
    pairs = [[train(options.arguments, way) for way in ways] for _ in range(options.rounds)]
    for figure in ("first_step", "later_step", "whole", "memory"):
        plain, recorded = (statistics.median(p[side][figure] for p in pairs) for side in (0, 1))
        print(f"{figure}: {plain:.3f} plain, {recorded:.3f} recorded, {recorded / plain:.2f} times")
    print(f"dump: {pairs[-1][1]['dump']:.0f} MB")
