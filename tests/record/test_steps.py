import keras
import numpy as np
import pytest
import tensorflow as tf

from tests import wire
from tests.record.dumps import Dump, recording, tensorflows_recording
from tfdbg_sql.errors import TfdbgSqlError
from tfdbg_sql.record.steps import mark_step

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]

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


@pytest.mark.parametrize("repeats", [None, 10])
def test_a_call_may_run_past_steps_per_epoch(tmp_path, repeats):
    made, counts = model(steps_per_execution=3), []
    counter = tf.keras.callbacks.LambdaCallback(
        on_train_batch_begin=lambda *_, **__: counts.append(int(made.optimizer.iterations.numpy()))
    )
    data = tf.data.Dataset.from_tensors((X, X)).repeat(repeats)
    with recording(tmp_path):
        made.fit(data, epochs=2, steps_per_epoch=4, shuffle=False, callbacks=[counter], verbose=0)

    assert steps_of_keras_calls(tmp_path) == counts


@pytest.mark.filterwarnings("ignore:Your input ran out")
def test_epochs_of_unknown_length(tmp_path):
    with recording(tmp_path):
        data = tf.data.Dataset.from_tensors((X, X)).repeat(2).filter(lambda *_: True)
        model().fit(data, epochs=2, validation_data=(X, X), shuffle=False, verbose=0)

    assert steps_of_keras_calls(tmp_path) == [0, 1, 1, 2, 3, 3]


def test_whole_data_set_is_not_summarised_for_each_batch(tmp_path):
    with recording(tmp_path, mode="FULL_HEALTH"):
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


def steps_by_op(warehouse, dump):
    """For each op type and source of steps, the steps in which it ran, in order."""
    warehouse.ingest(dump)
    rows = warehouse.sql(
        "SELECT op_type, step_source, list(step ORDER BY wall_time) FROM tensors GROUP BY ALL"
    )
    return {(op_type, source): steps for op_type, source, steps in rows.tuples()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recorder", "in_fit"), [(recording, "recorded"), (tensorflows_recording, "call")]
)
def test_each_loop_keeps_its_steps_beside_fit(tmp_path, warehouse, recorder, in_fit):
    root, weight = tf.function(lambda x: tf.sqrt(x)), tf.Variable(1.0)
    with recorder(tmp_path / "dump"):
        for turn in range(5):
            tf.sin(float(turn))
        made = tf.keras.Sequential([tf.keras.Input((2,))])
        for _ in range(3):
            made.add(tf.keras.layers.Dense(2))
        made.add(tf.keras.layers.Activation("softplus"))
        made.compile("sgd", "mse")
        made.fit(X, X, batch_size=4, verbose=0)
        for turn in range(4):
            tf.math.erf(root(tf.constant(float(turn))))
        made.predict(X, batch_size=5, verbose=0)
        made.fit(X, X, batch_size=5, verbose=0)
        for _ in range(3):
            with tf.GradientTape() as tape:
                loss = tf.cosh(weight)
            tape.gradient(loss, weight)
    steps = steps_by_op(warehouse, tmp_path / "dump")

    assert steps["Sin", "loop"] == [0, 1, 2, 3, 4]
    assert steps["Sqrt", "call"] == steps["Erf", "loop"] == [0, 1, 2, 3]
    assert steps["Cosh", "loop"] == [0, 1, 2]
    assert steps["StatelessRandomUniformV2", "loop"] == [0, 0, 0]  # Building is set-up.
    assert sorted(set(steps["BiasAddGrad", in_fit])) == [0, 1, 2, 3, 4]
    predicted = (
        "SELECT step FROM tensors WHERE op_type = 'Softplus' AND function_name LIKE '%predict%'"
    )
    assert warehouse.sql(predicted).tuples() == [(0,), (1,)]


@pytest.mark.parametrize("has_count", [True, False])
def test_steps_are_inferred_until_the_first_marker(tmp_path, warehouse, has_count):
    with recording(tmp_path / "dump"):
        for turn in range(5):
            if turn >= 3:
                mark_step(turn - 3)
            tf.exp(1.0)
    if not has_count:  # As the first release recorded.
        [file] = (tmp_path / "dump").glob("*.graphs")
        kept = [p for p in wire.payloads(file.read_bytes()) if b"before_marker" not in p]
        file.write_bytes(b"".join(map(wire.record, kept)))
    steps = steps_by_op(warehouse, tmp_path / "dump")

    assert (steps["Exp", "loop"], steps["Exp", "recorded"]) == ([0, 1, 2], [0, 1])


def count_down(weight):
    weight.assign_sub(tf.Variable(1.0))
    weight.assign_add(0 * tf.sqrt(weight))


def in_a_statement(weight):
    for _ in range(6):
        count_down(weight)


def in_a_while_loop(w):
    tf.while_loop(lambda i: i < 6, lambda i: (w.assign(w - 1 + 0 * tf.sqrt(w - 1)), i + 1)[1:], [0])


@pytest.mark.parametrize(
    "loop",
    [
        in_a_statement,
        in_a_while_loop,
        lambda weight: [count_down(weight) for _ in range(6)],
        lambda weight: list(map(count_down, [weight] * 6)),
    ],
)
def test_a_loop_without_a_gradient_keeps_its_steps_beside_one_predict(tmp_path, warehouse, loop):
    with recording(tmp_path / "run"):
        model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2), keras.layers.Dense(1)])
        model.predict(np.ones((4, 2)), verbose=0)
        loop(tf.Variable(3.5))
    warehouse.ingest(tmp_path / "run")
    assert warehouse.explain("run").origin.step == 3


def test_a_program_whose_only_loop_builds_its_model_has_one_step(tmp_path, warehouse):
    with recording(tmp_path / "run"):
        model = keras.Sequential([keras.Input((2,))])
        for units in 4, 4, 2:
            model.add(keras.layers.Dense(units))
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.where(tf.ones((3, 2)) > 0, model(tf.ones((3, 2))), 0.0))
        gradients = tape.gradient(loss, model.weights)
        keras.optimizers.SGD().apply_gradients(zip(gradients, model.weights, strict=True))
    warehouse.ingest(tmp_path / "run")
    assert warehouse.sql("SELECT DISTINCT step FROM tensors").tuples() == [(0,)]


def stacked():
    layers = [keras.layers.Activation("softplus"), *(keras.layers.Dense(2) for _ in range(4))]
    return keras.Sequential([keras.Input((3, 2)), *layers])


def recurrent():
    layers = [keras.layers.Activation("softplus"), keras.layers.LSTM(2)]
    return keras.Sequential([keras.Input((3, 2)), *layers])


def centred(x):
    x = x - tf.reduce_mean(x)
    return tf.nn.softplus(x)


def over_a_model(xs):
    made = stacked()
    for x in xs:
        made(x)


def lazily(xs):
    later = map(centred, xs)
    list(later)


def without_source(text, build):
    return lambda xs: exec(compile(text, "<stdin>", "exec"), {"xs": xs, "made": build()})


@pytest.mark.parametrize("recorder", [recording, tensorflows_recording])
@pytest.mark.parametrize(
    ("program", "expected"),
    [
        (over_a_model, [0, 1, 2]),
        (lambda xs: list(map(stacked(), xs)), [0, 1, 2]),
        (lambda xs: list(map(recurrent(), xs)), [0, 1, 2]),
        (lambda xs: tf.nest.map_structure(centred, list(xs)), [0, 1, 2]),
        (lazily, [0, 1, 2]),
        (without_source("for x in xs: -made(x)", stacked), [0, 1, 2]),
        (without_source("made(xs[0])", recurrent), [0]),
        (lambda xs: list(map(str, recurrent()(xs[0]).numpy())), [0]),
        (lambda xs: stacked()(xs[0]), [0]),
        (lambda xs: recurrent()(xs[0]), [0]),
        (lambda xs: centred(xs[0]) + centred(xs[1]) + centred(xs[2]), [0, 0, 0]),
    ],
)
def test_a_step_is_a_turn_of_the_users_loop_not_a_layer_or_a_call(
    tmp_path, warehouse, recorder, program, expected
):
    with recorder(tmp_path / "dump"):
        program(np.ones((3, 2, 3, 2), "float32"))

    assert steps_by_op(warehouse, tmp_path / "dump")["Softplus", "loop"] == expected


def test_what_keras_does_in_only_some_turns_does_not_count_them(tmp_path, warehouse):
    made = stacked()
    with recording(tmp_path / "dump"):
        for turn in range(12):
            made(tf.ones((2, 3, 2), "float32" if turn % 5 else "float64"))  # Keras casts these.

    assert steps_by_op(warehouse, tmp_path / "dump")["Softplus", "loop"] == list(range(12))


class Blocks(keras.Model):
    def call(self, x):
        x = tf.nn.softplus(x)
        for _ in range(3):
            x = tf.tanh(x)
        return x


def around(body):
    given = keras.Input((3, 2))
    return keras.Model(given, body(keras.layers.Activation("softplus")(given)))


@pytest.mark.parametrize("turns", [1, 3])
@pytest.mark.parametrize(
    "build",
    [
        Blocks,
        lambda: around(keras.layers.LayerNormalization()),
        lambda: around(keras.layers.TimeDistributed(keras.layers.Dense(2))),
        lambda: around(lambda x: keras.layers.Add()([x] * 4)),
        lambda: around(lambda x: keras.layers.MultiHeadAttention(2, 2)(x, x)),
        lambda: around(lambda x: -keras.layers.Dropout(0.5)(x)),
    ],
)
def test_a_call_of_a_model_is_never_cut_into_steps(tmp_path, warehouse, build, turns):
    made = build()
    with recording(tmp_path / "dump"):
        for turn in range(turns):
            made(tf.ones((2, 3, 2)), training=turn == 1)

    assert steps_by_op(warehouse, tmp_path / "dump")["Softplus", "loop"] == list(range(turns))
    assert warehouse.sql("SELECT max(step) FROM tensors").tuples() == [(turns - 1,)]


def test_a_layer_that_a_line_calls_twice_does_not_count_the_turns(tmp_path, warehouse):
    relu, dense = keras.layers.ReLU(), keras.layers.Dense(2, "softplus")
    dense.build(X.shape)
    with recording(tmp_path / "dump"):
        for _ in range(3):
            relu(dense(relu(X)))

    warehouse.ingest(tmp_path / "dump")
    assert warehouse.sql("SELECT DISTINCT step FROM tensors ORDER BY 1").tuples() == [
        (0,),
        (1,),
        (2,),
    ]


def test_a_single_update_is_one_step_whatever_loops_over_its_gradients(tmp_path, warehouse):
    weights = [tf.Variable(1.0), tf.Variable(2.0)]
    with recording(tmp_path / "dump"):
        with tf.GradientTape() as tape:
            loss = weights[0] * weights[1]
        tf.stack([tf.nn.softplus(each) for each in tape.gradient(loss, weights)])

    assert steps_by_op(warehouse, tmp_path / "dump")["Softplus", "loop"] == [0, 0]
