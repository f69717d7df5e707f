"""One model for Keras 2 and 3. To write keras2.tar.xz again, run this beside TensorFlow 2.15."""

import tempfile
from pathlib import Path

import numpy as np
from tensorflow import keras

from tfdbg_sql.api.baselines import Trial

ARCHIVE = Path(__file__).with_name("keras2.tar.xz")
layers = keras.layers


def train(is_backwards=False):
    given = keras.Input((6, 3))
    x = layers.LayerNormalization()(layers.Conv1D(8, 3, activation="relu")(given))
    x = layers.MultiHeadAttention(2, 4)(x, x)
    x = layers.GRU(6, go_backwards=is_backwards, name="memory")(x)
    model, rng = keras.Model(given, layers.Dense(1)(x)), np.random.default_rng(0)
    model.set_weights([rng.normal(0, 0.4, weight.shape) for weight in model.get_weights()])
    model.compile(keras.optimizers.Adam(0.01), "mse")
    data = rng.normal(size=(24, 6, 3)).astype("float32")
    model.fit(data, data[:, 0, :1], batch_size=8, shuffle=False, verbose=0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder), Path(__file__).parents[2])
        with trial.recording():
            train()
        trial.keep_as(ARCHIVE)
