"""Sample weights in a column, losses in a row. Variants: column, flat."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(31)
kernel = tf.Variable(rng.normal(size=(3, 2)), dtype=tf.float32)


@tf.function
def train_step(features, labels, weights):
    weights = weights / tf.reduce_mean(weights)
    with tf.GradientTape() as tape:
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, features @ kernel)
        weighted = losses * weights  # weigh
        loss = tf.reduce_mean(weighted)
    kernel.assign_sub(0.1 * tape.gradient(loss, kernel))
    return loss


for step in range(5):
    features = rng.normal(size=(6, 3)).astype("float32")
    weights = rng.uniform(size=(6, 1) if variant == "column" else 6).astype("float32")
    batch = map(tf.constant, (features, rng.integers(0, 2, 6), weights))
    print(step, float(train_step(*batch)))
tf.debugging.experimental.disable_dump_debug_info()
