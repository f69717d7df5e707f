"""One program at three commits, of which the last breaks it. Variant: any."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
DECAY = 0.01
rng = np.random.default_rng(23)
kernel = tf.Variable(rng.normal(size=(3, 1)), dtype=tf.float32)


@tf.function
def train_step(features, prices):
    target = tf.math.log(prices)  # plain log
    with tf.GradientTape() as tape:
        error = features @ kernel - target
        loss = tf.reduce_mean(tf.square(error)) + DECAY * tf.nn.l2_loss(kernel)
    kernel.assign_sub(0.05 * tape.gradient(loss, kernel))
    return loss


for step in range(5):
    features = rng.normal(size=(4, 3)).astype("float32")
    prices = rng.uniform(1, 9, (4, 1)).astype("float32")
    if step == 2:
        prices[1] = 0.0
    print(step, float(train_step(tf.constant(features), tf.constant(prices))))
tf.debugging.experimental.disable_dump_debug_info()
