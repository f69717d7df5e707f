"""Sentences of many lengths. Variants: shapes, rewrapped, signature."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(30)
table = tf.Variable(rng.normal(size=(9, 2)), dtype=tf.float32)


def embed(tokens):
    return tf.reduce_mean(tf.gather(table, tokens), axis=0)


signature = [tf.TensorSpec([None], tf.int64)] if variant == "signature" else None
compiled = tf.function(embed, input_signature=signature)

for length in range(2, 10):
    if variant == "rewrapped":
        compiled, length = tf.function(lambda tokens: embed(tokens)), 4
    sentence = tf.constant(rng.integers(0, 9, length))
    print(compiled(sentence).numpy())  # call
tf.debugging.experimental.disable_dump_debug_info()
