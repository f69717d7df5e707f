"""Many trials of what tests/reliability tries a few times. docs/reliability.md has the figures.

python -m tools.reliability splits|damage|kills|recorder|follow COUNT [SEED]
"""

import functools
import random
import shutil
import signal
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

from tests import scenarios
from tests.reliability import deaths, mishaps, trials
from tests.reliability.kills import JOBS, Bench
from tests.reliability.rows import Warehouses, digest
from tfdbg_sql.api import follow as following

_SMALL_BYTES = 1 << 20
_undisturbed_rows = functools.cache(Warehouses.digest_of)
_undisturbed_program = functools.cache(mishaps.undisturbed)


def _small(dumps: Path) -> list[Path]:
    sizes = {dump: sum(f.stat().st_size for f in dump.rglob("*")) for dump in dumps.iterdir()}
    return sorted(dump for dump, size in sizes.items() if size < _SMALL_BYTES)


def splits(warehouses: Warehouses, dumps: Path, folder: Path, chance: random.Random) -> str:
    dump = chance.choice(_small(dumps))
    files, expected = trials.contents(dump), warehouses.digest_of(dump)
    differing = trials.split_trial(warehouses, files, expected, folder, chance)
    assert not differing, (dump.name, differing)
    return "same rows"


def damage(warehouses: Warehouses, dumps: Path, folder: Path, chance: random.Random) -> str:
    trials.damage_trial(warehouses, trials.contents(chance.choice(_small(dumps))), folder, chance)
    return "only the records hit were lost"


def kills(warehouses: Warehouses, dumps: Path, folder: Path, chance: random.Random) -> str:
    job = chance.choice(["ingest", *JOBS])
    if job == "ingest":
        return f"ingest, {_stopped_ingest(warehouses, dumps, chance)}"
    return f"{job}, SIGKILL of {_bench(job, dumps).trial(chance)}"


@functools.cache
def _bench(job: str, dumps: Path) -> Bench:
    return Bench(JOBS[job], dumps, dumps.with_name(job))


def _stopped_ingest(warehouses: Warehouses, dumps: Path, chance: random.Random) -> str:
    dump, warehouse = dumps / "live_midrun", warehouses.new()
    warehouse.ingest(dumps / "threads")
    earlier = {"threads": digest(warehouse, "threads")}
    how = chance.choice(["SIGKILL", "SIGKILL", "SIGINT", "full disk"])
    if how == "full disk":
        status, said = deaths.fill_disk(warehouse, dump, chance.randrange(50_000, 5_000_000))
        assert status == 0 or ("no room is left" in said and said.count("\n") == 1), said
    else:
        chunks, delay = chance.randint(1, 25), chance.uniform(0, 0.1)
        status, said = deaths.interrupt(warehouse, dump, signal.Signals[how], chunks, delay)
        assert not said, said
    state, _ = deaths.recover(
        warehouse, dump, earlier, _undisturbed_rows(warehouses, dumps / "threads", dump)
    )
    warehouse.path.unlink()
    return f"{how}: {'it had ended' if status == 0 else f'recovered from {state}'}"


def recorder(warehouses: Warehouses, dumps: Path, folder: Path, chance: random.Random) -> str:
    watch, how = chance.choice([False, True]), chance.choice(["SIGKILL", "full disk"])
    whole = dumps.with_name(f"watch-{watch}")
    result, seconds, sizes = _undisturbed_program(whole, watch)
    if how == "SIGKILL":
        mishaps.kill(folder, watch, chance.uniform(0, seconds))
    else:
        large = [size for size in sizes if size > 50_000]  # AutoGraph writes small files too.
        mishaps.fill_disk(folder, watch, chance.randrange(40_000, chance.choice(large)), result)
    warehouse = warehouses.new()
    report = mishaps.ingest_all(warehouse, folder)
    [(seen,)] = warehouse.sql("SELECT seen FROM runs").tuples()
    warehouse.path.unlink()
    if report.verdict == "clean" and not seen:
        assert mishaps.tensor_records(folder) == mishaps.tensor_records(whole), "a bare CLEAN"
    shutil.rmtree(folder)
    return f"{'watched' if watch else 'in full'}, {how}: {report.verdict}{' so far' * bool(seen)}"


def follow(warehouses: Warehouses, dumps: Path, folder: Path, chance: random.Random) -> str:
    """Whether what is told of a growing dump, pausing at each stage, is what the whole one says."""
    following.QUIET_SECONDS = 0.001
    asked = {case["dump"] for case in scenarios.cases("explain") if "nth_run" not in case}
    dump = chance.choice([dump for dump in _small(dumps) if dump.name in asked])
    warehouse = warehouses.new()
    told = trials.follow_trial(warehouse, dump, folder, chance.randint(3, 8))
    final = warehouse.explain(folder.name)
    warehouse.path.unlink()
    harmed = final.verdict in ("found", "suspected")
    places = [report.origin and report.origin.tensor_id for report in told]
    right = [final.origin and final.origin.tensor_id] if harmed else []
    assert places == right, (dump.name, [(r.verdict, r.origin) for r in told])
    return "told once" if harmed else "nothing to tell"


def main() -> None:
    trial = {f.__name__: f for f in (splits, damage, kills, recorder, follow)}[sys.argv[1]]
    count, first = int(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0
    outcomes = Counter[str]()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        dumps, warehouses = scenarios.unpack(Path(scratch, "dumps")), Warehouses(Path(scratch))
        for seed in range(first, first + count):
            try:
                folder = Path(scratch, f"trial{seed}")
                outcomes[trial(warehouses, dumps, folder, random.Random(seed))] += 1
            except KeyboardInterrupt:
                break
            except Exception:
                outcomes["FAILED"] += 1
                print(f"seed {seed}: {traceback.format_exc()}", flush=True)
    for outcome, number in sorted(outcomes.items()):
        print(f"{number:5}  {outcome}")
    sys.exit(1 if outcomes["FAILED"] else 0)


if __name__ == "__main__":
    main()
