"""A tf.data map meets a blank image. Variants: fit, filtered."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(11)
rng = np.random.default_rng(11)
images = rng.uniform(0, 255, (10, 4)).astype("float32")
images[6] = 0.0
scores = rng.normal(size=(10, 1)).astype("float32")


def stretch(image, score):
    darkest, brightest = tf.reduce_min(image), tf.reduce_max(image)
    return (image - darkest) / (brightest - darkest), score  # stretch


def is_usable(image, score):
    return tf.reduce_all(tf.math.is_finite(image))


dataset = tf.data.Dataset.from_tensor_slices((images, scores)).map(stretch)
if variant == "filtered":
    dataset = dataset.filter(is_usable)

model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
model.compile("sgd", "mse", jit_compile=False)
model.fit(dataset.batch(2).prefetch(2), shuffle=False, verbose=2)
tf.debugging.experimental.disable_dump_debug_info()
