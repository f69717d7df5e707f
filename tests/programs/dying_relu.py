"""One outlier throws every unit below zero for good. Variants: plain, clipped."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(32)
kernel = tf.Variable(rng.uniform(-0.1, 0.5, (3, 4)), dtype=tf.float32)
offset = tf.Variable(0.0)


@tf.function
def train_step(features, targets):
    with tf.GradientTape() as tape:
        hidden = tf.nn.relu(features @ kernel)  # activation
        loss = tf.reduce_mean(tf.square(tf.reduce_sum(hidden, axis=1) + offset - targets))
    weights = [kernel, offset]
    for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        if variant == "clipped":
            gradient = tf.clip_by_value(gradient, -1.0, 1.0)
        weight.assign_sub(0.05 * gradient)
    return loss


for step in range(12):
    features = rng.uniform(0.2, 1, (8, 3)).astype("float32")
    targets = features.sum(axis=1)
    if step == 3:
        targets[:] = -60.0
    print(step, float(train_step(tf.constant(features), tf.constant(targets))))
tf.debugging.experimental.disable_dump_debug_info()
