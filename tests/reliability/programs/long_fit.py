"""Prints a line as training begins, and at its end a digest of the weights."""

import hashlib

import keras
import numpy as np

keras.utils.set_random_seed(0)
x = np.random.rand(1600, 8).astype("float32")
model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(8, "relu"), keras.layers.Dense(1)])
model.compile("sgd", "mse", jit_compile=False)
print("training", flush=True)
model.fit(x, x.sum(1), batch_size=8, epochs=2, verbose=0)
print(hashlib.sha256(np.round(model.get_weights()[0], 3).tobytes()).hexdigest())
