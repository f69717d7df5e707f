"""A project of several files. Variants: healthy, negative_sales."""

import sys

import numpy as np
import tensorflow as tf
from demand.model import Forecaster
from demand.trainer import Trainer

dump_dir, mode, variant = sys.argv[1:]
tf.debugging.experimental.enable_dump_debug_info(dump_dir, mode, circular_buffer_size=-1)
rng = np.random.default_rng(6)
trainer = Trainer(Forecaster(rng, inputs=3, width=4))

for step in range(7):
    features = rng.normal(size=(6, 3)).astype("float32")
    sales = rng.uniform(1, 9, (6, 1)).astype("float32")
    if variant == "negative_sales" and step == 4:
        sales[2] = -3.0
    print(step, float(trainer.step(tf.constant(features), tf.constant(sales))))
tf.debugging.experimental.disable_dump_debug_info()
