"""Ordinary Keras models with nothing wrong. Variants: tabular, text, ranking."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(34)
rng = np.random.default_rng(34)
layers = keras.layers


def tabular():
    inputs = keras.Input((4,))
    hidden = layers.Dense(6, activation="tanh", trainable=False)(inputs)
    hidden = layers.BatchNormalization()(layers.Dense(6)(hidden))
    hidden = layers.Dropout(0.25)(layers.ReLU()(hidden))
    model = keras.Model(inputs, layers.Dense(1, activation="sigmoid")(hidden))
    features = rng.normal(size=(28, 4)).astype("float32")
    return model, "binary_crossentropy", features, (features[:, 0] > 0).astype("float32")


def text():
    inputs = keras.Input((4,), dtype="int32")
    embedded = layers.Embedding(12, 4, mask_zero=True)(inputs)
    attended = layers.MultiHeadAttention(2, 2)(embedded, embedded, use_causal_mask=True)
    pooled = layers.GlobalAveragePooling1D()(layers.Add()([embedded, attended]))
    model = keras.Model(inputs, layers.Dense(3, activation="softmax")(pooled))
    tokens = rng.integers(1, 9, (28, 4)).astype("int32")
    tokens[::2, 2:] = 0
    return model, "sparse_categorical_crossentropy", tokens, tokens[:, 0] % 3


def pairwise_loss(relevance, scores):
    margins = scores - tf.transpose(scores)
    better = tf.cast(relevance - tf.transpose(relevance) > 0, tf.float32)
    return tf.reduce_mean(better * tf.nn.softplus(-margins), axis=1)


def ranking():
    model = keras.Sequential(
        [keras.Input((4,)), layers.Dense(6, activation="relu"), layers.Dense(1, use_bias=False)]
    )
    features = rng.normal(size=(28, 4)).astype("float32")
    return model, pairwise_loss, features, features[:, :1]


model, loss, x, y = {"tabular": tabular, "text": text, "ranking": ranking}[variant]()
model.compile("adam", loss, jit_compile=False)
# Neither part divides into whole batches.
model.fit(x[:19], y[:19], batch_size=7, epochs=3, validation_data=(x[19:], y[19:]), verbose=2)
tf.debugging.experimental.disable_dump_debug_info()
