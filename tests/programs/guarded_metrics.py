"""A healthy run full of deliberate NaN and infinity. Variants: graph, eager, leak."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(14)
kernel = tf.Variable(rng.normal(0, 0.5, (3, 2)), dtype=tf.float32)
best_loss = tf.Variable(np.inf, trainable=False)
highest_score = tf.Variable(-np.inf, trainable=False)


def train_step(features, ratings, clicks, views):
    known = ~tf.math.is_nan(ratings)
    targets = tf.where(known, ratings, 0.0)
    raw_rate = clicks / views  # click rate
    rate = tf.where(tf.math.is_nan(raw_rate), 0.0, raw_rate)
    with tf.GradientTape() as tape:
        scores = features @ kernel
        errors = tf.where(known, tf.square(scores - targets), 0.0)
        answers = tf.reduce_sum(tf.cast(known, tf.float32), axis=1)
        per_user = tf.math.divide_no_nan(tf.reduce_sum(errors, axis=1), answers)
        loss = tf.reduce_mean((1.0 + rate) * per_user)
    kernel.assign_sub(0.05 * tape.gradient(loss, kernel))
    highest_score.assign(tf.maximum(highest_score, tf.reduce_max(tf.where(known, scores, -np.inf))))
    return loss


if variant != "eager":
    train_step = tf.function(train_step)

for step in range(7):
    features = rng.normal(size=(4, 3)).astype("float32")
    ratings = rng.normal(size=(4, 2)).astype("float32")
    ratings[0], ratings[2, step % 2] = np.nan, np.nan
    clicks, views = np.array([[1, 0, 2, 1], [5, 0, 9, 3]], "float32")
    if variant == "leak" and step == 4:
        clicks[1] = 1.0  # 1/0 is infinite, which the guard against NaN lets through
    loss = train_step(*map(tf.constant, (features, ratings, clicks, views)))
    if step % 3 == 2 and loss < best_loss:
        best_loss.assign(loss)
    print(step, float(loss), float(best_loss))
tf.debugging.experimental.disable_dump_debug_info()
