"""One function makes gradients and another applies them. Variants: gradient, apply."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(4)
kernel = tf.Variable(rng.normal(size=(3, 1)), dtype=tf.float32)


@tf.function
def compute_gradient(features, targets, importance):
    with tf.GradientTape() as tape:
        error = features @ kernel - targets
        distance = tf.sqrt(tf.reduce_sum(tf.square(error), axis=1))  # distance
        loss = tf.reduce_mean(importance * distance)
    return loss, tape.gradient(loss, kernel)


@tf.function
def apply_gradient(gradient):
    unit = gradient / tf.reduce_max(tf.abs(gradient))  # rescale
    kernel.assign_sub(0.05 * unit)


for step in range(7):
    features = rng.normal(size=(4, 3)).astype("float32")
    targets = features.sum(axis=1, keepdims=True)
    importance = np.ones(4, "float32")
    if step == 4 and variant == "apply":
        importance[:] = 0
    if step == 4 and variant == "gradient":
        features[3], targets[3] = 0, 0
    loss, gradient = compute_gradient(*map(tf.constant, (features, targets, importance)))
    apply_gradient(gradient)
    print(step, float(loss))
tf.debugging.experimental.disable_dump_debug_info()
