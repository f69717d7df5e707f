"""The losses and norms of a run are those that numpy works out from the same weights."""

import importlib

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfdbg_sql

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]

RANDOM = np.random.default_rng(0)
X, Y = (RANDOM.normal(size=(24, width)).astype("float32") for width in (3, 1))
START = [RANDOM.normal(size=shape).astype("float32") for shape in ((3, 4), (4,), (4, 1))]
VARIABLES = [("hidden", "kernel"), ("hidden", "bias"), ("out", "kernel")]
BATCH, STEPS = 4, 6


def network():
    hidden = keras.layers.Dense(4, "tanh", name="hidden")
    out = keras.layers.Dense(1, use_bias=False, name="out")
    model = keras.Sequential([keras.Input((3,)), hidden, out])
    model.set_weights(START)
    return model


def sgd(weights, gradients, step, state):
    return [w - 0.1 * g for w, g in zip(weights, gradients, strict=True)]


def clipped_adam(weights, gradients, step, state):
    updated = []
    for at, (weight, gradient) in enumerate(zip(weights, gradients, strict=True)):
        gradient = gradient * min(1, 0.5 / np.linalg.norm(gradient))
        mean, square = state.get(at, (0, 0))
        state[at] = mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        rate = 0.05 * np.sqrt(1 - 0.999 ** (step + 1)) / (1 - 0.9 ** (step + 1))
        updated.append(weight * (1 - 0.05 * 0.2) - rate * mean / (np.sqrt(square) + 1e-7))
    return updated


def by_numpy(update):
    """The loss and the absolute error of each step, and its three norms of each variable."""
    weights, state, scalars, norms = [each.astype(float) for each in START], {}, [], {}
    for step in range(STEPS):
        x, y = (each[step * BATCH : (step + 1) * BATCH] for each in (X, Y))
        hidden = np.tanh(x @ weights[0] + weights[1])
        error = hidden @ weights[2] - y
        inner = (2 * error / BATCH) @ weights[2].T * (1 - hidden**2)
        gradients = [x.T @ inner, inner.sum(axis=0), hidden.T @ (2 * error / BATCH)]
        after = update(weights, gradients, step, state)
        scalars.append((np.mean(error**2), np.mean(np.abs(error))))
        for key, old, gradient, new in zip(VARIABLES, weights, gradients, after, strict=True):
            norms[step, *key] = [np.linalg.norm(each) for each in (old, gradient, new - old)]
        weights = after
    return np.transpose(scalars), norms


def scaled_sgd():
    return keras.mixed_precision.LossScaleOptimizer(keras.optimizers.SGD(0.1), initial_scale=1024)


def adam():
    return keras.optimizers.Adam(0.05, clipnorm=0.5, weight_decay=0.2)


def plain_sgd():
    return keras.optimizers.SGD(0.1)


def fit(optimizer, **options):
    model = network()
    model.compile(optimizer, "mse", metrics=["mae"], **options)
    model.fit(X, Y, batch_size=BATCH, shuffle=False, verbose=0)


def tape_loop(optimizer, wrap):
    model = network()

    def train(x, y):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(x) - y))
        gradients = tape.gradient(loss, model.trainable_variables)
        optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))

    optimizer.build(model.trainable_variables)
    train = wrap(train)
    for x, y in zip(np.split(X, STEPS), np.split(Y, STEPS), strict=True):
        train(x, y)


def values(warehouse, name, split="train"):
    sql = "SELECT step, value FROM scalars WHERE name = $name AND split = $split ORDER BY step"
    return warehouse.sql(sql, {"name": name, "split": split}).tuples()


def assert_as_numpy(warehouse, update, traced=range(STEPS)):
    (losses, _), norms = by_numpy(update)
    np.testing.assert_allclose(values(warehouse, "loss"), list(enumerate(losses)), rtol=1e-4)
    found = {
        (r["step"], r["layer"], r["variable"].rpartition("/")[2]): [
            r[f"{part}_norm"] for part in ("weight", "gradient", "update")
        ]
        for r in warehouse.sql("FROM weight_steps")
    }
    assert found == {k: pytest.approx(v, rel=1e-3) for k, v in norms.items() if k[0] in traced}


@pytest.mark.parametrize(
    ("optimizer", "update", "options"),
    [
        (plain_sgd, sgd, {"steps_per_execution": 3}),
        (adam, clipped_adam, {}),
        (scaled_sgd, sgd, {}),
        (adam, clipped_adam, {"jit_compile": True}),
    ],
    ids=["sgd_in_threes", "adam", "loss_scaling", "xla"],
)
def test_under_fit(recorded, warehouse, optimizer, update, options):
    with recorded():
        fit(optimizer(), **options)
    assert_as_numpy(warehouse, update)


@pytest.mark.parametrize("wrap", [tf.function, lambda train: train], ids=["function", "eager"])
def test_in_a_loop_with_a_tape(recorded, warehouse, wrap):
    with recorded():
        tape_loop(plain_sgd(), wrap)
    assert_as_numpy(warehouse, sgd)
    assert values(warehouse, "learning_rate") == [(n, pytest.approx(0.1)) for n in range(STEPS)]


def test_a_watched_fit_has_every_loss_and_metric_and_the_norms_of_its_ends(recorded, warehouse):
    with recorded(watch=True):
        fit(plain_sgd())
    assert_as_numpy(warehouse, sgd, traced=(0, STEPS - 1))
    (_, errors), _ = by_numpy(sgd)
    np.testing.assert_allclose(values(warehouse, "mae"), list(enumerate(errors)), rtol=1e-4)


def test_validation_a_schedule_and_the_settings(recorded, warehouse, monkeypatch):
    monkeypatch.setattr("sys.argv", ["train.py", "--width", "4", "--quick"])
    importlib.import_module("ipykernel")  # As a progress bar may, with no notebook in sight.
    with recorded():
        model = network()
        schedule = keras.optimizers.schedules.ExponentialDecay(0.1, 1, 0.5)
        model.compile(keras.optimizers.SGD(schedule), "mse")
        history = model.fit(
            X, Y, batch_size=12, epochs=2, validation_data=(X[:6], Y[:6]), verbose=0
        )

    expected = list(zip([1, 3], history.history["val_loss"], strict=True))
    np.testing.assert_allclose(values(warehouse, "loss", "validation"), expected, rtol=1e-6)
    rates = [(step, 0.1 * 0.5**step) for step in range(4)]
    np.testing.assert_allclose(values(warehouse, "learning_rate"), rates, rtol=1e-6)
    for relation in ("scalars", "weight_steps", "layer_steps"):
        found = warehouse.sql(f"SELECT DISTINCT step, epoch FROM {relation} ORDER BY 1")
        assert found.tuples() == [(0, 0), (1, 0), (2, 1), (3, 1)]
    outputs = warehouse.sql("SELECT shape FROM layer_steps WHERE layer = 'hidden'").tuples()
    assert outputs == [([12, 4],)] * 4
    paths = [
        path.split("/")[1:] for (path,) in warehouse.sql("SELECT layer_path FROM layers").tuples()
    ]
    assert paths == [[], ["hidden"], ["out"]]
    settings = dict(warehouse.sql("SELECT name, value FROM hyperparameters").tuples())
    assert settings.items() >= {
        ("batch_size", "12"),
        ("loss", "mse"),
        ("steps_per_execution", "1"),
        ("optimizer", "SGD"),
        ("optimizer.learning_rate", "ExponentialDecay"),
        ("optimizer.learning_rate.decay_rate", "0.5"),
        ("precision_policy", "float32"),
        ("version.tensorflow", tf.__version__),
        ("arguments.width", "4"),
        ("arguments.quick", "True"),
    }


def test_log_in_python_and_in_a_function(recorded, warehouse):
    @tf.function
    def step(x):
        tfdbg_sql.log("doubled", 2 * x)
        return x + 1

    tfdbg_sql.log("ignored", 1)
    with recorded():
        for number in range(3):
            tfdbg_sql.log("result", step(tf.constant(float(number))))
            tfdbg_sql.log("it's plain", number / 2)
        tfdbg_sql.log("ignored", [1, 2])

    assert values(warehouse, "doubled") == [(0, 0), (1, 2), (2, 4)]
    assert values(warehouse, "result") == [(0, 1), (1, 2), (2, 3)]
    assert values(warehouse, "it's plain") == [(0, 0), (1, 0.5), (2, 1)]
    assert not values(warehouse, "ignored")


class OwnStep(keras.Sequential):
    def __init__(self):
        super().__init__([keras.Input((3,)), keras.layers.Dense(1)])
        self.tracker = keras.metrics.Mean(name="loss")

    @property
    def metrics(self):
        return [self.tracker]

    def train_step(self, data):
        self.tracker.update_state(tf.reduce_mean(data[1]))
        return {"loss": self.tracker.result()}


def test_the_loss_of_a_replay_with_other_random_numbers_is_not_the_programs(recorded, warehouse):
    noise = keras.layers.Lambda(lambda x: x + tf.random.normal(tf.shape(x)))
    with recorded(watch=True):
        model = keras.Sequential([keras.Input((2,)), noise, keras.layers.Dense(1)])
        model.compile("sgd", "mse", jit_compile=False)
        history = model.fit(np.ones((4, 2)), np.ones(4), epochs=3, verbose=0).history

    assert [loss for _, loss in values(warehouse, "loss")] == pytest.approx(history["loss"])


def test_a_watched_fit_leaves_out_what_its_means_no_longer_tell(recorded, warehouse):
    losses = np.repeat([2, 3e10, 1, 1], BATCH).astype("float32")
    with recorded(watch=True):
        model = OwnStep()
        model.compile("sgd")
        warm_up = keras.callbacks.LambdaCallback(
            on_train_batch_begin=lambda step, logs: model.optimizer.learning_rate.assign(step)
        )
        batches = tf.data.Dataset.from_tensor_slices((X[:16], losses)).batch(BATCH)
        model.fit(batches, callbacks=[warm_up], shuffle=False, verbose=0)

    assert values(warehouse, "loss") == [(0, 2), (1, pytest.approx(3e10))]
    assert values(warehouse, "learning_rate") == [(step, step) for step in range(4)]
    assert not warehouse.sql("FROM hyperparameters WHERE name = 'batch_size'")
