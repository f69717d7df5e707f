"""The forward loop is finite; its gradient is not. Variants: healthy, standstill."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(10)
calibration = tf.Variable(rng.normal(size=(2, 2)), dtype=tf.float32)


@tf.function
def train_step(moves, odometer):
    with tf.GradientTape() as tape:
        travelled = tf.constant(0.0)
        for t in tf.range(tf.shape(moves)[0]):
            move = tf.linalg.matvec(calibration, moves[t])
            travelled += tf.sqrt(tf.reduce_sum(move * move))  # length
        loss = tf.square(travelled - odometer)
    calibration.assign_sub(0.005 * tape.gradient(loss, calibration))
    return loss


for step in range(5):
    moves = rng.normal(size=(4, 2)).astype("float32")
    if variant == "standstill" and step == 2:
        moves[1] = 0.0
    print(step, float(train_step(tf.constant(moves), tf.constant(5.0))))
tf.debugging.experimental.disable_dump_debug_info()
