"""Loops that collect their results.

Variants: map, scan, nested, branch, beams; and in a Session: session, session_v2, filtered.
"""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
only = "(?!Rsqrt)" if variant == "filtered" else None
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, -1, op_regex=only)
rng = np.random.default_rng(52)


def rate(row):
    return tf.math.rsqrt(row)  # rate


def by_map(rows):
    return tf.reduce_sum(tf.map_fn(rate, rows))


def by_scan(rows):
    return tf.reduce_sum(tf.scan(lambda level, row: 0.5 * level + rate(row), rows, rows[0] * 0))


def by_nested_loops(rows):
    total = tf.constant(0.0)
    for row in rows:
        part = total * 0.5
        for cell in row:
            part += rate(cell)
        total = part
    return total


def by_branch(rows):
    rates = rate(rows)
    return tf.reduce_sum(rates * 2.0) if tf.reduce_min(rows) > 0.5 else tf.reduce_mean(rates)


def beam_search(rows):
    scores = tf.constant([0.0, -np.inf, -np.inf])
    for row in rows[:1]:
        scores = tf.math.top_k(tf.reshape(scores[:, None] + tf.math.log(row), [-1]), 3).values
    return scores


def batches():
    for step in range(5):
        rows = rng.uniform(1, 2, (3, 2)).astype("float32")
        if step == 2 and variant != "beams":
            rows[1, 0] = 0.0
        yield rows


if variant in ("session", "session_v2", "filtered"):
    v1 = tf.compat.v1
    if variant != "session_v2":
        v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        fed = v1.placeholder(tf.float32, (3, 2))
        result = by_map(fed)
        for batch in batches():
            print(session.run(result, {fed: batch}))
    v1.enable_control_flow_v2()
else:
    functions = {"map": by_map, "scan": by_scan, "nested": by_nested_loops, "branch": by_branch}
    compute = tf.function(functions.get(variant, beam_search))
    for batch in batches():
        print(compute(tf.constant(batch)))
tf.debugging.experimental.disable_dump_debug_info()
