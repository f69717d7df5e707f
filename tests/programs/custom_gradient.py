"""A safe softplus whose own gradient overflows. Variants: graph, eager."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(5)
kernel = tf.Variable(rng.uniform(0.5, 1, (3, 2)), dtype=tf.float32)


@tf.custom_gradient
def softplus(x):
    def backward(upstream):
        grown = tf.exp(x)  # overflow
        return upstream * grown / (1.0 + grown)

    return tf.nn.softplus(x), backward


def train_step(features):
    with tf.GradientTape() as tape:
        rates = softplus(features @ kernel)  # forward
        loss = tf.reduce_mean(tf.abs(rates - 1.0))
    kernel.assign_sub(0.05 * tape.gradient(loss, kernel))
    return loss


if variant == "graph":
    train_step = tf.function(train_step)

for step in range(6):
    features = rng.uniform(0, 1, (4, 3)).astype("float32")
    if step == 3:
        features[0] = 255.0
    print(step, float(train_step(tf.constant(features))))
tf.debugging.experimental.disable_dump_debug_info()
