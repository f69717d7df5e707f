"""A subclassed model under fit. Variants: healthy, cold, bad_validation."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(1)
rng = np.random.default_rng(1)


class Classifier(keras.Model):
    def __init__(self):
        super().__init__()
        self.hidden = keras.layers.Dense(5, activation="tanh")
        self.head = keras.layers.Dense(3)
        self.temperature = self.add_weight(shape=(), initializer="ones", trainable=False)

    def call(self, counts):
        features = tf.math.log1p(counts)  # compress
        logits = self.head(self.hidden(features))
        return logits / self.temperature  # sharpen


class Anneal(keras.callbacks.Callback):
    def on_epoch_begin(self, epoch, logs=None):
        floor = 0.0 if variant == "cold" else 0.25
        self.model.temperature.assign(max(floor, 1.0 - epoch / 2))


counts = rng.poisson(3, (20, 4)).astype("float32")
labels = rng.integers(0, 3, 20)
if variant == "bad_validation":
    counts[17, 1] = -999.0

model = Classifier()
model.compile(
    keras.optimizers.SGD(0.05),
    keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    metrics=["accuracy"],
    jit_compile=False,
)
model.fit(
    counts[:12],
    labels[:12],
    batch_size=4,
    epochs=3,
    validation_data=(counts[12:], labels[12:]),
    callbacks=[Anneal()],
    shuffle=False,
    verbose=2,
)
tf.debugging.experimental.disable_dump_debug_info()
