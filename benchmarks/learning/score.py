"""How often `check` names the cause first, and how often it warns of a healthy run.

usage: score.py planted|lookalikes|unseen [--seeds N] [--only TEXT] [--watch] [--keep]

With --keep, the dumps of an earlier time are judged again, and only the missing ones recorded.
"""

import argparse
import contextlib
import gc
import importlib
import linecache
import multiprocessing
import shutil
import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from cases import CASES

from tfdbg_sql import Warehouse
from tfdbg_sql.record.session import Session
from tfdbg_sql.record.settings import Settings

sys.path.append(str(Path(__file__).parents[1]))
from harness import WORK

WORKERS = 2


def record(case, folder, watch):
    shutil.rmtree(folder, ignore_errors=True)
    session = Session(Settings(str(folder), watch=watch))
    session.start()
    with contextlib.ExitStack() as ending, warnings.catch_warnings(action="ignore"):
        ending.push(lambda _type, error, _traceback: session.stop(error))
        case.program()
    gc.collect()


def is_in_place(case, finding):
    line = linecache.getline(finding["file_path"] or "", finding["line"] or 0).rstrip()
    tests = [line.endswith(f"# {case.marker}")] if case.marker else []
    tests += [finding["layer"] == case.layer] if case.layer else []
    return any(tests) or not tests


def judge_share(options, worker):
    """For each of a worker's cases: its rules, the rules that warned, and whether that is right."""
    module = importlib.import_module(options.programs)
    if options.programs == "planted":
        module.plant(range(options.seeds))
    work = WORK / f"learning-{options.programs}{'-watched' * options.watch}"
    work.mkdir(parents=True, exist_ok=True)
    (work / f"{worker}.duckdb").unlink(missing_ok=True)
    warehouse, marks = Warehouse(work / f"{worker}.duckdb"), []
    for case in [case for case in CASES if options.only in case.name][worker::WORKERS]:
        if not (options.keep and (work / case.name).exists()):
            record(case, work / case.name, options.watch)
        warehouse.ingest(work / case.name, name=case.name)
        findings = warehouse.check(case.name)
        faults = [finding for finding in findings if finding["severity"] != "info"]
        if case.rules:
            is_right = faults and faults[0]["rule"] in case.rules and is_in_place(case, faults[0])
        else:
            is_right = not faults
        if not is_right:
            said = (
                f"\n  {f['severity']} {f['rule']} at {f['layer']}: {f['message']}"
                for f in findings[:3]
            )
            print(f"{case.name}:{''.join(said) or ' nothing'}", flush=True)
        marks.append((case.rules, {finding["rule"] for finding in faults}, bool(is_right)))
    return marks


def report(marks):
    asked = Counter(rules[0] for rules, _, _ in marks if rules)
    first = Counter(rules[0] for rules, _, is_right in marks if rules and is_right)
    healthy = [warned for rules, warned, _ in marks if not rules]
    alarms = Counter(rule for warned in healthy for rule in warned)
    print(f"{'rule':<22} {'first':>7}  false alarms")
    for rule in sorted({*asked, *alarms}):
        print(f"{rule:<22} {first[rule]:>3}/{asked[rule]:<3}  {alarms[rule]}")
    quiet = sum(not warned for warned in healthy)
    print(f"named {first.total()} of {asked.total()}; quiet on {quiet} of {len(healthy)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("programs", choices=("planted", "lookalikes", "unseen"))
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--only", default="")
    parser.add_argument("--watch", action="store_true")
    parser.add_argument("--keep", action="store_true")
    options = parser.parse_args()
    with ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool:
        shares = pool.map(judge_share, [options] * WORKERS, range(WORKERS))
        report([mark for share in shares for mark in share])
