"""Infinities that arithmetic absorbs, and scrubbed gradients. Variants: healthy, later."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(42)
kernel = tf.Variable(rng.normal(size=(3, 1)), dtype=tf.float32)


@tf.function
def train_step(features, ages, odds, cosines):
    freshness = 1.0 / (1.0 + tf.exp(ages))
    evidence = tf.clip_by_value(tf.math.log(odds), -5.0, 5.0)
    angles = tf.acos(cosines)  # angle
    with tf.GradientTape() as tape:
        distances = tf.sqrt(tf.square(features @ kernel - evidence * angles))
        loss = tf.reduce_mean((1.0 + freshness) * distances)
    gradient = tape.gradient(loss, kernel)
    kernel.assign_sub(0.05 * tf.where(tf.math.is_finite(gradient), gradient, 0.0))
    return loss


for step in range(8):
    features = rng.normal(size=(4, 3))
    ages, odds, cosines = rng.uniform(0.1, 0.9, (3, 4, 1))
    if step == 1:
        ages[0] = 400.0
    if step == 2:
        odds[1] = 0.0
    if step == 3:
        features[2], odds[2] = 0.0, 1.0
    if step == 6 and variant == "later":
        ages[0], odds[1], cosines[3] = 400.0, 0.0, 1.0000002
    batch = (tf.constant(part, tf.float32) for part in (features, ages, odds, cosines))
    print(step, float(train_step(*batch)))
tf.debugging.experimental.disable_dump_debug_info()
