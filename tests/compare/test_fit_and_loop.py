"""A run that trains both under `fit` and in a function of its own, which counts its steps apart."""

import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import recording

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


def train(is_loop_first, fit_changes_at=None, loop_changes_at=None):
    tf.keras.backend.clear_session()
    tf.keras.utils.set_random_seed(0)
    x = np.linspace(-1, 1, 96, dtype="float32").reshape(48, 2)
    y = np.sin(3 * x[:, :1])
    model = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(1)])
    model.compile(tf.keras.optimizers.SGD(0.01), "mse", jit_compile=False)
    optimizer = tf.keras.optimizers.SGD(0.05)

    @tf.function
    def step(targets):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(x) - targets))
        weights = model.trainable_weights
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss

    def fit():
        rows = x + 3 * (np.arange(48)[:, None] // 8 == fit_changes_at).astype("float32")
        model.fit(rows, y, batch_size=8, shuffle=False, verbose=0)

    def loop():
        for number in range(6):
            step(tf.constant(y * (2 if number == loop_changes_at else 1)))

    for part in (loop, fit) if is_loop_first else (fit, loop):
        part()


@pytest.mark.parametrize("is_loop_first", [False, True])
@pytest.mark.parametrize("watch", [False, True])
def test_each_is_compared_with_its_like(tmp_path, warehouse, watch, is_loop_first):
    programs = {"old": {}, "same": {}, "fit": {"fit_changes_at": 3}, "loop": {"loop_changes_at": 2}}
    for name, program in programs.items():
        with recording(tmp_path / name, watch=watch):
            train(is_loop_first, **program)
        warehouse.ingest(tmp_path / name)

    assert warehouse.diff("old", "same").verdict == "identical"
    in_fit, in_loop = (warehouse.diff("old", name).origin for name in ("fit", "loop"))
    assert (in_fit["step"], in_fit["split"]) == (3, "train")
    assert (in_loop["step"], in_loop["function_name"]) == (2, "step")
