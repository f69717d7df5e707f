"""A Keras model, with or without one more layer. Variants: base, inserted."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(21)
features = rng.normal(size=(16, 3)).astype("float32")
targets = features.sum(axis=1, keepdims=True)


def dense(units, seed, **options):
    initializer = keras.initializers.GlorotUniform(seed)
    return keras.layers.Dense(units, kernel_initializer=initializer, **options)


layers = [keras.Input((3,)), dense(4, seed=1, activation="tanh")]
if variant == "inserted":
    layers.append(keras.layers.Activation("softsign"))
model = keras.Sequential([*layers, dense(1, seed=2)])
model.compile("sgd", "mse", jit_compile=False)
model.fit(features, targets, batch_size=4, shuffle=False, verbose=2)
tf.debugging.experimental.disable_dump_debug_info()
