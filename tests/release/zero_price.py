"""The program of the kept recordings. In step 5, row 2 of the batch has a price of 0."""

import sys

import keras
import numpy as np
import tensorflow as tf

import tfdbg_sql


class LogPrice(keras.layers.Layer):
    def call(self, prices):
        return tf.math.log(prices)  # origin


dump, *flags = sys.argv[1:]
prices = np.full((32, 3), np.e, "float32")
prices[22, 1] = 0
with tfdbg_sql.record(dump, db=f"{dump}.duckdb", **dict.fromkeys(flags, True)):
    dense = keras.layers.Dense(1, use_bias=False, kernel_initializer="ones", name="total")
    model = keras.Sequential([keras.Input([3]), LogPrice(name="log_price"), dense])
    model.compile(keras.optimizers.SGD(1 / 12), "mse")
    model.fit(prices, np.zeros(32), batch_size=4, shuffle=False, verbose=0)
