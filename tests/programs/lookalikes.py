"""Healthy programs with tiny gradients or an [n, n] broadcast, and faulty ones that resemble them.

Variants: a function below.
"""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(12)
variables = []


def weights(*shape, spread):
    variables.append(tf.Variable(rng.normal(0, spread, shape), dtype=tf.float32))
    return variables[-1]


def dense(inputs=4, outputs=4, spread=0.4):
    kernel, bias = weights(inputs, outputs, spread=spread), weights(outputs, spread=0.0)
    return lambda x: x @ kernel + bias


def train(loss_of):
    @tf.function
    def train_step(x, y):
        with tf.GradientTape() as tape:
            loss = loss_of(x, y)
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(0.01 * gradient)

    for _ in range(4):
        x = rng.normal(size=(6, 4)).astype("float32")
        train_step(tf.constant(x), tf.constant(1 + x[:, 0]))


def error(predictions, y):
    return tf.reduce_mean(tf.square(tf.squeeze(predictions, 1) - y))


def attention(squash=tf.nn.softmax):
    """Healthy: queries and keys get tiny gradients, and the layer before them a large one."""
    embed, head = dense(spread=0.05), dense(outputs=1)
    query, key, value, out, widen, narrow = (dense(spread=0.2) for _ in range(6))

    def loss_of(x, y):
        x = embed(x)
        x += out(squash(tf.matmul(query(x), key(x), transpose_b=True) / 2) @ value(x))
        return error(head(x + narrow(tf.nn.relu(widen(x)))), y)

    train(loss_of)


def sigmoid_attention():
    attention(lambda scores: tf.sigmoid(scores) / 6)


def deep_gate():
    """Faulty: the gradient fades in the sigmoids before a softmax, but not in the first layer."""
    embed, experts, gate = dense(), dense(), dense()
    tower = [dense(spread=0.2) for _ in range(4)]

    def loss_of(x, y):
        x = hidden = embed(x)
        for layer in tower:
            hidden = tf.sigmoid(layer(hidden))
        mixed = tf.nn.softmax(gate(hidden)) * experts(x)
        return error(tf.reduce_sum(mixed, 1, keepdims=True), y)

    train(loss_of)


def similarities():
    """Healthy: cosines between two sets of points, and a graph's attention over its nodes."""
    left, right, source, target = dense(), dense(), dense(outputs=1), dense(outputs=1)

    def loss_of(x, y):
        a, b = left(x), right(x)
        lengths = tf.norm(a, axis=1, keepdims=True) * tf.norm(b, axis=1)
        cosines = tf.matmul(a, b, transpose_b=True) / (lengths + 1e-6)
        shares = tf.nn.softmax(tf.nn.leaky_relu(source(a) + tf.squeeze(target(a), 1)))
        return tf.reduce_mean(tf.square(shares @ b)) - tf.reduce_mean(cosines)

    train(loss_of)


def actor_critic():
    """Faulty: two heads of one trunk meet as [n, 1] and [n], twice, and the results are added."""
    trunk, actor, critic = dense(), dense(), dense(outputs=1)

    def loss_of(x, y):
        hidden = tf.tanh(trunk(x))
        chosen, values = tf.nn.log_softmax(actor(hidden))[:, 0], critic(hidden)
        gain = chosen * values  # weigh
        return tf.reduce_mean(tf.maximum(gain, tf.zeros_like(gain)) + tf.square(values - 2 * y))

    train(loss_of)


globals()[variant]()
tf.debugging.experimental.disable_dump_debug_info()
