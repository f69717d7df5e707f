"""Poisson regression in a Session. Variants: healthy, unscaled."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
v1 = tf.compat.v1
rng = np.random.default_rng(12)

with tf.Graph().as_default():
    features = v1.placeholder(tf.float32, (None, 3), name="features")
    visits = v1.placeholder(tf.float32, (None, 1), name="visits")
    kernel = v1.get_variable("kernel", initializer=np.full((3, 1), 0.3, "float32"))
    log_rate = tf.matmul(features, kernel)
    rate = tf.exp(log_rate)  # rate
    loss = tf.reduce_mean(rate - visits * log_rate)
    train = v1.train.MomentumOptimizer(0.01, 0.9).minimize(loss)

    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        for step in range(7):
            batch = rng.uniform(0, 1, (5, 3))
            if variant == "unscaled" and step == 4:
                batch[0, 2] = 1987.0
            feed = {features: batch, visits: rng.poisson(2, (5, 1))}
            print(step, session.run([loss, train], feed)[0])
tf.debugging.experimental.disable_dump_debug_info()
