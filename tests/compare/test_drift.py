"""`diff` tells an error that grows from rounding from a change."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from tests.compare.models import X, fit
from tfdbg_sql.report.diff_screen import diff_text

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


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


def test_rounding_near_zero_hides_no_leap(diff):
    def program(dust, late):
        step = tf.function(lambda tiny, large: (tiny * 1.0, large * 1.0))
        return lambda: [step(tf.constant(dust), tf.constant(x)) for x in (5.0, 5.0, late)]

    origin = diff(program(1e-8, 5.0), program(2e-8, 25.0)).origin
    assert (origin["step"], origin["cause"] != "drift") == (2, True)


def test_a_setting_with_a_small_effect_is_no_drift(diff):
    origin = diff(lambda: fit(epochs=3), lambda: fit(epochs=3, weight_decay=1e-4)).origin
    assert origin["cause"] != "drift"


@pytest.mark.parametrize("huge", [np.int32(500_000), np.float32(-1e9)])
def test_a_huge_element_hides_no_change_in_the_others(diff, huge):
    values = np.array([huge, *range(99)], huge.dtype)
    shift = tf.function(lambda x, by: x + by)
    report = diff(*(lambda by=by: shift(tf.constant(values), by) for by in (1, 3)))
    assert (report.verdict, report.drift_step) == ("different", None)


def test_other_targets_are_no_rounding_of_a_narrow_layer(diff):
    def training(shift):
        keras.utils.set_random_seed(0)
        model = keras.Sequential([layers.Dense(16, dtype="mixed_bfloat16"), layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(X, 2 * X[:, :1] + shift, 16, verbose=0, shuffle=False)

    origin = diff(lambda: training(0), lambda: training(0.05)).origin
    assert (origin["signal"], origin["step"]) == ("target", 0)
