"""Models that run under Keras 2 and 3 alike. Each word among the changes alters one thing."""

import numpy as np
import tensorflow as tf
from tensorflow import keras

layers = keras.layers
BATCH, BATCHES, CLASSES = 16, 8, 4


def dense(changes):
    first = [layers.Dense(32, "relu", name="widen")]
    if "split" in changes:
        first = [layers.Dense(32, name="widen"), layers.ReLU()]
    return (12,), [
        *first,
        layers.LayerNormalization(epsilon=0.1 if "layer" in changes else 0.001, name="edited"),
        *([layers.Dropout(0.6 if "dropout" in changes else 0.1)] * ("unseeded" in changes)),
        layers.Dense(24, "tanh"),
    ]


def convolution(changes):
    pool = layers.AveragePooling2D if "layer" in changes else layers.MaxPooling2D
    return (10, 10, 3), [
        layers.Conv2D(8, 3, padding="same"),
        layers.BatchNormalization(),
        layers.Activation("relu"),
        pool(2, name="edited"),
        layers.SeparableConv2D(12, 3, activation="relu"),
        layers.GlobalAveragePooling2D(),
    ]


def recurrent(changes):
    return (7, 5), [
        layers.Bidirectional(layers.LSTM(8, return_sequences=True)),
        layers.GRU(12, go_backwards="layer" in changes, name="edited"),
    ]


class Attending(layers.Layer):
    def __init__(self, is_causal):
        super().__init__()
        self.attention = layers.MultiHeadAttention(2, 8, name="edited")
        self.norm = layers.LayerNormalization()
        self.is_causal = is_causal

    def call(self, x):
        return self.norm(x + self.attention(x, x, use_causal_mask=self.is_causal))


def attention(changes):
    return (6, 8), [layers.Dense(16), Attending("layer" in changes), layers.Flatten()]


def wide(changes):
    return (30,), [layers.Dense(128, "gelu"), layers.BatchNormalization(), layers.Dense(64, "elu")]


def temporal(changes):
    return (16, 3), [layers.Conv1D(16, 3, activation="relu"), layers.SimpleRNN(16)]


MODELS = {
    each.__name__: each for each in (dense, convolution, recurrent, attention, wide, temporal)
}


def data(shape, changes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(BATCH * BATCHES, *shape)).astype("float32")
    y = rng.integers(CLASSES, size=len(x))
    x += rng.normal(size=(CLASSES, shape[-1]))[y].reshape(len(x), *[1] * (len(shape) - 1), -1)
    if "row" in changes:
        x[BATCH * 3 + 1] *= -1
    if "labels" in changes:
        y[::3] = rng.permutation(y[::3])
    return x * (2 if "scale" in changes else 1), y


def train(name, changes, epochs=2):
    shape, hidden = MODELS[name](changes)
    model = keras.Sequential([keras.Input(shape), *hidden, layers.Dense(CLASSES, name="last")])
    if "unseeded" not in changes:
        rng = np.random.default_rng(1)
        for weight in model.trainable_weights:
            weight.assign(rng.normal(0, 0.3, weight.shape).astype("float32"))
    rate = 0.01 * (2 if "rate" in changes else 1)
    if "schedule" in changes:
        rate = keras.optimizers.schedules.PiecewiseConstantDecay([9], [rate, rate / 2])
    optimizer = (
        keras.optimizers.Adam(rate) if "adam" in changes else keras.optimizers.SGD(rate, 0.9)
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    x, y = data(shape, changes)
    if "loop" in changes:
        _loop(model, optimizer, loss, x, y, epochs)
        return
    at_once = 4 if "grouped" in changes else 1
    model.compile(optimizer, loss, metrics=["accuracy"], steps_per_execution=at_once)
    is_shuffled = "unseeded" in changes
    model.fit(x, y, BATCH, epochs, 0, validation_data=(x[:32], y[:32]), shuffle=is_shuffled)
    model.predict(x[:32], BATCH, verbose=0)


def _loop(model, optimizer, loss, x, y, epochs):
    @tf.function
    def step(x, y):
        with tf.GradientTape() as tape:
            error = loss(y, model(x, training=True))
        weights = model.trainable_weights
        optimizer.apply_gradients(zip(tape.gradient(error, weights), weights, strict=True))
        return error

    for batch in list(zip(np.split(x, BATCHES), np.split(y, BATCHES), strict=True)) * epochs:
        step(*batch)
