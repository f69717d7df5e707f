"""The peak memory of an ingest, as a multiple of the dump's largest record."""

import argparse
import sys

from harness import TFDBG_SQL, WORK, measure, new_warehouse

PROGRAM = """
import sys, tensorflow as tf
folder, way, megabytes, count = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(folder, "FULL_TENSOR", -1)
def draw():
    return tf.reduce_max(tf.raw_ops.RandomUniform(shape=[int(megabytes) << 18], dtype=tf.float32))
step = tf.function(draw) if way == "graph" else draw
for _ in range(int(count)):
    step()
tf.debugging.experimental.disable_dump_debug_info()
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000, help="of each tensor, in MiB")
    parser.add_argument("--count", type=int, default=2)
    options = parser.parse_args()
    for way in ("graph", "eager"):
        folder = WORK / f"large_{way}_{options.count}x{options.megabytes}"
        if not folder.exists():
            measure(sys.executable, "-c", PROGRAM, folder, way, options.megabytes, options.count)
        cost = measure(TFDBG_SQL, "ingest", folder, "--db", new_warehouse("large"))
        print(
            f"{way}: {cost}; {cost.megabytes * 1e6 / (options.megabytes << 20):.2f} times a record"
        )
