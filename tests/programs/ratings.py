"""One model, and ways to fail or only to seem to. Add _eager to a variant to run it eagerly.

Variants: dead_op, new_epoch, checked, from_start, empty, half, guarded_root, bad_rate.
"""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
variant, eager, _ = variant.partition("_eager")
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(53)
table = tf.Variable(rng.uniform(1, 2, (6, 2)), dtype=tf.float32)
rate = tf.Variable(0.05, trainable=False)
best = tf.Variable(tf.fill([], np.inf), trainable=False)


def train_step(users, stars, weights):
    with tf.GradientTape() as tape:
        scores = tf.reduce_sum(tf.gather(table, users), axis=1)
        errors = tf.square(scores - stars)  # error
        if variant == "dead_op":
            tf.math.log(stars - 10.0)
        if variant in ("checked", "from_start"):
            errors += 0.1 * tf.math.log(weights * 2.0)  # prior
        if variant == "checked":
            errors = tf.debugging.check_numerics(errors, "errors")
        if variant == "empty":
            errors = tf.boolean_mask(errors, weights > 0)
        if variant == "half":
            errors = tf.cast(tf.cast(errors, tf.float16), tf.float32)  # narrow
        if variant == "guarded_root":
            errors = tf.where(weights > 0, (errors * weights) ** 0.5, 0.0)  # root
        loss = tf.reduce_mean(errors)  # mean
    gradient = tape.gradient(loss, table)
    table.scatter_sub(tf.IndexedSlices(rate * gradient.values, gradient.indices))
    best.assign(tf.minimum(best, loss))
    masked = tf.where(weights > 1.2, scores, -np.inf)
    return loss, masked


if not eager:
    train_step = tf.function(train_step)
for step in range(6):
    stars, weights = rng.uniform(1, 2, (2, 4)).astype("float32")
    if step == 3 or variant == "from_start":
        if variant in ("checked", "from_start", "guarded_root"):
            weights[1] = 0.0
        if variant == "empty":
            weights[:] = 0.0
        if variant == "half":
            stars[0] = 1000.0
        if variant == "bad_rate":
            rate.assign(np.nan)  # schedule
    if variant == "new_epoch" and step == 3:
        best.assign(np.inf)
    try:
        loss, masked = train_step(*map(tf.constant, ([0, 2, 3, 5], stars, weights)))
    except tf.errors.InvalidArgumentError:
        break
    print(float(loss), float(best), masked.numpy())
tf.debugging.experimental.disable_dump_debug_info()
