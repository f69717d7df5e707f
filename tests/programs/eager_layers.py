"""An eager loop over layers; the third divides by zero. Variants: flat, epochs."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(7)
kernels = [tf.Variable(rng.normal(0, 0.5, (4, 4)), dtype=tf.float32) for _ in range(3)]


def forward(hidden, keep_rates):
    for kernel, keep_rate in zip(kernels, keep_rates, strict=True):
        hidden = tf.tanh(hidden @ kernel)
        kept = tf.cast(rng.random(hidden.shape) < keep_rate, tf.float32)
        hidden = hidden * kept / keep_rate  # dropout
    return hidden


def train_on(batch, step):
    keep_rates = [0.9, 0.9, max(0.0, 1.0 - step / 4)]
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(forward(batch, keep_rates) - batch))
    for kernel, gradient in zip(kernels, tape.gradient(loss, kernels), strict=True):
        kernel.assign_sub(0.05 * gradient)
    print(step, float(loss))


batches = rng.normal(size=(6, 5, 4)).astype("float32")
if variant == "flat":
    for step, batch in enumerate(batches):
        train_on(tf.constant(batch), step)
else:
    dataset = tf.data.Dataset.from_tensor_slices(batches[:3])
    for epoch in range(2):
        for index, batch in enumerate(dataset):
            train_on(batch, 3 * epoch + index)
        print("norm", float(tf.norm(kernels[0])))
tf.debugging.experimental.disable_dump_debug_info()
