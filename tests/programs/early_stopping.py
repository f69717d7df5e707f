"""Python decides what to keep. Variants: healthy, buffered."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
buffer_size, steps = (1000, 70) if variant == "buffered" else (-1, 6)
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, buffer_size)
rng = np.random.default_rng(54)
kernel = tf.Variable(rng.normal(size=(3, 1)), dtype=tf.float32)
best = tf.Variable(np.inf, trainable=False)


@tf.function
def scaled_gradient(features, scale):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(features @ kernel - 9.0))
        scaled = loss * scale
    return loss, best - loss, tape.gradient(scaled, kernel) / scale


@tf.function
def update(features):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(tf.math.log(features) @ kernel))
    kernel.assign_sub(0.01 * tape.gradient(loss, kernel))


for step in range(steps):
    features = rng.uniform(1, 2, (4, 3)).astype("float32")
    if variant == "buffered":
        update(tf.constant(-features if step == 2 else features))
        continue
    scale = tf.constant(1e38 if step == 2 else 8.0)
    loss, gain, gradient = scaled_gradient(tf.constant(features), scale)
    if tf.reduce_all(tf.math.is_finite(gradient)):
        kernel.assign_sub(0.01 * gradient)
    if loss < best - 1e-3:
        best.assign(loss)
    print(float(loss), float(gain))
tf.debugging.experimental.disable_dump_debug_info()
