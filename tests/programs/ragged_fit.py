"""A fit whose last batch is short, so that Keras traces again. Variants: schedule, statistics."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(40)
rng = np.random.default_rng(40)
features = rng.normal(size=(16, 3)).astype("float32")
targets = features[:, :1].copy()
if variant == "statistics":
    features[9, 2] = 1e25  # the loss stays finite, the moving variance does not


class Shrink(keras.layers.Layer):
    def build(self, input_shape):
        self.remaining = self.add_weight(shape=(), initializer="ones", trainable=False)

    def call(self, inputs):
        factor = tf.sqrt(self.remaining)  # shrink
        return inputs * factor


def use_up(batch, logs):
    if variant == "schedule":
        shrink.remaining.assign_sub(0.22)


shrink = Shrink()
normalize = [keras.layers.BatchNormalization()] if variant == "statistics" else []
model = keras.Sequential([keras.Input((3,)), *normalize, keras.layers.Dense(1), shrink])
model.compile("sgd", "mse", jit_compile=False)
model.fit(
    features[:10],
    targets[:10],
    batch_size=4,
    epochs=2,
    validation_data=(features[10:], targets[10:]),
    callbacks=[keras.callbacks.LambdaCallback(on_train_batch_end=use_up)],
    shuffle=False,
    verbose=2,
)
tf.debugging.experimental.disable_dump_debug_info()
