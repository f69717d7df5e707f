"""Regression pair (see regression_base.py and regression_changed.py). Usage: DUMP_DIR [MODE]"""
import sys
import numpy as np
import tensorflow as tf

tf.debugging.experimental.enable_dump_debug_info(
    sys.argv[1], tensor_debug_mode=sys.argv[2] if len(sys.argv) > 2 else "FULL_TENSOR",
    circular_buffer_size=-1)
rng = np.random.RandomState(11)
ws = [tf.Variable(rng.randn(4, 4).astype("float32") * 0.5) for _ in range(3)]
bs = [tf.Variable(rng.randn(4).astype("float32") * 0.1) for _ in range(3)]


def model(x):
    h = tf.tanh(tf.matmul(x, ws[0]) + bs[0])
    # A hook for an offset, switched off: it changes no value.
    h = h + 0.0  # INSERTED
    h = h + x
    h = tf.tanh(tf.matmul(h, ws[1]) + bs[1])
    variance = tf.reduce_mean(tf.square(h), axis=1, keepdims=True)
    h = h * tf.math.rsqrt(variance + 1e-2)  # CAUSE
    return tf.matmul(h, ws[2]) + bs[2]


@tf.function
def train_step(x, y):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(model(x) - y))
    for v, g in zip(ws + bs, tape.gradient(loss, ws + bs)):
        v.assign_sub(0.05 * g)
    return loss


for step in range(4):
    x, y = rng.randn(2, 8, 4).astype("float32")
    print("step", step, "loss", train_step(x, y).numpy())
tf.debugging.experimental.disable_dump_debug_info()
