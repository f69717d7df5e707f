"""Nested tf.functions. Variants: caller, reused, second_call, numpy, masked, mask_fails."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(50)
kernel = tf.Variable(rng.normal(size=(3, 3)), dtype=tf.float32)


@tf.function
def project(rows):
    return tf.tanh(rows @ kernel)


@tf.function
def compress(amounts):
    return tf.math.log(amounts)  # compress


@tf.function
def attend(scores):
    return tf.nn.softmax(scores)  # attend


@tf.function
def train_step(features, prices, volumes, totals, allowed):
    shares = volumes / totals  # share
    with tf.GradientTape() as tape:
        cheap, dear = compress(prices), compress(prices - 1.0)
        scores = project(features * shares) + cheap + dear
        if variant.startswith("mask"):
            scores = tf.where(allowed, scores, -np.inf)
        loss = tf.reduce_mean(tf.square(attend(scores) - shares))
    kernel.assign_sub(0.1 * tape.gradient(loss, kernel))
    return loss


if variant == "reused":
    print(compress(tf.ones((4, 3))))
for step in range(5):
    features, prices, volumes, totals = rng.uniform(2, 3, (4, 4, 3)).astype("float32")
    allowed = np.tri(4, 3, dtype=bool)
    if step == 3:
        if variant == "caller":
            volumes[1], totals[1] = 0, 0
        if variant in ("reused", "second_call"):
            prices[0, 0] = 0.5
        if variant == "numpy":
            features[2, 1] = np.nan
        if variant == "mask_fails":
            allowed[0] = False
    print(float(train_step(features, prices, volumes, totals, allowed)))  # call
tf.debugging.experimental.disable_dump_debug_info()
