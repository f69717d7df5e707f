"""Records small runs that together hold each kind of note: `noted.py FOLDER`."""

import contextlib
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from keras import layers

import tfdbg_sql
from tests.record.dumps import recording

X = np.random.default_rng(0).uniform(1, 2, (48, 4)).astype("float32")
LABELS = np.arange(48) % 3


class Log(layers.Layer):
    def call(self, x):
        return tf.math.log(x)


def fit(x, labels, **options):
    model = keras.Sequential([keras.Input((4,)), Log(), layers.Dropout(0.1), layers.Dense(3)])
    model.compile("sgd", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    model.fit(x, labels, batch_size=8, epochs=2, shuffle=False, verbose=0, **options)


def with_value(array, value):
    array = array.copy()
    array[21, ...] = value
    return array


def nan_in_validation():
    fit(X, LABELS, validation_data=(with_value(X, -1), LABELS))


def nan_in_fit():
    fit(with_value(X, -1), LABELS)


def bad_label():
    with_a_fourth_class = with_value(LABELS, 3)
    fit(X, with_a_fourth_class)


def eager():
    weights, optimizer = tf.Variable(tf.ones((4, 3))), keras.optimizers.SGD(0.1)
    for step, x in enumerate(np.split(with_value(X, np.nan), 6)[:4]):
        tfdbg_sql.mark_step(step)
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(x @ weights))
        optimizer.apply_gradients([(tape.gradient(loss, weights), weights)])
        tfdbg_sql.log("half", loss / 2)


def stuck():
    """It sees one batch again and again, and a value that it is meant to follow is frozen."""
    dense, optimizer, factor = layers.Dense(3, "relu"), keras.optimizers.SGD(1e-6), 1.0

    @tf.function
    def halved(x):
        for _ in tf.range(2):
            x = x / 2 if tf.reduce_sum(x) > 0 else x
        return x

    @tf.function
    def step(x):
        with tf.GradientTape() as tape:
            loss = factor * tf.reduce_mean(tf.square(dense(halved(x)) - x[:, :3]))
        gradients = tape.gradient(loss, dense.weights)
        optimizer.apply_gradients(zip(gradients, dense.weights, strict=True))
        return loss

    for _ in range(24):
        step(tf.constant(X[:8]))
        factor *= 0.9


def watched():
    stuck()


if __name__ == "__main__":
    for program in nan_in_validation, nan_in_fit, bad_label, eager, stuck, watched:
        keras.utils.set_random_seed(0)
        folder = Path(sys.argv[1], program.__name__)
        with (
            contextlib.suppress(tf.errors.InvalidArgumentError),
            recording(folder, watch=program is watched),
        ):
            program()
