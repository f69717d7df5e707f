"""The cost of a training step in each recording mode, beside no recording.

usage: python benchmarks/recording_cost.py [WORKLOAD]...

Each figure comes from a fresh process. Exits with 1 if a step in FULL_NUMERICS takes more than
three times the CPU time of one under TensorFlow's own recorder in FULL_HEALTH.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tfdbg_sql.record.session import Session
from tfdbg_sql.record.settings import MODES, Settings

# name: (in a tf.function, width, batch, steps in each of the rounds)
WORKLOADS = {
    "small": (True, 16, 8, 60),
    "large": (True, 256, 128, 3),
    "eager": (False, 16, 8, 2),
}
DEPTH = 12
ROUNDS = 9  # The fastest counts: other work on the machine only ever adds time.
OFF, BASELINE = "no recording", "FULL_HEALTH, TensorFlow's recorder"
LIMIT = 3


def measure(workload: str, mode: str, folder: Path) -> dict[str, float]:
    import tensorflow as tf

    compiled, width, batch, steps = WORKLOADS[workload]
    if mode == BASELINE:
        tf.debugging.experimental.enable_dump_debug_info(str(folder), "FULL_HEALTH", -1)
    elif mode != OFF:
        Session(Settings(str(folder), mode)).start()
    tf.random.set_seed(0)
    kernels = [tf.Variable(tf.random.normal([width, width], stddev=0.05)) for _ in range(DEPTH)]
    inputs = tf.random.normal([batch, width])

    def train_step(x: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            h = x
            for kernel in kernels:
                h = h + tf.nn.relu(h @ kernel)
                h = h / (tf.sqrt(tf.reduce_mean(h * h, -1, keepdims=True)) + 1e-6)
            loss = tf.reduce_mean(tf.square(h - tf.sin(x)))
        for kernel, gradient in zip(kernels, tape.gradient(loss, kernels), strict=True):
            kernel.assign_sub(0.01 * gradient)
        return loss

    step = tf.function(train_step) if compiled else train_step

    def cpu_seconds_a_step(count: int) -> float:
        start = time.process_time()
        for _ in range(count):
            step(inputs)
        return (time.process_time() - start) / count

    def dump_bytes() -> int:
        return sum(file.stat().st_size for file in folder.iterdir())

    first_step = cpu_seconds_a_step(1)
    bytes_before = dump_bytes()
    later_step = min(cpu_seconds_a_step(steps) for _ in range(ROUNDS))
    growth = (dump_bytes() - bytes_before) / (steps * ROUNDS)
    return {"first": first_step, "step": later_step, "bytes": growth}


def measure_in_new_process(workload: str, mode: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, "--measure", workload, mode, folder]
        result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    figures: dict[str, float] = json.loads(result.stdout)
    return figures


def main(workloads: list[str]) -> int:
    if not set(workloads) <= set(WORKLOADS):
        sys.exit(f"The workloads are {', '.join(WORKLOADS)}.")
    print("| Workload | Mode | First step, s | Step, ms | Dump a step, kB |\n|---|---|--:|--:|--:|")
    ratios = {}
    for workload in workloads:
        costs = {}
        for mode in (OFF, BASELINE, *MODES):
            cost = costs[mode] = measure_in_new_process(workload, mode)
            figures = f"{cost['first']:.1f} | {cost['step'] * 1e3:.1f} | {cost['bytes'] / 1e3:,.0f}"
            print(f"| {workload} | {mode} | {figures} |", flush=True)
        ratios[workload] = costs["FULL_NUMERICS"]["step"] / costs[BASELINE]["step"]
    for workload, ratio in ratios.items():
        print(f"\n{workload}: FULL_NUMERICS takes {ratio:.2f} times FULL_HEALTH (limit {LIMIT})")
    return int(max(ratios.values()) > LIMIT)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(sys.argv[2], sys.argv[3], Path(sys.argv[4]))))
    else:
        sys.exit(main(sys.argv[1:] or list(WORKLOADS)))
