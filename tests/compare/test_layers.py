"""`diff` of models whose layers, or their settings, were changed."""

import keras
import pytest
from keras import layers

from tests.compare import migrated
from tests.compare.models import X, fit
from tests.versions import IS_KERAS_2
from tfdbg_sql.report.diff_screen import diff_text

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


@pytest.mark.skipif(IS_KERAS_2, reason="the migration is to Keras 3")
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
    screen = diff_text(report)
    assert "rate 0.1 to 0.5" in screen and "1.111" not in screen  # The scale, 1 / (1 - rate).
    [change] = warehouse.query("setting_changes", baseline="old", candidate="new").tuples()
    assert change == ("drop", "sequential/drop", "rate", "0.1", "0.5")
    finding = warehouse.check("new", baseline="old")[0]
    assert (finding["rule"], finding["layer"]) == ("divergence", "drop")
    assert "Changed: rate 0.1 to 0.5." in finding["message"]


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


def test_a_frozen_layer_shows_in_the_first_step(diff):
    def training(is_trained):
        return lambda: fit(lambda: layers.Dense(12, trainable=is_trained, name="base"), rows=16)

    origin = diff(training(True), training(False)).origin
    assert (origin["layer"], origin["signal"], origin["step"]) == ("base", "trained", 0)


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
