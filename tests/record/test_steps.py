import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import Dump, recording
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.record.steps import mark_step

pytestmark = pytest.mark.slow

X = np.ones((10, 2), "float32")


def steps_of_keras_calls(folder):
    """Of training and validation calls, less those that only found the data exhausted."""
    names = ("step_on", "train_function", "test_function")
    calls = [e for name in names for e in Dump(folder).ran(name) if e.execution.num_outputs]
    return [event.step for event in sorted(calls, key=lambda event: event.wall_time)]


def model(**options):
    made = tf.keras.Sequential([tf.keras.Input((2,)), tf.keras.layers.Dense(2)])
    made.compile("sgd", "mse", **options)
    return made


@pytest.mark.parametrize(
    ("steps_per_execution", "expected"),
    [(1, [0, 1, 2, 3, 4, 4, 5, 6, 7, 8, 9, 9]), (3, [0, 3, 4, 5, 8, 9])],
)
def test_fit_counts_across_epochs_and_validation_keeps_the_step(
    tmp_path, steps_per_execution, expected
):
    with recording(tmp_path):
        model(steps_per_execution=steps_per_execution).fit(
            X, X, batch_size=2, epochs=2, validation_data=(X[:2], X[:2]), verbose=0
        )

    assert steps_of_keras_calls(tmp_path) == expected
    assert Dump(tmp_path).annotations("recorder")["steps"] == "keras"


@pytest.mark.filterwarnings("ignore:Your input ran out")
def test_epochs_of_unknown_length(tmp_path):
    with recording(tmp_path):
        data = tf.data.Dataset.from_tensors((X, X)).repeat(2).filter(lambda *_: True)
        model().fit(data, epochs=2, validation_data=(X, X), shuffle=False, verbose=0)

    assert steps_of_keras_calls(tmp_path) == [0, 1, 1, 2, 3, 3]


def test_whole_data_set_is_not_summarised_for_each_batch(tmp_path):
    with recording(tmp_path):
        model().fit(X, X, batch_size=2, verbose=0)

    assert max(trace.values[4] for trace in Dump(tmp_path).traces) == 4


def test_marker(tmp_path):
    with recording(tmp_path):
        for step in (10, np.int64(20), tf.constant(30)):
            mark_step(step)
            tf.exp(1.0)
    dump = Dump(tmp_path)

    assert [event.step for event in dump.ran("Exp")] == [10, 20, 30]
    assert dump.annotations("recorder")["steps"] == "marker"


@pytest.mark.parametrize("step", [-1, 1.5, "3", None])
def test_marker_refuses_other_things_only_while_recording(tmp_path, step):
    mark_step(step)
    with recording(tmp_path), pytest.raises(TfdbgSqlError, match="whole number"):
        mark_step(step)
