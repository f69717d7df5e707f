"""Fuzz the parsers with atheris: `python -m tools.fuzz SECONDS [TARGET...]`.

The targets, or all of them, share the time. It needs `pip install atheris`. An input that fails is
written to tests/reliability/found/, where test_fuzzing.py replays it.
"""

import math
import multiprocessing
import os
import re
import sys
import tempfile
from pathlib import Path

FOUND = Path(__file__).parent.parent / "tests" / "reliability" / "found"
KEPT = Path(tempfile.gettempdir(), "tfdbg-sql-fuzz")  # Its corpora grow from run to run.
CAPS = ["-rss_limit_mb=2048", "-malloc_limit_mb=512", "-timeout=300"]
# Instrumented code gains some 9 kB with each input, which in a long process would pass for a leak.
ROUND_SECONDS = 60
# Each target, with the most bytes of an input.
TARGETS = dict.fromkeys(("framing", "decoding", "tensor", "summary", "query", "settings"), 2048)
TARGETS |= {"bundle": 16384, "note": 8192, "run": 512}


def sow(target: str) -> None:
    from tests import scenarios
    from tests.reliability.garbling import record_noted
    from tests.reliability.seeds import seeds

    for name, make in ("dumps", scenarios.unpack), ("noted", record_noted):
        if not (KEPT / name).exists():
            make(KEPT / name)
    if not (corpus := KEPT / target).exists():
        corpus.mkdir()
        for number, seed in enumerate(seeds(target, KEPT / "dumps", KEPT / "noted")):
            (corpus / f"seed-{number}").write_bytes(seed)


def fuzz(target: str, seconds: int, log: Path, scratch: Path) -> None:
    """In a process that has imported nothing of the package yet. It ends that process."""
    import atheris

    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    with atheris.instrument_imports(include=["tfdbg_sql"]):
        from tests.reliability.fuzzing import CHECKS
        from tests.reliability.garbling import Trials

        if target == "run":  # Commands import much only when they run.
            Trials(KEPT / "noted", scratch)(b"")
    flags = [f"-max_total_time={seconds}", f"-max_len={TARGETS[target]}", *CAPS]
    flags += [f"-artifact_prefix={FOUND}/{target}-", "-report_slow_units=300"]
    if target == "run":  # So few trials are made that each should differ much from the last.
        flags += ["-len_control=0", "-mutate_depth=20"]
    check = Trials(KEPT / "noted", scratch) if target == "run" else CHECKS[target]
    atheris.Setup([sys.argv[0], str(KEPT / target), "-print_final_stats=1", *flags], check)
    atheris.Fuzz()


def one_round(target: str, seconds: int, log: Path) -> tuple[int, int, bool]:
    """How many inputs a new process tried, its peak in MB, and whether all passed."""
    with tempfile.TemporaryDirectory() as scratch:
        arguments = target, seconds, log, Path(scratch)
        process = multiprocessing.get_context("spawn").Process(target=fuzz, args=arguments)
        process.start()
        process.join()
    stats = dict(re.findall(r"stat::(\w+): +(\d+)", log.read_text(errors="replace")))
    inputs, peak = (int(stats.get(key, 0)) for key in ("number_of_executed_units", "peak_rss_mb"))
    return inputs, peak, not process.exitcode


def passes(target: str, seconds: int) -> bool:
    """Prints a row of what was tried."""
    sow(target)
    log, before = KEPT / f"{target}.log", os.times()
    count = 1 if target == "run" else math.ceil(seconds / ROUND_SECONDS)
    inputs, peak, has_passed = 0, 0, True
    for _ in range(count):
        tried, megabytes, has_passed = one_round(target, seconds // count, log)
        inputs, peak = inputs + tried, max(peak, megabytes)
        if not has_passed:
            break
    spent = sum(os.times()[2:4]) - sum(before[2:4])
    outcome = "passed" if has_passed else f"FAILED: see {log}"
    print(f"{target:9} {inputs:11,} inputs {spent:6.0f} s {peak:5} MB  {outcome}", flush=True)
    return has_passed


def main() -> None:
    seconds, *named = sys.argv[1:]
    targets = named or list(TARGETS)
    FOUND.mkdir(exist_ok=True)
    share = max(int(seconds) // len(targets), 1)
    sys.exit(not all([passes(target, share) for target in targets]))  # noqa: C419 (all must run)


if __name__ == "__main__":
    main()
