"""A Keras model of house prices. One house of the thousand has an area of -1, for "unknown"."""

import keras
import numpy as np
import tensorflow as tf

keras.utils.set_random_seed(0)
houses = np.random.default_rng(0).uniform([30, 1, 1], [200, 6, 90], (1000, 3)).round()
prices = np.log(houses @ [3, 10, 0.1])
houses[613, 0] = -1


class LogScale(keras.layers.Layer):
    def call(self, features):
        return tf.math.log(features)


model = keras.Sequential(
    [
        keras.Input((3,)),
        LogScale(),
        keras.layers.Dense(16, activation="tanh"),
        keras.layers.Dense(1),
    ]
)
model.compile(keras.optimizers.Adam(0.02), "mse")
model.fit(houses, prices, shuffle=False, verbose=0)
