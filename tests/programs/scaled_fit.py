"""Mixed precision under fit: the first steps overflow and are skipped. Variant: healthy."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(16)
keras.mixed_precision.set_global_policy("mixed_float16")
rng = np.random.default_rng(16)
features = rng.normal(size=(32, 3)).astype("float32")
targets = features.sum(axis=1, keepdims=True)

model = keras.Sequential(
    [keras.Input((3,)), keras.layers.Dense(4, activation="tanh"), keras.layers.Dense(1)]
)
optimizer = keras.mixed_precision.LossScaleOptimizer(keras.optimizers.SGD(), initial_scale=2.0**17)
model.compile(optimizer, "mse", jit_compile=False)
model.fit(features, targets, batch_size=4, shuffle=False, verbose=2)
tf.debugging.experimental.disable_dump_debug_info()
