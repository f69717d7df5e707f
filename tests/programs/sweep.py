"""One run of a sweep. The variant is the learning rate."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(22)
kernel = tf.Variable(rng.normal(size=(3, 1)), dtype=tf.float32)


@tf.function
def train_step(features, targets):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(features @ kernel - targets))
    kernel.assign_sub(float(variant) * tape.gradient(loss, kernel))
    return loss


for step in range(10):
    features = rng.normal(size=(8, 3)).astype("float32")
    print(step, float(train_step(tf.constant(features), tf.constant(features[:, :1]))))
tf.debugging.experimental.disable_dump_debug_info()
