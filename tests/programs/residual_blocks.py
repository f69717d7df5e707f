"""Two attention blocks with residual sums, where a gradient is easily matched to the wrong op."""

import sys

import keras
import numpy as np
import tensorflow as tf

tf.debugging.experimental.enable_dump_debug_info(sys.argv[1], "FULL_HEALTH", -1)


class Block(keras.layers.Layer):
    def __init__(self, name):
        super().__init__(name=name)
        self.attend = keras.layers.MultiHeadAttention(2, 4, name="attend")
        self.mix = keras.layers.Dense(8, activation="relu", name="mix")
        self.norms = [keras.layers.LayerNormalization() for _ in range(2)]

    def call(self, x):
        attended = self.attend(x, x)  # attend
        x = self.norms[0](x + attended)
        mixed = self.mix(x)  # mix
        return self.norms[1](x + mixed)


keras.utils.set_random_seed(0)
model = keras.Sequential(
    [
        keras.Input((6, 8)),
        Block("lower"),
        Block("upper"),
        keras.layers.GlobalAveragePooling1D(),
        keras.layers.Dense(1),
    ]
)
model.compile("adam", "mse")
model.fit(np.random.normal(size=(8, 6, 8)), np.random.normal(size=8), batch_size=4, verbose=0)
tf.debugging.experimental.disable_dump_debug_info()
