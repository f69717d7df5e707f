"""A model of like layers, a loop and a branch. The variant names its edits, joined by `+`."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
edits = variant.split("+")
buffer_size = 1000 if "buffered" in edits else -1
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, buffer_size)
rng = np.random.default_rng(24)
kernels = [tf.Variable(rng.normal(0, 0.5, (3, 3)).astype("float32")) for _ in range(4)]
rate, decay = (0.01, 0.1) if "swapped_constants" in edits else (0.1, 0.01)


def layer(h, kernel, index):
    flip = "transposed" in edits and index == 2
    h = tf.tanh(tf.matmul(h, kernel, transpose_b=flip))  # layer
    if "no_op" in edits and index == 1:
        h = h * 1.0 + 0.0
    if "scaled" in edits and index == 1:
        h = h * 1.5  # scaled
    return h


def settle(h):
    for turn in tf.range(3):
        damping = tf.where(turn < (2 if "late_turn" in edits else 3), 0.5, 0.25)  # damping
        h = tf.sin(h) * damping + h
    return h


if "nested" in edits:
    layer, settle = tf.function(layer), tf.function(settle)


def train_step(x, y, epoch):
    with tf.GradientTape() as tape:
        h = x
        for index, kernel in enumerate(kernels):
            h = layer(h, kernel, index)
        h = settle(h)
        if "warm_up" in edits and epoch >= 2:
            h = h * 0.9  # warm-up
        error = h - y  # error
        if tf.reduce_sum(y) > 0:
            error = error * (3.0 if "branch" in edits else 2.0)  # branch
        square = tf.square(error)
        half = square * 0.5 if "multiplied" in edits else square / 2.0
        penalty = decay * tf.nn.l2_loss(kernels[0])  # penalty
        loss = tf.reduce_mean(half) + penalty
    if "logged" in edits:
        tf.reduce_mean(tf.abs(h))
    for kernel, gradient in zip(kernels, tape.gradient(loss, kernels), strict=True):
        update = rate * gradient
        if "clipped" in edits:
            update = tf.minimum(update, 0.001)  # clipped
        kernel.assign_sub(update)
    if "root" in edits:
        loss = tf.sqrt(loss)  # root
    peak = tf.reduce_max(h)
    return (peak, loss) if "reordered" in edits else (loss, peak)


if "eager" not in edits:
    train_step = tf.function(train_step)

steps = 0 if "no_steps" in edits else 12 if "long" in edits else 4
for step in range(steps):
    x, y = tf.constant(rng.normal(size=(2, 4, 3)), "float32")
    y = tf.abs(y) * (1.0 if step == 2 else -1.0)
    train_step(x, y, step if "retraced" in edits else 0)
tf.debugging.experimental.disable_dump_debug_info()
