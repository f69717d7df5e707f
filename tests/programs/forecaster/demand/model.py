import tensorflow as tf


class Forecaster(tf.Module):
    def __init__(self, rng, inputs, width):
        super().__init__()
        self.encoder = tf.Variable(rng.normal(0, 0.5, (inputs, width)), dtype=tf.float32)
        self.decoder = tf.Variable(rng.normal(0, 0.5, (width, 2)), dtype=tf.float32)

    def __call__(self, features):
        mean, raw_scale = tf.split(tf.tanh(features @ self.encoder) @ self.decoder, 2, axis=1)
        return mean, tf.nn.softplus(raw_scale) + 0.1
