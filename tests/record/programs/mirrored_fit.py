"""Keras under MirroredStrategy. Given a folder, it uses TensorFlow's recorder."""

import sys
import threading

import numpy as np
import tensorflow as tf

[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
for folder in sys.argv[1:]:
    tf.debugging.experimental.enable_dump_debug_info(folder, "FULL_HEALTH", -1)
layers, x = tf.keras.layers, np.ones((8, 3), "float32")
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])


def compiled(activation, **options):
    with strategy.scope():
        model = tf.keras.Sequential([tf.keras.Input((3,)), layers.Dense(3, activation)])  # made
        model.compile("adam", "mse", **options)
    return model


model = compiled("tanh")
model.fit(x, x, batch_size=4, verbose=0)  # fit
model.predict(x, verbose=0)  # predict
eager = compiled("softplus", run_eagerly=True)
eager.fit(x, x, batch_size=4, verbose=0)  # eager fit
direct = compiled("elu")


@tf.function
def forward(batch):
    return strategy.run(direct, (batch,))  # run


forward(x)  # call
thread = threading.Thread(target=tf.math.erf, args=(x,))
thread.start()  # start
thread.join()
if sys.argv[1:]:
    tf.debugging.experimental.disable_dump_debug_info()
