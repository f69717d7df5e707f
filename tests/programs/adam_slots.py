"""A huge but finite gradient overflows Adam's second moment. Variants: adam, fused."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(9)
rng = np.random.default_rng(9)
model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)])
optimizer = keras.optimizers.legacy.Adam() if variant == "fused" else keras.optimizers.Adam()


@tf.function
def train_step(features, prices):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.abs(model(features) - prices))
    gradients = tape.gradient(loss, model.trainable_variables)
    optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))  # update
    return loss


for step in range(7):
    features = rng.normal(size=(4, 3)).astype("float32")
    prices = features.sum(axis=1, keepdims=True)
    if step == 3:
        features[0, 1] = 1e30
    print(step, float(train_step(tf.constant(features), tf.constant(prices))))
tf.debugging.experimental.disable_dump_debug_info()
