import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import Dump, recording
from tfdbg_sql.record.settings import StoppedAtHarm

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("compiled", [tf.function, lambda f: f], ids=["graph", "eager"])
def test_stops_in_the_step_that_spoils_a_variable(tmp_path, compiled):
    finished = []
    with pytest.raises(StoppedAtHarm), recording(tmp_path, stop_at_harm=True):
        w = tf.Variable(1.0, name="w")
        update = compiled(lambda x: [w.assign_sub(tf.sqrt(x)), x])
        for x in (1.0, 2.0, -1.0, 3.0):
            update(tf.constant(x))
            finished.append(x)
    notes = Dump(tmp_path).annotations("recorder")

    assert finished == [1.0, 2.0]
    assert notes["stopped_at_harm"] == "the variable w holds NaN"
    assert notes["finished"] == "true"


def test_stops_when_the_loss_overflows(tmp_path, capsys):
    @tf.function
    def loss(x):
        return tf.exp(x)

    with pytest.raises(StoppedAtHarm), recording(tmp_path, stop_at_harm=True):
        for x in (1.0, 1000.0):
            loss(tf.constant(x))

    assert "loss returned inf" in capsys.readouterr().err


def deliberate_infinities():
    best, worst = tf.Variable(np.inf), tf.Variable(0.0)
    cached_mask = tf.Variable([0.0, 0.0], trainable=False)
    make_mask = tf.function(lambda x: tf.math.log(x))
    keep_best = tf.function(lambda best, loss: tf.minimum(best, loss))
    for loss in (np.inf, 2.0, 1.0):
        cached_mask.assign(make_mask(tf.constant([1.0, 0.0])))
        weights = tf.nn.softmax(cached_mask)
        tf.where(weights > 0, weights / weights, 0.0)
        best.assign(keep_best(best.value(), tf.constant(loss)))
    best.assign(np.inf)
    worst.assign(-np.inf)
    keep_best(worst, tf.constant(1.0))


def overflow_that_loss_scaling_skips():
    keras = tf.keras
    keras.utils.set_random_seed(0)
    layer = keras.layers.Dense(1, dtype="mixed_float16")
    model = keras.Sequential([keras.Input((2,)), layer])
    sgd = keras.optimizers.SGD(0.001)
    model.compile(keras.mixed_precision.LossScaleOptimizer(sgd, initial_scale=2.0**15), "mse")
    model.fit(np.full((8, 2), 4.0), np.full((8, 1), 20.0), batch_size=2, verbose=0)


@pytest.mark.parametrize("program", [deliberate_infinities, overflow_that_loss_scaling_skips])
def test_runs_on_past_harmless_values(tmp_path, program):
    with recording(tmp_path, mode="FULL_HEALTH", stop_at_harm=True):
        program()
    dump = Dump(tmp_path)

    assert any(sum(trace.values[5:8]) for trace in dump.traces)
    assert "stopped_at_harm" not in dump.annotations("recorder")
    assert dump.annotations("recorder")["finished"] == "true"
