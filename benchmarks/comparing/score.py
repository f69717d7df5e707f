"""How often `diff` is right about a migration, and about runs that are not seeded.

usage: score.py migration|repeats [--trials N]

`migration` needs KERAS2_BIN, the bin folder of an install beside TensorFlow 2.15. Dumps are kept.
"""

import argparse
import os
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tfdbg_sql import Warehouse

sys.path.append(str(Path(__file__).parents[1]))
from harness import WORK

HOME = WORK / "comparing"
MIGRATED = ("dense", "convolution", "recurrent", "attention")
UNSEEDED = (
    "dense",
    "convolution,adam",
    "recurrent",
    "attention,adam,loop",
    "wide,adam",
    "temporal",
)
FAULTS = ("rate", "scale", "labels")
HONEST_RUNS, REPEATS = 16, 4


def record(python, folder, names):
    command = [python, Path(__file__).with_name("record_models.py"), HOME / folder, *names]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)


def stored(name, jobs):
    """A warehouse of the runs of some jobs: each a Python, a folder and the names to record."""
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda job: record(*job), jobs))
    warehouse = Warehouse(HOME / f"{name}.duckdb", notify=lambda _: None)
    warehouse.ingest(*{HOME / folder for _, folder, _ in jobs})
    return warehouse, {run["path"]: run["name"] for run in warehouse.sql("FROM runs").dicts()}


def migration():
    ways = [f"{model}{way}" for model in MIGRATED for way in ("", ",adam", ",loop", ",adam,long")]
    edits = [f"{model},{edit}" for model in MIGRATED for edit in ("grouped", "layer")]
    keras2 = Path(os.environ["KERAS2_BIN"]) / "python"
    warehouse, names = stored(
        "migration", [(keras2, "2", ways), (sys.executable, "3", ways + edits)]
    )
    for name in ways + edits:
        baseline = HOME / "2" / (name if name in ways else name.split(",")[0])
        report = warehouse.diff(names[str(baseline)], names[str(HOME / "3" / name)])
        origin = report.origin or {}
        print(
            f"{name:22}",
            report.verdict,
            *filter(None, map(origin.get, ("layer", "split", "cause"))),
        )


def repeats(trials):
    honest = {model: [f"{model},unseeded,{n}" for n in range(HONEST_RUNS)] for model in UNSEEDED}
    names = [name for runs in honest.values() for name in runs]
    names += [f"{model},unseeded,{f},{n}" for model in UNSEEDED for f in FAULTS for n in range(2)]
    warehouse, _ = stored("repeats", [(sys.executable, "unseeded", names[at::2]) for at in (0, 1)])
    ids, rng = dict(warehouse.sql("SELECT name, run_id FROM runs").tuples()), random.Random(0)
    with warehouse.open() as opened:

        def departs(baseline, candidate, others):
            bands = f"placed_bands({ids[baseline]}, {ids[candidate]}, {[ids[r] for r in others]})"
            return opened.sql(f"SELECT max(distance) > 1 FROM internal.{bands}").tuples()[0][0]

        for model, runs in honest.items():
            alarms = Counter()
            for trial in range(trials):
                baseline, candidate, *others = rng.sample(runs, REPEATS + 2)
                alarms["honest"] += departs(baseline, candidate, others)
                for fault in FAULTS if trial < trials // 10 else ():
                    alarms[fault] += departs(
                        baseline, f"{model},unseeded,{fault},{trial % 2}", others
                    )
            found = ", ".join(f"{fault} {alarms[fault]}" for fault in FAULTS)
            print(f"{model:20} false: {alarms['honest']} of {trials}; of {trials // 10}: {found}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exam", choices=["migration", "repeats"])
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    migration() if options.exam == "migration" else repeats(options.trials)
