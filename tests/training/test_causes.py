"""Each rule for a cause on a run that has it, with figures that numpy gives too.

`benchmarks/learning` plants the same faults in many more models.
"""

import gc
import random
import re
import weakref
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from tests import commands
from tests.versions import IS_KERAS_2

pytestmark = pytest.mark.slow

# The class is whether two columns have the same sign, which no linear map can tell.
X = np.random.default_rng(0).normal(size=(384, 4)).astype("float32")
Y = (X[:, :1] * X[:, 1:2] > 0).astype("float32")
BATCH, EPOCHS = 32, 4
STEPS = len(X) // BATCH * EPOCHS


@pytest.fixture(autouse=True)
def _seeded():
    keras.utils.set_random_seed(0)


def hidden(activation="relu", **options):
    return layers.Dense(24, activation, name="hidden", **options)  # hidden


def network(*parts, output="sigmoid"):
    last = layers.Dense(1, output, name="last")  # last
    return keras.Sequential([keras.Input((4,)), *(parts or [hidden()]), last])


def fit(model, x=X, y=Y, rate=0.03, loss="binary_crossentropy", **options):
    model.compile(keras.optimizers.Adam(rate), loss, metrics=["accuracy"])  # compile
    return model.fit(x, y, BATCH, EPOCHS, verbose=0, **options)


def stepper(model, training=True, weigh=lambda loss: loss):
    optimizer = keras.optimizers.Adam(0.03)

    @tf.function
    def step(x, y):
        with tf.GradientTape() as tape:
            p = tf.clip_by_value(model(x, training=training), 1e-6, 1 - 1e-6)  # call
            loss = weigh(-tf.reduce_mean(y * tf.math.log(p) + (1 - y) * tf.math.log(1 - p)))
        weights = model.trainable_weights
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights, strict=True))
        return loss

    return step


def batches():
    return list(zip(np.split(X, 12), np.split(Y, 12), strict=True)) * EPOCHS


@pytest.fixture
def cause(warehouse):
    """The first finding, which must be of this rule, and the only headline that fails the run."""

    def first(query):
        rule, findings = query.removeprefix("check_"), warehouse.check("run")
        headlines = [f for f in findings if f["severity"] != "info" and not f["caused_by"]]
        assert [f["rule"] for f in headlines] == [rule], findings
        assert findings[0] is headlines[0]
        # What `check` read was stored by the ingest. The rule itself must say the same.
        said = warehouse.query(query, run="run").dicts()[0]
        assert said["message"] == findings[0]["message"]
        return findings[0]

    return first


@pytest.mark.filterwarnings("ignore:.*softmax")
def test_output_mismatch(recorded, cause, line_of):
    with recorded():
        fit(network(output="softmax"))
    found = cause("check_output_mismatch")
    assert (found["layer"], found["line"]) == ("last", line_of("last"))
    assert f"softmax over 1 unit, so its output was 1.0 in all {STEPS}" in found["message"]


def test_label_mismatch(recorded, cause):
    with recorded():
        fit(network(), y=2 * Y - 1)
    assert cause("check_label_mismatch")["message"].startswith("The labels run from -1 to 1")


def test_input_scale_names_the_wild_column(recorded, cause):
    wild = X + np.float32([0, 0, 30_000, 0])
    with recorded():
        fit(network(), wild)
    found = cause("check_input_scale")
    assert found["layer"] == "hidden"
    assert found["message"].startswith("Column 2 of the input of `hidden` has a size of 3e+04")


def test_input_scale_sees_raw_validation_data(recorded, cause):
    raw = 50 * X + 100
    with recorded():
        fit(network(), validation_data=(raw, Y))
    assert (
        f"mean {raw.mean():.3g} and standard deviation {raw.std():.3g}"
        in cause("check_input_scale")["message"]
    )


def test_learning_rate_comes_before_its_symptoms(recorded, cause, warehouse, line_of, tmp_path):
    with recorded():
        fit(network(hidden(), layers.Dense(3, "relu", name="second")), rate=3.0)
    found = cause("check_learning_rate")
    assert (found["line"], found["step"]) == (line_of("compile"), 0)
    caused_by = {f["rule"]: f["caused_by"] for f in warehouse.check("run")}
    assert caused_by["dead_units"] == "learning_rate"
    screen = " ".join(commands.run(warehouse, "check", "run").stdout.split())
    assert screen.count("warning:") == 1
    assert "What likely follows from it: dead_units (second)" in screen

    # With the cause out of the way, the symptom is a headline.
    (tmp_path / "check.toml").write_text("[rules.learning_rate]\nmax_update = 1000")
    first = warehouse.check("run", config=tmp_path / "check.toml")[0]
    assert (first["rule"], first["caused_by"]) == ("dead_units", None)


def test_initialization(recorded, cause, line_of):
    alike = keras.initializers.Constant(0.25)
    with recorded():
        model = network(hidden(kernel_initializer=alike))
        model.layers[-1].kernel.assign(np.full((24, 1), 0.25))
        fit(model)
    assert np.ptp(model.layers[0].kernel.numpy(), axis=1).max() < 1e-6
    found = cause("check_initialization")
    assert (found["layer"], found["line"]) == ("hidden", line_of("hidden"))
    assert "starts at 0.25, so its 24 units get the same gradient" in found["message"]


@pytest.mark.filterwarnings("ignore:Gradients do not exist")
def test_cut_gradient(recorded, cause, line_of):
    with recorded():
        x = keras.Input((4,))
        rounded = (tf if IS_KERAS_2 else keras.ops).round(hidden()(x))  # round
        fit(keras.Model(x, layers.Dense(1, "sigmoid")(rounded)))
    found = cause("check_cut_gradient")
    assert (found["layer"], found["op_type"], found["line"]) == (
        "hidden",
        "Round",
        line_of("round"),
    )


def test_a_variable_of_ones_own_is_placed_where_it_is_made(recorded, cause, line_of):
    with recorded():
        first = tf.Variable(tf.ones((4, 8)))  # made
        second = tf.Variable(tf.ones((8, 1)))
        for x, y in batches()[:6]:
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean((tf.tanh(x @ first) @ second - y) ** 2)
            for weight, slope in zip(
                (first, second), tape.gradient(loss, (first, second)), strict=True
            ):
                weight.assign_sub(0.01 * slope)
    assert cause("check_initialization")["line"] == line_of("made")


def test_linear_stack(recorded, cause):
    with recorded():
        fit(network(hidden(None), layers.Dense(8)))
    assert (
        "3 layers from `hidden` to `last`, so the whole model"
        in cause("check_linear_stack")["message"]
    )


def test_training_flag(recorded, cause, line_of):
    with recorded():
        model = network(hidden(), layers.BatchNormalization(name="norm"))
        step = stepper(model, training=None)
        for batch in batches():
            step(*batch)
    assert not model.layers[1].moving_mean.numpy().any()
    found = cause("check_training_flag")
    assert (found["layer"], found["line"]) == ("norm", line_of("call"))


def test_dropout_in_evaluation_is_placed_at_its_flag(recorded, cause, line_of):
    with recorded():
        model = network(hidden(), layers.Dropout(0.3))
        step = stepper(model)
        for batch in batches()[:4]:
            step(*batch)
        keras.losses.binary_crossentropy(Y, model(X, training=True))  # flag
    assert cause("check_training_flag")["line"] == line_of("flag")


def test_frozen_value(recorded, cause, line_of):
    settings = {"weight": 0.0}

    def weigh(loss):
        return settings["weight"] * loss  # frozen

    with recorded():
        step = stepper(network(), weigh=weigh)
        for number, batch in enumerate(batches()):
            settings["weight"] = 0.5 * (number >= 10)
            step(*batch)
    found = cause("check_frozen_value")
    assert (found["line"], found["step"]) == (line_of("frozen"), 10)
    assert "`settings['weight']` was 0 when the function was traced, and is 0.5" in found["message"]


def test_data_order_sees_one_batch_again_and_again(recorded, cause):
    with recorded():
        step, dataset = stepper(network()), tf.data.Dataset.from_tensor_slices((X, Y)).batch(BATCH)
        for _ in range(24):
            step(*next(iter(dataset)))
    assert (
        "All 24 traced steps train on the same 32 rows, and `X` has 384"
        in cause("check_data_order")["message"]
    )


def test_data_order_sees_sorted_classes(recorded, cause):
    order = np.argsort(Y[:, 0], kind="stable")
    with recorded():
        fit(network(), X[order], Y[order], shuffle=False)
    pure = EPOCHS * sum(np.ptp(labels) == 0 for labels in np.split(Y[order], 12))
    assert cause("check_data_order")["message"].startswith(f"{pure} of the {STEPS} traced batches")


def test_regularization_in_a_watched_run(recorded, cause, line_of):
    with recorded(watch=True):
        model = network(hidden(kernel_regularizer=keras.regularizers.L1(1.0)))
        penalty = np.abs(model.layers[0].kernel.numpy()).sum()
        fit(model)
    found = cause("check_regularization")
    assert (found["layer"], found["line"]) == ("hidden", line_of("hidden"))
    assert f"penalties in the loss start at {penalty:.3g}" in found["message"]


def test_flat_loss_spares_a_short_run_that_crashed(recorded, warehouse):
    step = stepper(network(), weigh=lambda loss: 0 * loss + 1)
    with recorded(raises=KeyError, watch=True):
        for _ in range(22):
            step(X[:BATCH], Y[:BATCH])
        raise KeyError
    assert not warehouse.query("check_flat_loss", run="run")
    assert warehouse.query("check_flat_loss", run="run", min_steps=20)


def test_flat_loss_says_what_was_ruled_out(recorded, warehouse, tmp_path):
    with recorded():
        fit(network(), y=np.random.default_rng(0).permutation(Y), rate=0.003)
    [flat] = findings = warehouse.check("run")
    assert (flat["rule"], findings.passed) == ("flat_loss", True)
    assert flat["message"].startswith(
        warehouse.query("check_flat_loss", run="run").dicts()[0]["message"]
    )
    assert "No rule knows why. These found nothing: frozen_value, label_mismatch" in flat["message"]

    (tmp_path / "check_noise.sql").write_text("SELECT $run AS message, ['flat_loss'] AS explains")
    told = type(warehouse)(warehouse.path, queries=tmp_path).check("run")
    assert [(f["rule"], f["caused_by"]) for f in told] == [("noise", None), ("flat_loss", "noise")]


def test_what_only_looks_like_a_fault_passes(recorded, warehouse):
    warm_up = keras.optimizers.schedules.CosineDecay(0.0, 38, warmup_target=0.05, warmup_steps=10)
    with recorded():
        x = keras.Input((4,))
        y = layers.BatchNormalization(momentum=0.5)(x)
        y = layers.Dense(16, "tanh", trainable=False)(y)
        y = layers.Dropout(0.1)(hidden()(y), training=True)
        y = layers.Dense(8, "relu")(layers.Dense(3)(y))
        model = keras.Model(x, layers.Dense(2, "softmax", kernel_initializer="zeros")(y))
        fit(model, 80 * X + 500, X[:, 0] > -0.5, warm_up, "sparse_categorical_crossentropy")
        for _ in range(3):
            model.predict(80 * X[:32] + 500, verbose=0)
    findings = warehouse.check("run")
    assert findings.passed, findings
    assert "cut_gradient" not in {finding["rule"] for finding in findings}


def test_class_weights_change_what_a_constant_guess_would_have(recorded, warehouse):
    rare = (X[:, :1] > 1.7).astype("float32")
    with recorded():
        fit(network(), y=rare, rate=0.01, class_weight={0: 1, 1: 20})
    assert warehouse.check("run") == []


@pytest.mark.skipif(IS_KERAS_2, reason="it draws other weights from the seed")
def test_the_manual_shows_a_real_finding(recorded, warehouse):
    page = (Path(__file__).parents[2] / "docs" / "not-learning.md").read_text()
    [shown] = re.findall(r"^```text\n.*?\n    .*?\n(.*?)```", page, re.DOTALL | re.MULTILINE)
    with recorded():
        fit(network(), X / 255 / 255)
    screen = commands.run(warehouse, "check", "run").stdout
    assert " ".join(shown.split()) in " ".join(screen.split())


def squared_error(prediction, target):
    return tf.reduce_mean(tf.square(prediction - target))


def descend(model, loss, steps):
    optimizer = keras.optimizers.Adam(0.03)

    def step(x, y):
        with tf.GradientTape() as tape:
            total = loss(x, y)
        weights = model.trainable_weights
        optimizer.apply_gradients(zip(tape.gradient(total, weights), weights, strict=True))

    step = tf.function(step) if steps > 4 else step
    for batch in batches()[:steps]:
        step(*batch)


def test_a_boundary_a_mask_and_a_seed_are_no_faults(recorded, warehouse):
    def loss(x, _):
        noise = tf.random.uniform(tf.shape(x), seed=random.randint(1, 99))
        with tf.GradientTape() as tape:
            tape.watch(x)
            height = model(x * tf.cast(noise > 0.1, x.dtype))
        return squared_error(tape.gradient(height, x), x) + squared_error(
            model(x / 9), 0 * x[:, :1]
        )

    with recorded():
        model = network(hidden("tanh"), output=None)
        descend(model, loss, 24)
        tf.function(loss)(X, Y)
    findings = warehouse.check("run")
    assert findings.passed, findings


def test_an_op_may_take_its_own_last_result(recorded, warehouse):
    carried = {"penalty": tf.constant(0.0), "share": tf.ones((BATCH, 1))}

    def loss(x, y):
        carried["penalty"] = tf.add_n([carried["penalty"], tf.nn.l2_loss(model.weights[0]) / 1e4])
        carried["share"] = model(x) / (carried["share"] + 1e-3)
        return carried["penalty"] + tf.reduce_mean(-y * tf.math.log(carried["share"]))

    with recorded():
        descend(model := network(), loss, 4)
    roles = warehouse.sql("SELECT role FROM internal.role_links").tuples()
    assert ("penalty",) in roles


def test_a_variable_that_an_eager_op_reads_for_itself_is_a_read(recorded, warehouse):
    with recorded():
        weight = tf.Variable([2.0, 3.0])
        tf.concat([tf.square(weight), weight], 0)
    seen = "SELECT op_type FROM tensors WHERE max_value = 3 ORDER BY tensor_id"
    assert warehouse.sql(seen).tuples()[-2:] == [("ReadVariableOp",)] * 2


def test_watching_python_values_runs_no_code_and_keeps_no_object(recorded, warehouse):
    asked = []

    class Settings(dict):
        __getattr__ = dict.__getitem__

    class Trainer:
        factor = 2.0

        def __getattribute__(self, name):
            asked.append(name)
            return object.__getattribute__(self, name)

    def traced(trainer, settings):
        return tf.function(lambda x: x * trainer.factor * settings["gain"])

    with recorded():
        trainer, settings = Trainer(), Settings(gain=1.0)
        (function := traced(trainer, settings))(X)
        asked.clear()
        settings["gain"] = 3.0
        function(X)
        assert asked == []
        gone = weakref.ref(trainer)
        del trainer, function
        gc.collect()
        assert gone() is None
    assert "`settings['gain']` was 1" in warehouse.check("run")[0]["message"]


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_layer_before_the_tape_is_cut_off_unless_it_is_frozen(recorded, warehouse, is_frozen):
    with recorded():
        first, last = (model := network()).layers
        first.trainable = not is_frozen
        for x, y in batches()[:3]:
            features = first(x)
            with tf.GradientTape() as tape:
                loss = squared_error(last(features), y)
            for weight, slope in zip(
                model.weights, tape.gradient(loss, model.weights), strict=True
            ):
                weight.assign_sub(0.1 * slope) if slope is not None else None
    findings = warehouse.check("run")
    assert findings.passed is is_frozen
    headlines = {f["rule"] for f in findings if not f["caused_by"]}
    assert headlines == {"unchanged_variable" if is_frozen else "cut_gradient"}


def test_a_head_whose_loss_has_no_weight_is_only_remarked_on(recorded, warehouse):
    with recorded():
        units = hidden()(given := keras.Input((4,)))
        model = keras.Model(given, [layers.Dense(1, "sigmoid")(units), layers.Dense(1)(units)])
        losses = ["binary_crossentropy", "mse"]
        model.compile(keras.optimizers.Adam(0.03), losses, loss_weights=[1.0, 0.0])
        model.fit(X, [Y, X[:, :1]], BATCH, EPOCHS, verbose=0)
    findings = warehouse.check("run")
    assert {f["severity"] for f in findings} == {"info"}
    assert any(f["message"].endswith("has a constant factor of 0.") for f in findings)


def test_the_length_of_a_smoke_test_is_a_threshold(recorded, warehouse):
    with recorded():
        model = network()
        model.compile(keras.optimizers.SGD(1e-7), "binary_crossentropy")
        model.fit(X, Y, BATCH, verbose=0)
    assert not warehouse.query("check_learning_rate", run="run").dicts()
    [found] = warehouse.query("check_learning_rate", run="run", min_run_steps=10).dicts()
    assert (found["severity"], found["message"][-24:]) == ("warning", "Raise the learning rate.")


def test_a_flat_loss_behind_a_nan_points_to_the_nan(recorded, warehouse):
    spoiled = X.copy()
    spoiled[:, 2] = np.nan  # The ReLU makes zeros of it, so the loss stays finite.
    with recorded():
        fit(network(), spoiled)
    messages = {finding["rule"]: finding["message"] for finding in warehouse.check("run")}
    assert "nonfinite" in messages
    assert messages["flat_loss"].endswith("Mend the NaN or infinity first, which may be why.")
