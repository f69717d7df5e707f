"""Eager and graph programs that look faulty to a careless rule, and faults in unusual dress.

Variants: a function below, with `_eager` appended to run it without tf.function.
"""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
buffer = 100 if variant == "buffered_eager" else -1
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=buffer)
rng = np.random.default_rng(35)


def weights(*shape, spread=0.5):
    return tf.Variable(rng.normal(0, spread, shape), dtype=tf.float32)


def train(loss_of, variables, rate=lambda step: 0.05, steps=8):
    def train_step(x, y, rate):
        with tf.GradientTape() as tape:
            loss = loss_of(x, y)
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(rate * gradient)  # update
        return loss

    step_of = train_step if variant.endswith("_eager") else tf.function(train_step)
    for step in range(steps):
        x = rng.normal(size=(6, 6)).astype("float32")  # As many rows as features.
        x[:, 0] = np.sign(x[:, 0]) * 3
        print(step_of(tf.constant(x), tf.constant(np.sign(x[:, 0])), tf.constant(rate(step))))


def hinge():
    kernel, bias = weights(6, 1, spread=0.05), weights(1, spread=0.05)

    def loss_of(x, y):
        return tf.reduce_mean(tf.nn.relu(1.0 - y * tf.squeeze(x @ kernel + bias, 1)))

    train(loss_of, [kernel, bias], rate=lambda step: 0.1, steps=10)


def pairwise():
    kernel, shift, scale, score_bias = weights(6, 3), weights(6), weights(6), weights(1)
    head, frozen = tf.Variable(tf.zeros((3, 1))), weights(3, 3)

    def loss_of(x, y):
        x = (x - tf.reduce_mean(x, 1, keepdims=True)) * tf.exp(scale) + shift
        points = tf.tanh(0.3 * x @ kernel) @ frozen
        norms = tf.reduce_sum(points * points, 1, keepdims=True)
        products = tf.matmul(points, points, transpose_b=True)
        distances = norms + tf.reduce_sum(tf.square(points), 1) - 2 * products
        same = tf.cast(tf.equal(y[:, None], y), tf.float32)
        attention = tf.nn.softmax(tf.squeeze(points @ head + score_bias, 1))
        return tf.reduce_mean(same * distances) + tf.reduce_sum(attention * y)

    train(loss_of, [kernel, shift, scale, head, score_bias], rate=lambda step: 0.01 * step)


def confident():
    kernel = weights(6, 1, spread=0.05)

    def loss_of(x, y):
        return -tf.reduce_mean(tf.math.log(tf.sigmoid(y * tf.squeeze(x @ kernel, 1)) + 1e-7))

    train(loss_of, [kernel], rate=lambda step: 2.0)


def deep(activation=tf.sigmoid, depth=8, spread=0.3, **options):
    kernels = [weights(6, 6, spread=spread) for _ in range(depth)]
    biases = [weights(6, spread=0.1) for _ in range(depth)]
    head = weights(6, 1)

    def loss_of(x, y):
        for kernel, bias in zip(kernels, biases, strict=True):
            x = activation(x @ kernel + bias)  # layer
        return tf.reduce_mean(tf.square(tf.squeeze(x @ head, 1) - y))

    train(loss_of, [*kernels, *biases, head], **options)


def dead():
    offsets = iter([0.0] * 8 + [0.0, 50.0] * 4)  # Only the second layer dies, in step 4.
    deep(lambda x: tf.nn.relu(x - next(offsets)), depth=2)


def stalled():
    deep(tf.tanh, depth=1, rate=lambda step: 0.0)


def buffered():
    deep(tf.tanh, depth=1)


def labels():
    kernel = weights(6, 1)

    def loss_of(x, y):
        return tf.reduce_mean(tf.math.squared_difference(y, tf.tanh(x @ kernel)))  # compare

    train(loss_of, [kernel])


globals()[variant.removesuffix("_eager")]()
tf.debugging.experimental.disable_dump_debug_info()
