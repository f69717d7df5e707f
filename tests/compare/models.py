"""A small model and its data, for the tests of `diff` to vary."""

import keras
import numpy as np
from keras import layers

X = np.random.default_rng(0).normal(size=(64, 6)).astype("float32")
Y = np.tanh(X[:, :1] - X[:, 1:2])


def fit(*hidden, rate=0.05, rows=64, epochs=1, seed=0, at_once=1, callbacks=(), **tuning):
    """`seed` gives the weights. Each of `hidden` makes a layer."""
    keras.utils.set_random_seed(0)
    made = [make() for make in hidden or [lambda: layers.Dense(12, "relu")]]
    model = keras.Sequential([keras.Input((6,)), *made, layers.Dense(1, name="last")])
    rng = np.random.default_rng(seed)
    model.set_weights([rng.normal(0, 0.4, weight.shape) for weight in model.get_weights()])
    optimizer = keras.optimizers.SGD(rate, **tuning)
    model.compile(optimizer, "mse", steps_per_execution=at_once)
    model.fit(X[:rows], Y[:rows], 16, epochs, 0, list(callbacks), shuffle=False)
    return model
