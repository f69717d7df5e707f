"""`diff` of what training computes: its steps, scalars, updates and last weights."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from tests.compare.models import X, Y, fit
from tfdbg_sql.report.diff_screen import diff_text

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


def descend(gradients, weights):
    keras.optimizers.SGD(0.1).apply_gradients(zip(gradients, weights, strict=True))


def test_the_errors_by_layer_and_step_are_those_of_the_weights(diff, warehouse):
    report = diff(fit, lambda: fit(rate=0.075))
    assert report.origin["signal"] == "rate"
    assert report.origin["code"].strip() == "optimizer = keras.optimizers.SGD(rate, **tuning)"
    names = {"baseline": "old", "candidate": "new"}
    [last] = [
        r for r in warehouse.query("layer_differences", **names).dicts() if r["layer"] == "last"
    ]
    # Plain descent's first update is in proportion to the rate.
    assert (last["output_error"], last["gradient_error"], last["first_signal"]) == (0, 0, "update")
    assert last["update_error"] == pytest.approx(0.5, rel=1e-3)
    second = warehouse.query("model_error_by_step", **names).dicts()[1]
    for column, rate in ("baseline_loss", 0.05), ("loss", 0.075):
        error = fit(rate=rate, rows=16)(X[16:32]).numpy() - Y[16:32]
        assert second[column] == pytest.approx(np.mean(error**2), rel=1e-5)
    assert f"{second['loss']:.5g}" in diff_text(report).partition("Over the steps")[2]


def test_a_shorter_run_is_compared_as_far_as_it_goes(diff, warehouse):
    report = diff(lambda: fit(epochs=2).predict(X, verbose=0), lambda: fit().predict(X, verbose=0))
    assert (report.verdict, report.step_counts) == ("identical", {"baseline": 8, "candidate": 4})
    [note] = [f for f in warehouse.check("new", baseline="old") if f["rule"] == "divergence"]
    assert (note["severity"], note["message"][:26]) == ("info", "The run has 4 of the 8 ste")


def test_the_direction_of_a_last_update_counts(diff, line_of):
    def stepping(sign):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.Input((6,)), layers.Dense(1)])
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(X) - Y) ** 2)
        gradients = [sign * each for each in tape.gradient(loss, model.weights)]  # sign
        descend(gradients, model.weights)

    origin = diff(lambda: stepping(1.0), lambda: stepping(-1.0)).origin
    assert (origin["step"], origin["line"]) == (0, line_of("sign"))


def test_the_call_that_makes_the_weights_does_not_count(diff):
    def loading(seed):
        keras.utils.set_random_seed(seed)
        model = keras.Sequential([layers.Dense(3)])
        model(tf.constant(X[:1]))
        model.set_weights([np.ones((6, 3)), np.zeros(3)])
        model(tf.constant(X))

    report = diff(lambda: loading(1), lambda: loading(2))
    assert (report.verdict, report.layers[-1]["status"]) == ("identical", "same")


def test_scalars_are_paired_however_keras_numbers_them(diff, recorded, warehouse):
    def training(threshold=0.5, smoothing=0.0):
        keras.utils.set_random_seed(0)
        given = keras.Input((6,))
        model = keras.Model(given, [layers.Dense(1, "sigmoid")(given) for _ in range(2)])
        loss = keras.losses.BinaryCrossentropy(label_smoothing=smoothing)
        model.compile("sgd", [loss, loss], metrics=[[keras.metrics.Recall(threshold)], []])
        model.fit(X, [Y > 0, Y > 0.5], 64, verbose=0, shuffle=False)

    assert diff(training, training).verdict == "identical"
    for name, change in ("strict", {"threshold": 0.9}), ("smooth", {"smoothing": 0.1}):
        with recorded(name):
            training(**change)
    assert warehouse.diff("old", "strict").origin["signal"] == "metric"
    assert "label_smoothing unset to 0.1" in warehouse.diff("old", "smooth").origin["reason"]


def test_variables_may_be_made_in_another_order(diff):
    def training(order):
        made = {name: tf.Variable(np.full((6, 1), ord(name) / 99, "float32")) for name in order}
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((X @ made["w"] + X**2 @ made["b"] - Y) ** 2)
        both = [made["w"], made["b"]]
        descend(tape.gradient(loss, both), both)

    assert diff(lambda: training("wb"), lambda: training("bw")).verdict == "identical"


def test_weights_that_are_set_at_the_end_count(diff, recorded, warehouse):
    origin = diff(fit, lambda: fit(use_ema=True)).origin
    assert (origin["signal"], origin["step"]) == ("final_weight", 3)
    averaged = fit(use_ema=True).get_weights()[0]
    assert origin["candidate"]["value"] == pytest.approx(np.linalg.norm(averaged))
    with recorded("restored"):
        (model := fit()).set_weights(model.get_weights())
    assert warehouse.diff("old", "restored").verdict == "identical"


def test_a_call_whose_result_is_dropped_only_makes_the_weights(diff):
    def training(rows):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([layers.Dense(3), layers.Dense(1)])
        model(X[:rows])
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(X) - Y) ** 2)
        descend(tape.gradient(loss, model.weights), model.weights)

    assert diff(lambda: training(1), lambda: training(4)).verdict == "identical"


def test_an_evaluation_at_another_time_is_not_passed_in_silence(diff):
    def training(is_early):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.Input((6,)), layers.Dense(1)])
        model.compile("sgd", "mse")
        work = [lambda: model.fit(X, Y, 32, verbose=0, validation_data=(X[:8], Y[:8]))]
        work.insert(not is_early, lambda: model.evaluate(X[:8], Y[:8], verbose=0))
        return [each() for each in work]

    assert not (report := diff(lambda: training(False), lambda: training(True))).is_whole
    assert "evaluate at other times" in report.caveats[-1]
