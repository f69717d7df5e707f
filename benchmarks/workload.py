"""Record a benchmark dump with TensorFlow's own recorder: a residual MLP of 12 blocks, and SGD."""

import argparse
from typing import NamedTuple

BLOCKS = 12


class Workload(NamedTuple):
    mode: str
    compiled: bool
    steps: int
    width: int
    batch: int


WORKLOADS = {
    "health": Workload("FULL_HEALTH", True, 2500, 16, 8),
    "eager": Workload("FULL_HEALTH", False, 150, 16, 8),
    "tensors": Workload("FULL_TENSOR", True, 40, 192, 64),
}


def record(folder: str, workload: Workload, nan_at: int | None, rate: float) -> None:
    import tensorflow as tf

    tf.random.set_seed(0)
    debugging = tf.debugging.experimental
    debugging.enable_dump_debug_info(folder, workload.mode, circular_buffer_size=-1)
    width = workload.width
    kernels = [tf.Variable(tf.random.normal([width, width], stddev=0.05)) for _ in range(BLOCKS)]
    biases = [tf.Variable(tf.zeros([width])) for _ in range(BLOCKS)]
    variables = kernels + biases

    def train(x: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            for block in range(BLOCKS):
                with tf.name_scope(f"block_{block}"):
                    x += tf.nn.relu(x @ kernels[block] + biases[block])
                    x /= tf.sqrt(tf.reduce_mean(x * x, -1, keepdims=True)) + 1e-6
            loss = tf.reduce_mean(tf.square(x - target))
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            variable.assign_sub(rate * gradient)
        return loss

    step_function = tf.function(train) if workload.compiled else train
    for step in range(workload.steps):
        inputs = tf.random.normal([workload.batch, width])
        step_function(inputs, tf.math.log(inputs) if step == nan_at else tf.sin(inputs))
    debugging.disable_dump_debug_info()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--nan-at", type=int, help="the step at which to plant a NaN")
    parser.add_argument("--rate", type=float, default=0.01, help="the learning rate")
    options = parser.parse_args()
    chosen = WORKLOADS[options.workload]
    chosen = chosen._replace(steps=options.steps or chosen.steps)
    record(options.folder, chosen, options.nan_at, options.rate)
