"""Recurrent layers under fit. Variants: cell, lstm, gru."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(2)
rng = np.random.default_rng(2)


class DirectionCell(keras.layers.Layer):
    """Adds up the directions of its inputs."""

    state_size = 3

    def build(self, input_shape):
        self.kernel = self.add_weight(shape=(input_shape[-1], 3), initializer="glorot_uniform")

    def call(self, inputs, states):
        projected = tf.matmul(inputs, self.kernel)
        length = tf.reduce_sum(tf.abs(projected), axis=-1, keepdims=True)
        direction = projected / length  # normalize
        state = tf.tanh(states[0] + direction)
        return state, [state]


def relative_error(target, prediction):
    ratio = (prediction - target) / target  # relative
    return tf.reduce_mean(tf.square(ratio), axis=-1)


tracks = rng.normal(size=(8, 4, 2)).astype("float32")
distances = rng.uniform(1, 2, (8, 1)).astype("float32")
if variant == "cell":
    tracks[5, 2] = 0.0
    layers = [keras.layers.RNN(DirectionCell())]
elif variant == "lstm":
    distances[4] = 0.0
    layers = [keras.layers.LSTM(3)]
else:
    tracks[::2, 3] = 0.0
    layers = [keras.layers.Masking(), keras.layers.GRU(3)]

model = keras.Sequential([keras.Input((4, 2)), *layers, keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(0.01), relative_error, jit_compile=False)
model.fit(tracks, distances, batch_size=2, shuffle=False, verbose=2)
tf.debugging.experimental.disable_dump_debug_info()
