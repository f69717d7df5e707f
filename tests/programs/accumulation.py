"""Gradients of micro-batches add up in a variable. Variants: calls, loop."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(43)
kernel = tf.Variable(rng.normal(size=(3, 1)), dtype=tf.float32)
total = tf.Variable(tf.zeros_like(kernel), trainable=False)


def accumulate(features, income):
    target = tf.pow(income, 0.3)  # compress
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(features @ kernel - target))
    total.assign_add(tape.gradient(loss, kernel))


def apply():
    kernel.assign_sub(0.01 * total)
    total.assign(tf.zeros_like(total))


@tf.function
def whole_step(features, incomes):
    for part in tf.range(3):
        accumulate(features[part], incomes[part])
    apply()


accumulate_once, apply_once = tf.function(accumulate), tf.function(apply)
for step in range(4):
    features = rng.normal(size=(3, 4, 3)).astype("float32")
    incomes = rng.uniform(1, 5, (3, 4, 1)).astype("float32")
    if step == 2:
        incomes[1, 0] = -2.0
    if variant == "loop":
        whole_step(tf.constant(features), tf.constant(incomes))
    else:
        for part in range(3):
            accumulate_once(tf.constant(features[part]), tf.constant(incomes[part]))
        apply_once()
    print(step, kernel.numpy().ravel())
tf.debugging.experimental.disable_dump_debug_info()
