"""One run of a sweep: a small Keras `fit` of 50 steps. The argument is the learning rate."""

import sys

import keras
import numpy as np

keras.utils.set_random_seed(0)
x = np.random.default_rng(0).normal(size=(100, 4)).astype("float32")
model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(8, "relu"), keras.layers.Dense(1)])
model.compile(keras.optimizers.SGD(float(sys.argv[1])), "mse", metrics=["mae"])
model.fit(x, x.sum(axis=1), batch_size=8, epochs=5, validation_split=0.2, verbose=0)
