"""two_towers.py, renamed and rearranged. Variants: same, eager, [eager_]mean_penalty."""

import sys

import numpy as np
import tensorflow as tf

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)


class Tower:
    def __init__(self, generator):
        self.weights = tf.Variable(generator.normal(0, 0.5, (3, 4)).astype("float32"))

    def encode(self, inputs):
        with tf.name_scope("tower"):
            return tf.tanh(tf.matmul(inputs, self.weights))


def sparsity(code):
    reduce = tf.reduce_mean if variant.endswith("mean_penalty") else tf.reduce_sum
    size = reduce(tf.abs(code))  # penalty
    return 0.01 * size


def objective(customers, products, stars):
    product_vectors = product_tower.encode(products)
    regularizer = sparsity(product_vectors)
    customer_vectors = customer_tower.encode(customers)
    affinity = tf.reduce_sum(customer_vectors * product_vectors, axis=1)
    return tf.reduce_mean(tf.square(affinity - stars)) + regularizer


def update(customers, products, stars, learning_rate):
    with tf.GradientTape() as tape:
        cost = objective(customers, products, stars)
    weights = [product_tower.weights, customer_tower.weights]
    for weight, slope in zip(weights, tape.gradient(cost, weights), strict=True):
        weight.assign_sub(learning_rate * slope)
    return cost


if not variant.startswith("eager"):
    update = tf.function(update)

generator = np.random.default_rng(20)
customer_tower, product_tower = Tower(generator), Tower(generator)
for turn in range(6):
    parts = (*generator.normal(size=(2, 5, 3)), generator.normal(size=5), 0.1)
    print(turn, float(update(*(tf.constant(part, "float32") for part in parts))))
tf.debugging.experimental.disable_dump_debug_info()
