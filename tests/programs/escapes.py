"""A non-finite value gets into a variable or a result by a way that is easily overlooked, or
only seems to."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, variant = sys.argv[1:]
FILTERS = {"filtered": "Sum|RealDiv", "guard": "RealDiv|SelectV2|Sum", "unseen_guard": "RealDiv"}
only = FILTERS.get(variant)
tf.debugging.experimental.enable_dump_debug_info(dump_dir, "FULL_HEALTH", -1, op_regex=only)
kept = tf.Variable({"least": [9.0, 9.0], "no_limit": [np.inf, 100.0]}.get(variant, 1.0))


def second_output(x):
    kept.assign(tf.unstack(tf.math.log(x))[1])


def long_loop(x):
    last = 0.0
    for turn in tf.range(5000):
        last = 1.0 / tf.cast(turn, tf.float32)
    kept.assign(last)


def own_list(x):
    items = tf.TensorArray(tf.float32, 200, clear_after_read=False).write(0, tf.math.log(x[1]))
    for at in tf.range(1, 200):
        items = items.write(at, items.read(at - 1) * 1.001)
    return tf.reduce_sum(items.stack())


def last_update(x):
    kept.assign_add(x[1] * 2)


def new_mask(x):
    kept.assign_add(tf.where(x[1] > 5, np.inf, x[1]))


def numpy_nan(x):
    kept.assign(x[1])


def filtered(x):
    return tf.reduce_sum(tf.square(x / 2))


def complex_cast(x):
    return tf.reduce_sum(tf.abs(tf.signal.fft(tf.cast(tf.math.log(x), tf.complex64))))


def masked_label(x):
    logits = x + tf.constant([0.0, -np.inf])
    label = tf.cast(x[1] > 5, tf.int32)
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(label, logits))


def soft_labels(x):
    logits = x + tf.constant([0.0, -np.inf])
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits([1.0, 0.0], logits))


def masked_overflow(x):
    return tf.reduce_sum(tf.exp(x + tf.constant([-np.inf, 0.0])))


def least(x):
    kept.scatter_min(tf.IndexedSlices(tf.where(x > 5, np.inf, x), tf.constant([0, 1])))


def no_limit(x):
    kept.assign_sub(x * 2)


@tf.function
def ratio(x):
    return x / x


def guard(x):
    return tf.reduce_sum(tf.where(x == 0, 0.0, ratio(x)))


EAGER = {"numpy_nan": numpy_nan, "guard": guard, "unseen_guard": guard}
INPUTS = {
    "guard": [1, 2, 0],
    "unseen_guard": [1, 2, 0],
    "second_output": [1, 2, -1, 3],
    "long_loop": [1],
    "complex_cast": [1, 2, -1],
    "own_list": [1, 2, -1],
    "last_update": [1, 1e38, 1e38],
    "numpy_nan": [1, 2, np.nan],
    "filtered": [1, 2, 1e30],
}
step = EAGER.get(variant) or tf.function(globals()[variant])
for value in INPUTS.get(variant, [1, 2, 100]):
    print(step(np.array([1, value], "float32")))
print(kept.numpy())
tf.debugging.experimental.disable_dump_debug_info()
