"""What the benchmarks share: their dumps, and the timing of a whole process."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
WORK = Path(os.environ.get("TFDBG_SQL_BENCH_DIR", HERE / "work"))
TFDBG_SQL = Path(sys.executable).with_name("tfdbg-sql")

# A dump's name, and the arguments of workload.py that make it.
DUMPS = {
    "health": "health",
    "eager": "eager",
    "tensors": "tensors",
    "health_x10": "health --steps 25000",
    "eager_x10": "eager --steps 1500",
    "tensors_x10": "tensors --steps 400",
    "health_late_nan": "health --nan-at 2497",
    "health_early_nan": "health --nan-at 10",
    "tensors_other_rate": "tensors --rate 0.02",
    "short": "health --steps 22",
    "short_nan": "health --steps 22 --nan-at 15",
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float  # The peak resident size of the largest process.

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.1f} s CPU), {self.megabytes:.0f} MB"


def measure(*command: object, exits: tuple[int, ...] = (0,)) -> Cost:
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([str(word) for word in command], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in exits:
        sys.exit(f"exit status {process.returncode} from: {' '.join(map(str, command))}")
    seconds = time.perf_counter() - began
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def median(costs: list[Cost]) -> Cost:
    return sorted(costs)[len(costs) // 2]


def dump(name: str) -> Path:
    """Recorded on first use."""
    folder, draft = WORK / name, WORK / f"{name}.recording"
    if not folder.exists():
        shutil.rmtree(draft, ignore_errors=True)
        measure(sys.executable, HERE / "workload.py", draft, *DUMPS[name].split())
        draft.rename(folder)
    return folder


def new_warehouse(name: str) -> Path:
    for path in WORK.glob(f"{name}.duckdb*"):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return WORK / f"{name}.duckdb"


def megabytes(path: Path) -> float:
    files = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    return sum(file.stat().st_size for file in files) / 1e6
