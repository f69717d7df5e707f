"""A chain model whose forbidden moves have log 0. Variants: healthy, forbidden."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(13)
ALLOWED = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]], "float32")
prior = tf.Variable(ALLOWED / 2, trainable=False)
emission = tf.Variable(rng.normal(0, 0.5, (4, 3)), dtype=tf.float32)


@tf.function
def train_step(words, tags):
    log_prior = tf.math.log(prior)  # log of prior
    with tf.GradientTape() as tape:
        scores = words @ emission
        alpha = scores[0]
        for t in range(1, 3):
            alpha = tf.reduce_logsumexp(alpha[:, None] + log_prior, axis=0) + scores[t]
        moves = tf.gather_nd(log_prior, tf.stack([tags[:-1], tags[1:]], axis=1))
        gold = tf.reduce_sum(moves) + tf.reduce_sum(scores * tf.one_hot(tags, 3))
        loss = tf.reduce_logsumexp(alpha) - gold
    emission.assign_sub(0.1 * tape.gradient(loss, emission))
    return loss


for step in range(7):
    tags = [0, 2, 2] if variant == "forbidden" and step == 5 else [0, 1, 2]
    words = rng.normal(size=(3, 4)).astype("float32")
    print(step, float(train_step(tf.constant(words), tf.constant(tags))))
tf.debugging.experimental.disable_dump_debug_info()
