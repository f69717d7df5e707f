"""Small networks that stay finite and learn nothing, and their healthy twins: see VARIANTS."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)


def binary(x):
    return tf.sign(x)


def straight_through(x):
    return x + tf.stop_gradient(tf.sign(x) - x)


def logistic(x):
    return tf.sigmoid(x)


def squash(x):
    return tf.tanh(x)  # squash


DEFAULTS = {"activation": squash, "depth": 1, "spread": 0.5, "scale": 1.0, "rate": 0.05}
VARIANTS = {
    "sign": {"activation": binary},
    "straight_through": {"activation": straight_through},
    "tiny_rate": {"rate": 1e-12},
    "small_rate": {"rate": 1e-3},
    "deep_sigmoid": {"activation": logistic, "depth": 10, "spread": 0.2},
    "deep_tanh": {"depth": 10},
    "raw_inputs": {"scale": 1000.0},
    "scaled_inputs": {},
}
settings = DEFAULTS | VARIANTS[variant]
rng = np.random.default_rng(33)
shapes = [(4, 4)] * settings["depth"] + [(4, 1)]
kernels = [tf.Variable(rng.normal(0, settings["spread"], s), dtype=tf.float32) for s in shapes]


@tf.function
def train_step(hidden, targets):
    with tf.GradientTape() as tape:
        for kernel in kernels[:-1]:
            hidden = settings["activation"](hidden @ kernel)
        loss = tf.reduce_mean(tf.square(hidden @ kernels[-1] - targets))
    for kernel, gradient in zip(kernels, tape.gradient(loss, kernels), strict=True):
        kernel.assign_sub(settings["rate"] * gradient)
    return loss


for step in range(10):
    features = rng.normal(size=(8, 4)).astype("float32")
    batch = tf.constant(features * settings["scale"]), tf.constant(features[:, :1])
    print(step, float(train_step(*batch)))
tf.debugging.experimental.disable_dump_debug_info()
