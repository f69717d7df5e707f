"""A program that raised is explained, and one that was not seen whole never passes for clean."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from tests.commands import run
from tests.record.dumps import recording
from tests.reliability.trials import file_of
from tfdbg_sql.analysis.explain.death import gist

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]

X = np.random.default_rng(0).normal(size=(22, 6)).astype("float32")


def assert_raised(warehouse, error, step, **place):
    report = warehouse.explain("run")
    assert (report.verdict, report.error["type"], report.origin.step) == ("raised", error, step)
    assert {key: getattr(report.origin, key) for key in place} == place
    first = warehouse.check("run")[0]
    assert (first["rule"], first["severity"], first["line"]) == (
        "raised",
        "error",
        report.origin.line,
    )
    assert len(warehouse.query("check_raised", run="run")) == 1
    return report


@pytest.mark.parametrize(("watch", "at_once"), [(False, 1), (True, 1), (False, 3)])
def test_a_label_beyond_the_classes(recorded, warehouse, watch, at_once):
    labels = np.arange(22) % 3
    labels[18] = 3
    with recorded(raises=tf.errors.InvalidArgumentError, watch=watch):
        model = keras.Sequential([keras.Input((6,)), layers.Dense(3, "softmax")])
        model.compile("sgd", "sparse_categorical_crossentropy", steps_per_execution=at_once)
        model.fit(X, labels, batch_size=4, shuffle=False, verbose=0)

    report = assert_raised(
        warehouse, "InvalidArgumentError", 4, rows=[2], data_rows=[18], phase="loss"
    )
    assert report.reason.startswith("Row 2 has the label 3, and there are 3 classes")
    assert report.examples[0].endswith("y = 3")
    assert "File" not in report.error["message"]


def test_under_xla_such_a_label_gives_nan_and_is_no_overflow(recorded, warehouse):
    x, labels = np.tile(X, (6, 1)), np.arange(132) % 3
    labels[100] = 3
    with recorded():
        model = keras.Sequential([keras.Input((6,)), layers.Dense(3, "softmax")])
        model.compile("sgd", "sparse_categorical_crossentropy", jit_compile=True)
        model.fit(x, labels, batch_size=44, shuffle=False, verbose=0)

    report = warehouse.explain("run")
    assert (report.verdict, report.cause) == ("found", "domain")
    assert (report.origin.step, report.origin.rows) == (2, [12])
    assert "The label is 3, and there are 3 classes" in report.reason


def test_a_token_beyond_the_vocabulary(recorded, warehouse, line_of):
    tokens = np.ones((8, 5), "int32")
    tokens[5, 3] = 12
    with recorded(raises=tf.errors.InvalidArgumentError):
        words = layers.Embedding(10, 1, name="words")  # embedding
        model = keras.Sequential([keras.Input((5,), dtype="int32"), words, layers.Flatten()])
        model.compile("sgd", "mse")
        model.fit(tokens, X[:8, :5], batch_size=4, shuffle=False, verbose=0)

    place = {"layer": "words", "line": line_of("embedding"), "rows": [1]}
    report = assert_raised(warehouse, "InvalidArgumentError", 1, **place)
    assert report.reason.startswith("Row 1 has the index 12, and there are 10 entries")


class Fixed(layers.Layer):
    def call(self, x):
        return tf.reshape(x, (4, 3, 2))  # reshape


def test_a_short_last_batch(recorded, warehouse, line_of):
    with recorded(raises=tf.errors.InvalidArgumentError):
        model = keras.Sequential([keras.Input((6,)), Fixed(name="fixed"), layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(X, X[:, :3, None], batch_size=4, verbose=0)

    place = {"layer": "fixed", "line": line_of("reshape"), "op_type": "Reshape", "rows": None}
    report = assert_raised(warehouse, "InvalidArgumentError", 5, **place)
    assert report.reason.startswith("This batch has 2 rows, those before had 4.")


@pytest.mark.parametrize(
    ("wrap", "error", "watch"),
    [
        (tf.function, ValueError, False),
        (tf.function, ValueError, True),
        (lambda f: f, tf.errors.InvalidArgumentError, False),
    ],
)
def test_a_short_batch_in_a_loop_of_the_users(recorded, warehouse, line_of, wrap, error, watch):
    with recorded(raises=error, watch=watch):
        fixed, weight = Fixed(name="fixed"), tf.Variable(1.0)

        @wrap
        def train(x):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(fixed(x * weight))
            weight.assign_sub(0.01 * tape.gradient(loss, weight))

        slices = np.split(X, range(4, len(X), 4))
        for batch in slices if watch else tf.data.Dataset.from_tensor_slices(X).batch(4):
            train(batch)

    report = assert_raised(warehouse, error.__name__, 5, layer="fixed", line=line_of("reshape"))
    assert report.reason.startswith("This batch has 2 rows, those before had 4.")


def test_a_built_in_layer_that_refuses_its_input(recorded, warehouse, line_of):
    with recorded(raises=ValueError):
        image = layers.Conv2D(2, 3, name="image")  # made
        keras.Sequential([layers.Flatten(), image])(X)  # call

    report = warehouse.explain("run")
    assert report.verdict == "raised"
    assert report.origin.line in (line_of("call"), line_of("made"))  # Keras 3 builds it first.
    assert "image" in report.reason
    assert "\x1b" not in report.reason


@pytest.mark.parametrize(("before", "step"), [({}, 3), ({3: 0}, 3)], ids=["before", "after"])
def test_python_raises_before_or_after_the_call_of_a_step(
    recorded, warehouse, line_of, before, step
):
    double, known = tf.function(lambda x: 2 * x), dict.fromkeys(range(3), 0)
    with recorded(raises=KeyError):
        for number in range(5):
            (known | before)[number]  # before
            double(tf.constant(1.0))
            known[number]  # after

    line = line_of("after" if before else "before")
    report = assert_raised(warehouse, "KeyError", step, line=line, op_type=None)
    assert report.error == {"type": "KeyError", "message": "3"}


def test_a_nan_that_came_first_stays_the_origin(recorded, warehouse):
    with recorded(raises=ValueError):
        int(float(tf.function(tf.sqrt)(-1.0)))

    report = warehouse.explain("run")
    assert (report.verdict, report.origin.op_type) == ("found", "Sqrt")
    assert report.error["type"] == "ValueError"
    assert "Then the program ended with ValueError" in report.harm
    assert [finding["rule"] for finding in warehouse.check("run")][:2] == ["nonfinite", "raised"]


def test_a_run_that_was_cut_or_filtered_says_how_far_it_was_seen(
    recorded, warehouse, dumps, tmp_path
):
    double = tf.function(lambda x: 2 * x)
    with recorded("interrupted", raises=KeyboardInterrupt):
        for _ in range(3):
            double(tf.constant(1.0))
        raise KeyboardInterrupt
    with recorded("filtered", op_regex="Mul"):
        double(tf.constant(1.0))
    with recorded("whole"):
        double(tf.constant(1.0))
    warehouse.ingest(dumps / "unbuffered_sigkill", name="killed")
    with recording(tmp_path / "torn"):
        for _ in range(3):
            double(tf.constant(1.0))
    traces = file_of(tmp_path / "torn", "graph_execution_traces")
    traces.write_bytes(traces.read_bytes()[:-5])
    warehouse.ingest(tmp_path / "torn")

    seen = {row["name"]: row["seen"] for row in warehouse.runs()}
    assert seen.pop("killed").endswith("which the program was killed, or is still running")
    assert seen == {
        "interrupted": "up to step 2, where the program was interrupted",
        "filtered": "in some op types only",
        "torn": "until the dump is cut short, as by a full disk",
        "whole": None,
    }
    assert warehouse.explain("interrupted").error is None
    headline = " ".join(run(warehouse, "explain", "interrupted").stdout.split())
    assert headline.startswith(
        "CLEAN No NaN or infinity did harm in run interrupted, seen up to step 2"
    )
    assert run(warehouse, "runs").stdout.count("complete") == 1


def test_the_gist_of_a_message_is_one_short_line():
    assert (
        gist(
            "ValueError",
            'in user code:\n\n    File "a.py", line 3, in f  *\n        g(x)\n\n    ValueError: no',
        )
        == "no"
    )
    assert len(gist("ValueError", "word\n" * 1000)) < 510


def test_a_generator_that_raises_has_its_own_line(recorded, warehouse, line_of):
    def batches():
        yield X[:4]
        raise OSError("no such shard")  # generator

    with recorded(raises=tf.errors.UnknownError):
        for batch in tf.data.Dataset.from_generator(batches, tf.float32):
            tf.function(tf.square)(batch)

    report = warehouse.explain("run")
    assert (report.verdict, report.origin.line) == ("raised", line_of("generator"))
    assert "no such shard" in report.reason


def test_a_wrong_shape_at_the_first_trace_has_no_other_finding(recorded, warehouse):
    with recorded(raises=ValueError):
        model = keras.Sequential([keras.Input((6,)), layers.Dense(3)])
        model.compile("sgd", "mse")
        model.fit(X, X[:, :5], verbose=0)

    assert not warehouse.explain("run").caveats
    assert [f["rule"] for f in warehouse.check("run") if f["severity"] != "info"] == ["raised"]


def test_what_came_before_an_unrelated_error_is_not_its_cause(recorded, warehouse):
    with recorded(raises=ValueError):
        fixed = Fixed()
        for _ in range(2):
            fixed(X[:4] * 1)
        with pytest.raises(tf.errors.InvalidArgumentError):
            fixed(X * 1)
        np.zeros(7).reshape(2, 2)

    report = warehouse.explain("run")
    assert (report.origin.layer, report.reason.split()[0]) == (None, "ValueError:")
