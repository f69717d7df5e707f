"""Q-learning with a target network and masked actions. Variants: healthy, dead_end, restored."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(41)
saved = rng.normal(0, 0.5, (3, 4)).astype("float32")
online = tf.Variable(saved)
if variant == "restored":
    saved[1, 2] = np.nan
target = tf.Variable(saved, trainable=False)


@tf.function
def act(states, legal):
    return tf.argmax(tf.where(legal, states @ online, -np.inf), axis=1)


@tf.function
def learn(states, actions, rewards, next_states, next_legal):
    next_values = tf.where(next_legal, next_states @ target, -np.inf)  # mask
    returns = rewards + 0.9 * tf.reduce_max(next_values, axis=1)  # best action
    with tf.GradientTape() as tape:
        values = tf.reduce_sum(states @ online * tf.one_hot(actions, 4), axis=1)
        loss = tf.reduce_mean(tf.square(values - returns))
    online.assign_sub(0.05 * tape.gradient(loss, online))
    return loss


for step in range(8):
    states, next_states = tf.unstack(tf.constant(rng.normal(size=(2, 5, 3)), tf.float32))
    legal = rng.random((2, 5, 4)) < 0.6
    legal[..., 0] = True
    if variant == "dead_end" and step == 5:
        legal[1, 3] = False
    actions = act(states, tf.constant(legal[0]))
    print(step, float(learn(states, actions, tf.ones(5), next_states, tf.constant(legal[1]))))
    if step % 3 == 2:
        target.assign(online)
tf.debugging.experimental.disable_dump_debug_info()
