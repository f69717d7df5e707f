"""A regression with one bad batch. Usage: one_bad_step.py nan_input|xla|killed|raises|waits"""

import os
import signal
import sys

import numpy as np
import tensorflow as tf

variant = sys.argv[1]
STEPS, BAD_STEP = {"nan_input": (7, 4), "killed": (200, 20)}.get(variant, (5, 2))
rng = np.random.default_rng(0)
w = tf.Variable(tf.ones((4, 1)), name="w")


@tf.function(jit_compile=variant == "xla")
def train_step(features):
    with tf.GradientTape() as tape:
        scaled = tf.math.log(features)  # LOG
        loss = tf.reduce_mean(tf.square(scaled @ w))
    w.assign_sub(0.01 * tape.gradient(loss, w))
    return loss


for step in range(STEPS):
    batch = rng.uniform(0.5, 1.5, (8, 4)).astype("float32")
    if step == BAD_STEP:
        batch[3, 1] = np.nan if variant == "nan_input" else -1.0
    train_step(batch)  # CALL
    print("finished step", step, file=sys.stderr)
    if step == 150:
        os.kill(os.getpid(), signal.SIGKILL)

if variant == "raises":
    raise RuntimeError("out of patience")
if variant == "waits":
    print("waiting", flush=True)
    sys.stdin.read()
