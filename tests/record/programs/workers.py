"""Sets up TensorFlow's environment, then computes in two child processes and in none of its own."""

import multiprocessing
import os
import sys

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
assert "tensorflow" not in sys.modules and "numpy" not in sys.modules

import tensorflow as tf  # noqa: E402


def work(number):
    tf.sqrt(float(number))
    assert "duckdb" not in sys.modules


if __name__ == "__main__":
    for method, number in (("fork", 1), ("spawn", -1)):
        worker = multiprocessing.get_context(method).Process(target=work, args=(number,))
        worker.start()
        worker.join()
        assert worker.exitcode == 0
