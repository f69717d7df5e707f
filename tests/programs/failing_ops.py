"""One op fails in the third step, for a reason that is easily mistaken for another."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, -1)

REGULAR, SINGULAR = [[2.0, 0.0], [1.0, 3.0]], [[2.0, 0.0], [1.0, 0.0]]
# The op, its healthy input, and the input on which it fails.
CASES = {
    "power_overflow": (lambda x: x**8.0, [0.0, 2.0], [0.0, 1e6]),
    "power_of_zero": (lambda x: x**-2.0, [1.0, 2.0], [0.0, 2.0]),
    "power_either": (lambda x: x ** tf.constant([2.0, -2.0, 9.0]), [0, 1, 1], [0, 1, 1e6]),
    "slogdet": (lambda x: tf.linalg.slogdet(x)[1], REGULAR, SINGULAR),
    "solve": (lambda x: tf.linalg.triangular_solve(x, tf.ones([2, 1])), REGULAR, SINGULAR),
    "empty_max": (lambda x: tf.reduce_max(x[x > 1]), [1.0, 2.0], [1.0, 0.0]),
    "empty_min": (lambda x: tf.reduce_min(x[x > 1]), [1.0, 2.0], [1.0, 0.0]),
    "tiny_divisor": (lambda x: 1e30 / x, [1.0, 2.0], [1e-20, 2.0]),
    "product": (lambda x: x @ x, REGULAR, [[1e30, 0.0], [1.0, 3.0]]),
    # The first factor leaps, while the second is larger all along.
    "two_growths": (lambda x: (x[0] * 1.0) * (x[1] * 1.0), [1.0, 1e20], [1e20, 1e23]),
}
compute, healthy, failing = CASES[variant]


@tf.function
def step(values):
    return tf.reduce_sum(compute(values + 0.0))


for values in (healthy, healthy, failing):
    print(float(step(np.array(values, "float32"))))
tf.debugging.experimental.disable_dump_debug_info()
