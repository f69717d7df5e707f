"""A GAN, with a function for each player. Variants: healthy, outlier."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(3)


def weight(*shape):
    return tf.Variable(rng.normal(0, 0.5, shape), dtype=tf.float32)


generator, critic = [weight(2, 4), weight(4, 2)], [weight(2, 1)]


def generate(noise):
    return tf.nn.leaky_relu(noise @ generator[0]) @ generator[1]


def believe(samples):
    return tf.sigmoid(samples @ critic[0])


def descend(tape, loss, weights):
    for variable, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        variable.assign_sub(0.05 * gradient)


@tf.function
def critic_step(real, noise):
    with tf.GradientTape() as tape:
        on_real = tf.math.log(believe(real))
        on_fake = tf.math.log(1.0 - believe(generate(noise)))
        loss = -tf.reduce_mean(on_real + on_fake)
    descend(tape, loss, critic)
    return loss


@tf.function
def generator_step(noise):
    with tf.GradientTape() as tape:
        fooled = tf.math.log(believe(generate(noise)))  # fool
        loss = -tf.reduce_mean(fooled)
    descend(tape, loss, generator)
    return loss


for step in range(6):
    real, noise, more_noise = rng.normal(size=(3, 8, 2)).astype("float32")
    if variant == "outlier" and step == 3:
        more_noise *= 1e5
    critic_loss = critic_step(tf.constant(real + 1), tf.constant(noise))
    generator_loss = generator_step(tf.constant(more_noise))
    print(step, float(critic_loss), float(generator_loss))
tf.debugging.experimental.disable_dump_debug_info()
