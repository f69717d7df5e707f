"""Decoding that bans tokens with minus infinity. Variants: healthy, all_banned."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(15)
table = tf.Variable(rng.normal(size=(6, 6)), dtype=tf.float32)


@tf.function
def decode(token, banned):
    log_likelihood = tf.constant(0.0)
    for _ in tf.range(3):
        logits = tf.gather(table, token)
        cutoff = tf.math.top_k(logits, 3).values[-1]
        logits = tf.where((logits < cutoff) | banned, -np.inf, logits)
        log_probabilities = tf.nn.log_softmax(logits)  # normalize
        token = tf.argmax(log_probabilities, output_type=tf.int32)
        log_likelihood += tf.gather(log_probabilities, token)
    return token, log_likelihood


for request in range(6):
    banned = np.arange(6) == request
    if variant == "all_banned" and request == 4:
        banned[:] = True
    print(request, float(decode(tf.constant(request), tf.constant(banned))[1]))
tf.debugging.experimental.disable_dump_debug_info()
