"""Keras layers and an optimizer, run eagerly. Variants: healthy, parallel."""

import sys

import numpy as np
import tensorflow as tf
from tensorflow import keras

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
keras.utils.set_random_seed(8)
rng = np.random.default_rng(8)
tower = keras.Sequential(
    [keras.Input((3,)), keras.layers.Dense(4, activation="tanh"), keras.layers.Dense(2)]
)
optimizer = keras.optimizers.SGD(0.05, momentum=0.9)

for step in range(5):
    left, right = rng.normal(size=(2, 4, 3)).astype("float32")
    if variant == "parallel" and step == 3:
        right[1] = left[1]
    with tf.GradientTape() as tape:
        gap = tf.reduce_sum(tf.square(tower(left) - tower(right)), axis=1)
        repulsion = -tf.math.log(gap)  # repel
        loss = tf.reduce_mean(gap + 0.1 * repulsion)
    gradients = tape.gradient(loss, tower.trainable_variables)
    optimizer.apply_gradients(zip(gradients, tower.trainable_variables, strict=True))
    print(step, float(loss))
tf.debugging.experimental.disable_dump_debug_info()
