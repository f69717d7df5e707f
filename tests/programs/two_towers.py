"""A baseline for diff. Variants: base, late_decay, other_batch, longer, float64, eager."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(20)
dtype = "float64" if variant == "float64" else "float32"
user_kernel = tf.Variable(rng.normal(0, 0.5, (3, 4)).astype(dtype))
item_kernel = tf.Variable(rng.normal(0, 0.5, (3, 4)).astype(dtype))


def train_step(users, items, ratings, rate):
    with tf.GradientTape() as tape:
        user_code = tf.tanh(users @ user_kernel)
        item_code = tf.tanh(items @ item_kernel)
        scores = tf.reduce_sum(user_code * item_code, axis=1)
        penalty = 0.01 * tf.reduce_sum(tf.abs(item_code))
        loss = tf.reduce_mean(tf.square(scores - ratings)) + penalty
    kernels = [user_kernel, item_kernel]
    for kernel, gradient in zip(kernels, tape.gradient(loss, kernels), strict=True):
        kernel.assign_sub(rate * gradient)
    return loss


if variant != "eager":
    train_step = tf.function(train_step)

decay_from = 4 if variant == "late_decay" else 100
for step in range(9 if variant == "longer" else 6):
    users, items = rng.normal(size=(2, 5, 3))
    ratings = rng.normal(size=5)
    if variant == "other_batch" and step == 3:
        items = -np.abs(items)
    rate = 0.1 if step < decay_from else 0.01
    batch = [tf.constant(part, dtype) for part in (users, items, ratings, rate)]
    print(step, float(train_step(*batch)))
tf.debugging.experimental.disable_dump_debug_info()
