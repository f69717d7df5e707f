"""A step with ops that never run, each for another reason. Usage: DUMP MODE [VARIANT]"""

import sys

import tensorflow as tf

dump_dir, mode, variant = (*sys.argv[1:], "whole")[:3]
tf.debugging.experimental.enable_dump_debug_info(
    dump_dir,
    mode,
    circular_buffer_size=20 if variant == "evicted" else -1,
    op_regex="MatMul" if variant == "filtered" else None,
)
weights = tf.Variable(tf.ones([2, 2]))


@tf.function
def evaluate(x):
    return tf.subtract(x, 1.0, name="margin")


@tf.function
def step(x, clock, retries):
    y = tf.matmul(x, weights, name="product")
    best = tf.argmax(y, axis=1, name="best")
    if clock == 0:  # WARM_UP
        y = tf.multiply(y, 0.1, name="warm_up")
    if tf.reduce_max(y) > 100.0:  # CLIP
        y = tf.divide(y, 100.0, name="clipped")  # CLIPPED
    for _ in tf.range(retries):  # RETRY
        y = tf.add(y, 1.0, name="retried")  # RETRIED
    y = tf.switch_case(clock % 2, [lambda: y + 1, lambda: y + 2, lambda: tf.exp(y, name="third")])
    if mode == "never":
        y = tf.negative(y)  # PYTHON_IF
    weights.assign_sub(y * 0.01, name="update")
    return best


evaluate.get_concrete_function(tf.ones([2, 2]))
for clock in range(12):
    step(tf.ones([2, 2]), tf.constant(clock), tf.constant(0))
