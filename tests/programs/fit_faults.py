"""Faults under fit. Variants: nan_feature, eagerly, several_steps, clipped, predict, attention."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(51)
rng = np.random.default_rng(51)


class Loudness(keras.layers.Layer):
    def call(self, power):
        return tf.math.log(power)  # loudness


def distance(target, prediction):
    return tf.sqrt(tf.reduce_sum(tf.square((prediction - target) * target), axis=-1))  # distance


power = rng.uniform(1, 2, (8, 2, 3)).astype("float32")
targets = rng.uniform(1, 2, (8, 2, 1)).astype("float32")
if variant == "nan_feature":
    power[5, 0, 1] = np.nan
if variant in ("eagerly", "several_steps"):
    power[5, 0, 1] = -1.0
if variant == "clipped":
    targets[5] = 0.0

inputs = keras.Input((2, 3))
hidden = Loudness()(inputs)
if variant == "attention":
    hidden = keras.layers.MultiHeadAttention(1, 2)(hidden, hidden, use_causal_mask=True)
model = keras.Model(inputs, keras.layers.Dense(1)(hidden))
model.compile(
    keras.optimizers.SGD(0.01, global_clipnorm=1.0 if variant == "clipped" else None),
    distance,
    jit_compile=False,
    run_eagerly=variant == "eagerly",
    steps_per_execution=2 if variant == "several_steps" else 1,
)
model.fit(power, targets, batch_size=2, shuffle=False, verbose=2)  # fit
if variant == "predict":
    power[3, 1, 1] = -1.0
    print(model.predict(power, batch_size=2, verbose=0))
tf.debugging.experimental.disable_dump_debug_info()
