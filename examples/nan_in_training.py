"""Forecast a thermometer with causal attention. The loss turns NaN at step 5: why?

python nan_in_training.py tfdbg_dump
tfdbg-sql ingest tfdbg_dump
tfdbg-sql explain
"""

import sys

import numpy as np
import tensorflow as tf

dump_dir = sys.argv[1] if len(sys.argv) > 1 else "tfdbg_dump"
tf.debugging.experimental.enable_dump_debug_info(dump_dir, "FULL_HEALTH", circular_buffer_size=-1)

BATCH, HOURS, WIDTH = 4, 8, 6
rng = np.random.default_rng(0)
embedding = tf.Variable(rng.normal(0, 0.5, (1, WIDTH)), dtype=tf.float32)
readout = tf.Variable(rng.normal(0, 0.5, (WIDTH, 1)), dtype=tf.float32)
past = np.tri(HOURS - 1, dtype=bool)


def standardize(readings):
    centered = readings - tf.reduce_mean(readings, axis=1, keepdims=True)
    spread = tf.reduce_max(tf.abs(centered), axis=1, keepdims=True)
    return centered / spread


def forecast(history):
    hidden = history @ embedding
    scores = tf.matmul(hidden, hidden, transpose_b=True)
    scores = tf.where(past, scores, -np.inf)  # no looking ahead
    return tf.nn.softmax(scores) @ hidden @ readout


@tf.function
def train_step(readings):
    series = standardize(readings)
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(forecast(series[:, :-1]) - series[:, 1:]))
    weights = [embedding, readout]
    for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        weight.assign_sub(0.1 * gradient)
    return loss


temperatures = 20 + rng.normal(size=(7, BATCH, HOURS, 1)).cumsum(axis=2).astype("float32")
temperatures[5, 2] = 20.0  # one day, one thermometer is stuck

for step, batch in enumerate(tf.data.Dataset.from_tensor_slices(temperatures)):
    print(f"step {step}: loss {train_step(batch):.4f}")

tf.debugging.experimental.disable_dump_debug_info()
