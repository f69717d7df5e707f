"""Eager preprocessing divides by a constant column's spread. Variants: tensors, numpy."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
raw = np.random.default_rng(55).normal(size=(12, 3)).astype("float32")
raw[:, 1] = 7.0
centered = tf.constant(raw) - tf.reduce_mean(raw, axis=0)
features = centered / tf.reduce_max(tf.abs(centered), axis=0)  # standardize
kernel = tf.Variable(tf.ones((3, 1)))


@tf.function
def train_step(batch):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(batch @ kernel))
    kernel.assign_sub(0.1 * tape.gradient(loss, kernel))
    return loss


rows = features.numpy() if variant == "numpy" else features
for batch in tf.data.Dataset.from_tensor_slices(rows).batch(4):
    print(float(train_step(batch)))
tf.debugging.experimental.disable_dump_debug_info()
