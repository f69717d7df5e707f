"""`diff` of Keras models and of functions, as `record` records them."""

import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from tests import commands
from tests.compare import migrated
from tfdbg_sql.report.diff_screen import diff_text

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]

X = np.random.default_rng(0).normal(size=(64, 6)).astype("float32")
Y = np.tanh(X[:, :1] - X[:, 1:2])


def fit(*hidden, rate=0.05, rows=64, epochs=1, seed=0, at_once=1, callbacks=(), **tuning):
    """`seed` gives the weights. Each of `hidden` makes a layer."""
    keras.utils.set_random_seed(0)
    made = [make() for make in hidden or [lambda: layers.Dense(12, "relu")]]
    model = keras.Sequential([keras.Input((6,)), *made, layers.Dense(1, name="last")])
    rng = np.random.default_rng(seed)
    model.set_weights([rng.normal(0, 0.4, weight.shape) for weight in model.get_weights()])
    optimizer = keras.optimizers.SGD(rate, **tuning)  # optimizer
    model.compile(optimizer, "mse", steps_per_execution=at_once)
    model.fit(X[:rows], Y[:rows], 16, epochs, 0, list(callbacks), shuffle=False)
    return model


@pytest.fixture
def diff(recorded, warehouse):
    """Records two programs. The saved query must say what the command does."""

    def compare(old, new):
        for name, program in ("old", old), ("new", new):
            with recorded(name):
                program()
        report = warehouse.diff("old", "new")
        [row] = warehouse.query("first_divergence", baseline="old", candidate="new").dicts()
        origin = report.origin or {}
        assert (row["verdict"], row["step"]) == (report.verdict, origin.get("step"))
        assert (row["layer"], row["line"]) == (origin.get("layer"), origin.get("line"))
        return report

    return compare


def test_a_migration_is_identical_but_for_a_changed_layer(recorded, warehouse):
    warehouse.ingest(migrated.ARCHIVE, name="keras2")
    for name in "same", "changed":
        with recorded(name):
            migrated.train(is_backwards=name == "changed")
    report = warehouse.diff("keras2", "same")
    assert (report.verdict, report.is_built_alike) == ("identical", False)
    assert [row["status"] for row in report.layers] == ["same"] * 6
    changed = {row["name"].partition(".")[0] for row in report.changed_settings}
    assert changed - {"arguments"} == {"version"}
    assert warehouse.check("same", baseline="keras2").passed
    origin = warehouse.diff("keras2", "changed").origin
    assert (origin["layer"], origin["step"], origin["signal"]) == ("memory", 0, "output")
    assert origin["reason"].endswith("go_backwards false to true.")


def test_a_setting_is_told_in_its_own_terms(diff, warehouse):
    def dropping(rate):
        return lambda: fit(lambda: layers.Dense(12), lambda: layers.Dropout(rate, name="drop"))

    report = diff(dropping(0.1), dropping(0.5))
    assert (report.origin["layer"], report.origin["cause"]) == ("drop", "setting")
    assert "rate 0.1 to 0.5" in diff_text(report) and "1.11" not in diff_text(report)
    [change] = warehouse.query("setting_changes", baseline="old", candidate="new").tuples()
    assert change == ("drop", "sequential/drop", "rate", "0.1", "0.5")
    finding = warehouse.check("new", baseline="old")[0]
    assert (finding["rule"], finding["layer"]) == ("divergence", "drop")
    assert "Changed: rate 0.1 to 0.5." in finding["message"]


def test_the_errors_by_layer_and_step_are_those_of_the_weights(diff, warehouse, line_of):
    report = diff(fit, lambda: fit(rate=0.075))
    assert (report.origin["signal"], report.origin["line"]) == ("rate", line_of("optimizer"))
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


def test_an_activation_may_become_a_layer_and_batches_be_grouped(diff):
    report = diff(fit, lambda: fit(lambda: layers.Dense(12), layers.ReLU, at_once=2))
    assert report.verdict == "identical"
    assert [row["status"] for row in report.layers] == ["same", "harmless", "added", "same"]


def test_a_new_layer_is_named_although_it_renumbers_the_others(diff):
    def wide():
        return layers.Dense(12, "relu")

    report = diff(lambda: fit(wide), lambda: fit(lambda: layers.Dense(6), wide))
    matched = {row["layer"]: row["baseline_layer"] for row in report.layers}
    assert matched == {
        "sequential": "sequential",
        "dense": None,
        "dense_1": "dense",
        "last": "last",
    }
    assert report.verdict == "different"


def test_a_shorter_run_is_compared_as_far_as_it_goes(diff, warehouse):
    report = diff(lambda: fit(epochs=2).predict(X, verbose=0), lambda: fit().predict(X, verbose=0))
    assert (report.verdict, report.step_counts) == ("identical", {"baseline": 8, "candidate": 4})
    [note] = [f for f in warehouse.check("new", baseline="old") if f["rule"] == "divergence"]
    assert (note["severity"], note["message"][:26]) == ("info", "The run has 4 of the 8 ste")


def scaling(factor):
    """A callback that scales the last layer's kernel after step 5."""

    def scale(batch, logs):
        kernel = callback.model.layers[-1].kernel
        if int(callback.model.optimizer.iterations) == 6:
            kernel.assign(kernel * factor)

    return (callback := keras.callbacks.LambdaCallback(on_train_batch_end=scale))


def test_a_late_change_is_no_drift(diff):
    report = diff(*(lambda f=f: fit(epochs=2, callbacks=[scaling(f)]) for f in (1.0, 1.01)))
    assert (report.origin["step"] in (5, 6), report.drift_step) == (True, None)
    assert report.origin["cause"] != "drift"


def chaos(start, leap_at=None):
    """The logistic map doubles an error in each step, on average. Returns its values."""
    step = tf.function(lambda x, push: 3.9 * x * (1 - x) * push)
    x, values = tf.constant(np.float32(start)), []
    for number in range(40):
        x = step(x, tf.constant(0.5 if number == leap_at else 1.0))
        values.append(float(x))
    return np.array(values)


def test_drift_is_told_from_change(diff, recorded, warehouse):
    start, near = np.float32(0.3), np.float32(0.3000001)
    report = diff(lambda: chaos(start), lambda: chaos(near))
    passes = np.flatnonzero(~np.isclose(chaos(near), chaos(start), rtol=1e-5, atol=1e-6))[0]
    assert (report.origin["cause"], report.drift_step) == ("drift", passes)
    assert diff_text(report).startswith("Different by drift: new against old")
    with recorded("pushed"):
        chaos(near, leap_at=passes + 2)
    report = warehouse.diff("old", "pushed")
    assert (report.origin["step"], report.drift_step) == (passes + 2, passes)
    assert report.origin["cause"] != "drift"


def test_another_way_is_a_note_and_hides_no_change(diff, recorded, warehouse, line_of):
    def program(first, second, offset=1.0):
        @tf.function
        def scaled(x):
            y = tf.tanh(x * first * second)  # way
            return y + offset  # offset

        return lambda: [scaled(tf.constant(X)) for _ in range(2)]

    report = diff(program(2.0, 4.0), program(4.0, 2.0))
    assert (report.verdict, f"(line {line_of('way')})" in report.notes[0]) == ("identical", True)
    with recorded("both"):
        program(4.0, 2.0, offset=1.5)()
    assert warehouse.diff("old", "both").origin["line"] == line_of("offset")


def test_runs_that_are_not_seeded_alike_are_held_against_repeats(recorded, warehouse):
    for seed, name in enumerate(["base", "a", "b", "c", "d", "honest", "slow"]):
        with recorded(name, tags={"kind": "repeat"} if len(name) == 1 else {}):
            fit(seed=seed, epochs=2, rate=0.0005 if name == "slow" else 0.05)
    alone = warehouse.diff("base", "honest")
    assert (alone.origin["signal"], "--repeat" in alone.caveats[-1]) == ("weight", True)
    assert commands.answer(warehouse, "diff", "base", "honest", "--repeat", "kind")["verdict"] == (
        "equivalent"
    )
    assert warehouse.check("honest", baseline="base", repeats=["kind=repeat"]).passed

    options = [word for name in "abcd" for word in ("--repeat", name)]
    done = commands.run(
        warehouse, "check", "slow", "--baseline", "base", *options, "--format", "json"
    )
    assert (done.exit_code, json.loads(done.stdout)[0]["step"]) == (1, 0)
    origin = (report := warehouse.diff("base", "slow", repeats=list("abcd"))).origin
    assert (origin["cause"], origin["signal_name"], origin["step"]) == ("band", "learning_rate", 0)
    page = report._repr_html_()
    assert (page.count('class="band '), page.count('class="strip outside"') > 0) == (2, True)

    with recorded("frozen"):
        fit(lambda: layers.Dense(12, "relu", trainable=False), seed=8, epochs=2)
    origin = warehouse.diff("base", "frozen", repeats=["kind"]).origin
    assert (origin["layer"], origin["signal"]) == ("dense", "trained")

    with recorded("short"):
        fit(seed=9, rows=16)
    assert warehouse.diff("base", "honest", repeats=["a", "short"]).verdict == "incomparable"
    assert not warehouse.check("honest", baseline="base", repeats=["a"]).passed
    refusal = commands.refusal(warehouse, "diff", "base", "honest", "--repeat", "slow")
    assert refusal.endswith(
        "slow is no repeat of the baseline: its optimizer.learning_rate differs"
    )
    assert warehouse.diff("base", "honest", repeats=["kind", "short"]).verdict == "equivalent"

    bands = warehouse.query("repeat_bands", baseline="base", candidate="honest", tag="kind").dicts()
    first = next(band for band in bands if band["signal_name"] == "loss")
    losses = dict(
        warehouse.sql("SELECT run, value FROM scalars WHERE name = 'loss' AND step = 0").tuples()
    )
    assert first["value"] == pytest.approx(losses["honest"])
    assert first["usual"] == pytest.approx(
        np.exp(np.log([losses[n] for n in ["base", *"abcd"]]).mean())
    )
    assert first["low"] < min(losses.values()) < max(losses.values()) < first["high"]


def test_repeats_that_are_seeded_alike_forgive_no_change(recorded, warehouse):
    for name, rate in ("base", 0.05), ("again", 0.05), ("faster", 0.0501):
        with recorded(name):
            fit(rate=rate, epochs=4)
    assert warehouse.diff("base", "faster", repeats=["again"]).verdict == "different"
    wide = warehouse.diff("base", "faster", rtol=0.003)  # The leap of 0.2% is within it.
    assert (wide.verdict, wide.drift_step) == ("different", None)
    assert "nowhere" in commands.refusal(warehouse, "diff", "base", "faster", "--repeat", "nowhere")
    assert "another" in commands.refusal(warehouse, "diff", "base", "faster", "--repeat", "base")
    assert "--baseline" in commands.refusal(warehouse, "check", "faster", "--repeat", "again")


def test_the_direction_of_a_last_update_counts(diff, line_of):
    def stepping(sign):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([keras.Input((6,)), layers.Dense(1)])
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(X) - Y) ** 2)
        gradients = [sign * each for each in tape.gradient(loss, model.weights)]  # sign
        keras.optimizers.SGD(0.1).apply(gradients, model.weights)

    origin = diff(lambda: stepping(1.0), lambda: stepping(-1.0)).origin
    assert (origin["step"], origin["line"]) == (0, line_of("sign"))


def test_a_prediction_counts_whatever_model_makes_it(diff):
    def squashed():
        keras.Sequential([fit(), layers.Activation("sigmoid")]).predict(X[:32], verbose=0)

    report = diff(lambda: fit().predict(X, verbose=0), squashed)
    assert (report.verdict, report.origin["split"], report.is_whole) == (
        "different",
        "predict",
        False,
    )
    assert "predict takes 2 batches, and in the candidate 1." in report.caveats[-1]


def test_an_eager_value_counts_although_its_mean_is_taken(diff):
    report = diff(*(lambda a=axis: tf.reduce_mean(tf.reverse(X, [a])) for axis in (0, 1)))
    assert report.verdict == "different"


def test_rounding_near_zero_hides_no_leap(diff):
    def program(dust, late):
        step = tf.function(lambda tiny, large: (tiny * 1.0, large * 1.0))
        return lambda: [step(tf.constant(dust), tf.constant(x)) for x in (5.0, 5.0, late)]

    origin = diff(program(1e-8, 5.0), program(2e-8, 25.0)).origin
    assert (origin["step"], origin["cause"] != "drift") == (2, True)


def test_a_frozen_layer_shows_in_the_first_step(diff):
    def training(is_trained):
        return lambda: fit(lambda: layers.Dense(12, trainable=is_trained, name="base"), rows=16)

    origin = diff(training(True), training(False)).origin
    assert (origin["layer"], origin["signal"], origin["step"]) == ("base", "trained", 0)


def test_a_setting_with_a_small_effect_is_no_drift(diff):
    origin = diff(lambda: fit(epochs=3), lambda: fit(epochs=3, weight_decay=1e-4)).origin
    assert origin["cause"] != "drift"


def test_the_call_that_makes_the_weights_does_not_count(diff):
    def loading(seed):
        keras.utils.set_random_seed(seed)
        model = keras.Sequential([layers.Dense(3)])
        model(tf.constant(X[:1]))
        model.set_weights([np.ones((6, 3)), np.zeros(3)])
        model(tf.constant(X))

    report = diff(lambda: loading(1), lambda: loading(2))
    assert (report.verdict, report.layers[-1]["status"]) == ("identical", "same")


def test_an_op_on_the_last_eager_value_counts(diff):
    assert diff(lambda: tf.sin(X), lambda: -tf.sin(X)).origin["op_type"] == "Neg"


def test_a_change_of_order_is_followed_past_ops_that_do_not_show_it(diff, line_of):
    def program(axis):
        @tf.function
        def scored(x):
            flipped = tf.reverse(x, [axis])  # flip
            return tf.matmul(tf.abs(flipped), np.float32([range(6)]).T)

        return lambda: scored(tf.constant(X))

    assert diff(program(0), program(1)).origin["line"] == line_of("flip")


def predicting(head):
    def program():
        keras.utils.set_random_seed(0)
        given = keras.Input((6,))
        keras.Model(given, head(layers.Dense(12)(given))).predict(X[:16], verbose=0)

    return program


def test_the_form_of_a_prediction_counts(diff, recorded, warehouse):
    report = diff(*(predicting(layers.Reshape(shape)) for shape in [(3, 4), (4, 3)]))
    assert (report.origin["layer"], report.step_counts["baseline"]) == ("reshape", 1)
    with recorded("two"):
        predicting(lambda h: [layers.Reshape((3, 4))(h), layers.Dense(1)(h)])()
    assert warehouse.diff("two", "old").origin["difference"] == "outputs"


def test_a_layer_after_the_last_counts(diff, warehouse):
    def calling(*more):
        keras.utils.set_random_seed(0)
        y = layers.Dense(4)(X)
        return [make()(y) for make in more]

    origin = diff(calling, lambda: calling(layers.LayerNormalization)).origin
    assert (origin["layer"], origin["cause"]) == ("layer_normalization", "added_layer")
    assert "a further layer follows" in warehouse.diff("new", "old").origin["reason"]


@pytest.mark.parametrize("huge", [np.int32(500_000), np.float32(-1e9)])
def test_a_huge_element_hides_no_change_in_the_others(diff, huge):
    values = np.array([huge, *range(99)], huge.dtype)
    shift = tf.function(lambda x, by: x + by)
    report = diff(*(lambda by=by: shift(tf.constant(values), by) for by in (1, 3)))
    assert (report.verdict, report.drift_step) == ("different", None)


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
        keras.optimizers.SGD(0.1).apply(tape.gradient(loss, both), both)

    assert diff(lambda: training("wb"), lambda: training("bw")).verdict == "identical"


def test_other_targets_are_no_rounding_of_a_narrow_layer(diff):
    def training(shift):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([layers.Dense(16, dtype="mixed_bfloat16"), layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(X, 2 * X[:, :1] + shift, 16, verbose=0, shuffle=False)

    origin = diff(lambda: training(0), lambda: training(0.05)).origin
    assert (origin["signal"], origin["step"]) == ("target", 0)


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
        keras.optimizers.SGD(0.1).apply(tape.gradient(loss, model.weights), model.weights)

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
