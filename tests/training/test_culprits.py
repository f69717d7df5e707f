"""`explain` names the guilty rows only where it can tell, and `repro` shows the same harm."""

import runpy

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from tests.commands import run
from tests.versions import IS_KERAS_2, weight_path
from tfdbg_sql.errors import TfdbgSqlError

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]

SIZE = 8  # Of the batch and of the features alike, so that no shape tells which axis is which.


def data(bad=-1.0):
    """Row 5 of batch 3 has the bad value, in column 2."""
    x = np.random.default_rng(0).uniform(1, 2, (6 * SIZE, SIZE)).astype("float32")
    x[3 * SIZE + 5, 2] = bad
    return x


class Log(layers.Layer):
    def call(self, x):
        return tf.math.log(x)


@pytest.mark.parametrize(
    ("watch", "options"),
    [(False, {"steps_per_execution": 2}), (True, {"jit_compile": True})],
    ids=["in_twos", "watched_xla"],
)
def test_a_row_of_shuffled_data_and_its_repro(recorded, warehouse, tmp_path, capfd, watch, options):
    x = data()
    with recorded(watch=watch):
        keras.utils.set_random_seed(1)
        model = keras.Sequential(
            [keras.Input((SIZE,)), Log(name="log"), layers.Dense(1, name="out")]
        )
        model.compile(keras.optimizers.SGD(0.1), "mse", **options)
        model.fit(x, x[:, :1], batch_size=SIZE, verbose=0)

    origin = warehouse.explain("run").origin
    assert (origin.layer, origin.phase, origin.epoch, origin.data_rows) == (
        "log",
        "forward",
        0,
        [29],
    )
    written = warehouse.repro("run", tmp_path / "repro")
    assert (written["step"], written["caveats"]) == (origin.step, [])
    batch, weights = (np.load(tmp_path / "repro" / f"{name}.npz") for name in ("batch", "weights"))
    np.testing.assert_array_equal(batch["x"][origin.rows], x[[29]])
    kernel = weights[next(name for name in weights if name.endswith("out/kernel"))]
    then = f"step = {origin.step} AND variable LIKE '%kernel'"
    before = f"SELECT weight_norm FROM weight_steps WHERE {then}"
    assert warehouse.sql(before).tuples() == [(pytest.approx(np.linalg.norm(kernel)),)]
    script = tmp_path / "repro" / "repro.py"
    runpy.run_path(str(script))
    assert f"nan at [{origin.rows[0]}, 2] from -1.0" in capfd.readouterr().out
    assert "tfdbg" not in script.read_text()
    with pytest.raises(TfdbgSqlError, match="exists"):
        warehouse.repro("run", tmp_path / "repro")


# What is done to a batch before its logarithm is taken, and the rows that may then be blamed.
FLOWS = {
    "as_it_is": (lambda x: x, [5]),
    "by_rows": (lambda x: tf.tile(tf.reduce_min(x, axis=1)[:, None], [1, SIZE]), [5]),
    "flattened": (lambda x: tf.reshape(x, [-1]), [5]),
    "by_columns": (lambda x: tf.tile(tf.reduce_min(x, axis=0)[:, None], [1, SIZE]), None),
    "transposed": (tf.transpose, None),
    "reversed": (lambda x: x[::-1], None),
    "one_row": (lambda x: tf.tile(x[5][:, None], [1, SIZE]), None),
    "permuted": (lambda x: tf.gather(x, tf.roll(tf.range(SIZE), 1, 0)), None),
    "rotated": (lambda x: tf.concat([x[1:], x[:1]], axis=0), None),
    "all_rows": (lambda x: x * 0 + tf.reduce_min(x), None),
}


@pytest.mark.parametrize(
    ("flow", "is_eager"),
    [*((flow, False) for flow in FLOWS), *((flow, True) for flow in ("by_rows", "reversed"))],
)
def test_rows_are_named_only_where_they_are_the_batchs(recorded, warehouse, flow, is_eager):
    change, rows = FLOWS[flow]
    with recorded():
        weight = tf.Variable(1.0)

        def train(x):
            weight.assign(tf.reduce_mean(tf.math.log(change(x))) * weight)

        train = train if is_eager else tf.function(train)
        for batch in np.split(data(), 6):
            train(tf.constant(batch))

    report = warehouse.explain("run")
    assert (report.origin.op_type, report.origin.step, report.origin.rows) == ("Log", 3, rows)
    assert [", -1, " in example for example in report.examples] == [True] * bool(rows)


@pytest.mark.parametrize(("outlier", "growth", "rows"), [(200.0, 1.0, [5]), (2.2, 3.45, None)])
def test_an_overflow_blames_only_a_row_that_stands_out(recorded, warehouse, outlier, growth, rows):
    with recorded():
        weight = tf.Variable(1.0)

        @tf.function
        def train(x):
            loss = tf.reduce_max(tf.exp(x * weight))
            weight.assign(weight * growth)
            return loss

        for batch in np.split(data(outlier), 6)[:4]:
            train(batch)

    origin = warehouse.explain("run").origin
    assert (origin.op_type, origin.step, origin.rows) == ("Exp", 3, rows)


def test_a_bad_batch_has_its_input_and_column(recorded, warehouse, tmp_path, capfd):
    given = {"age": data(1.0), "income": data(np.nan)}
    with recorded():
        inputs = {name: keras.Input((SIZE,), name=name) for name in given}
        model = keras.Model(inputs, layers.Dense(1)(inputs["age"] + inputs["income"]))
        model.compile("sgd", "mse")
        model.fit(given, given["age"][:, 0], batch_size=SIZE, shuffle=False, verbose=0)

    report = warehouse.explain("run")
    assert (report.origin.step, report.origin.rows, report.origin.data_rows) == (3, [5], [29])
    assert report.reason.endswith("It is in `x['income']`, column 2, row 5 of the batch.")
    assert run(warehouse, "repro", "run", tmp_path / "repro").exit_code == 0
    runpy.run_path(str(tmp_path / "repro" / "repro.py"))
    assert "nan at [5, 2]" in capfd.readouterr().out


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_constant_beyond_float16(recorded, warehouse):
    @tf.function
    def masked(padding):
        return tf.reduce_sum(padding * -1e9)

    @tf.function
    def on_purpose(padding):
        return tf.reduce_sum(padding * float("-inf"))

    for function in (masked, on_purpose):
        with recorded(function.__name__):
            function(tf.constant([0, 1], tf.float16))

    assert warehouse.explain("masked").reason.startswith("The constant 1e9 at test_culprits.py")
    assert "float16" not in warehouse.explain("on_purpose").reason


@pytest.mark.parametrize("is_hidden", [True, False])
def test_a_where_that_hides_a_value_from_the_loss_only(recorded, warehouse, is_hidden):
    with recorded():
        weight = tf.Variable([-1.0, 4.0])

        @tf.function
        def train():
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.where(weight > (0 if is_hidden else -5), weight**1.5, 0.0))
            weight.assign_sub(tape.gradient(loss, weight))

        train()

    assert ("tf.where(ok, f(tf.where(" in warehouse.explain("run").reason) == is_hidden


def test_repro_says_why_it_has_nothing(warehouse_of, tmp_path):
    warehouse = warehouse_of("log_of_zero", "loop_v2")
    with pytest.raises(
        TfdbgSqlError, match="did not keep its batch and weights: only `tfdbg-sql record`"
    ):
        warehouse.repro("log_of_zero", tmp_path / "repro")
    with pytest.raises(TfdbgSqlError, match="no harm to reproduce"):
        warehouse.repro("loop_v2", tmp_path / "repro")
    assert not (tmp_path / "repro").exists()


def test_a_nan_in_predict_is_not_put_into_training(recorded, warehouse):
    with recorded(watch=True):
        model = keras.Sequential([keras.Input((SIZE,)), Log(), layers.Dense(1)])
        model.compile("sgd", "mse")
        model.fit(data(1.0), data(1.0)[:, 0], batch_size=SIZE, verbose=0)
        model.predict(data(), batch_size=SIZE, verbose=0)

    report = warehouse.explain("run")
    origin = report.origin
    assert (origin.step, origin.epoch, origin.rows, origin.data_rows) == (3, None, [5], None)
    assert report.reason.startswith("This was in `predict`")


class Doubler(keras.Model):
    def __init__(self):
        super().__init__()
        self.out = layers.Dense(1, name="out")

    def call(self, x):
        return self.out(x * 2)  # doubled


@pytest.mark.parametrize(
    ("watch", "at_once", "batch"), [(True, 1, "batch 29"), (False, 4, "one of batches 28 to 31")]
)
def test_a_nan_in_validation_has_its_batch(recorded, warehouse, line_of, watch, at_once, batch):
    x = data(1.0)
    with recorded(watch=watch):
        model = Doubler()
        model.compile("sgd", "mse", steps_per_execution=at_once)
        held_out = {"validation_data": (data(np.nan), x[:, 0]), "validation_batch_size": 1}
        model.fit(x, x[:, 0], batch_size=SIZE, verbose=0, **held_out)

    reason = warehouse.explain("run").reason
    assert reason.startswith(f"This was in {batch} of the validation after that step")
    # Keras traces the model to build it too.
    at_line = warehouse.query("why_not_run", run="run", line=line_of("doubled")).dicts()
    assert at_line[0]["reason"] == "ran"


def test_a_second_fit_on_a_slice_names_a_weight_and_the_row(recorded, warehouse):
    x = data(np.nan)
    with recorded(watch=True):
        model = keras.Sequential([keras.Input((SIZE,)), layers.Dense(1, name="out")])
        model.compile(keras.optimizers.SGD(momentum=0.9), "mse")
        model.fit(x[:24], x[:24, 0], batch_size=SIZE, verbose=0)
        model.fit(x[24:], x[24:, 0], sample_weight=np.ones(24), batch_size=SIZE, verbose=0)

    report = warehouse.explain("run")
    assert report.origin.data_rows == [5]
    assert "out/kernel`" in report.harm
    assert "SGD" not in report.harm


def test_the_batch_of_an_eager_step_outlasts_the_write_of_a_seed(recorded, warehouse, tmp_path):
    with recorded():
        model = keras.Sequential([keras.Input((SIZE,)), layers.Dropout(0.1), layers.Dense(1)])
        for x in tf.data.Dataset.from_tensor_slices(data()).batch(SIZE):
            float(tf.reduce_mean(model(x, training=True)) + tf.reduce_mean(tf.math.log(x)))

    warehouse.repro("run", tmp_path / "repro")
    [batch] = np.load(tmp_path / "repro" / "batch.npz").values()
    np.testing.assert_array_equal(batch, np.split(data(), 6)[3])


def test_an_eager_harm_names_a_weight_and_not_the_optimizers_state(recorded, warehouse):
    with recorded():
        weight = (tf if IS_KERAS_2 else keras).Variable(np.float32([1, 0]), name="gain")
        optimizer = keras.optimizers.SGD(0.1, momentum=0.9)
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.sqrt(weight))
        optimizer.apply_gradients([(tape.gradient(loss, weight), weight)])
    assert "the variable `gain`" in warehouse.explain("run").harm


def test_a_dropouts_own_select_is_not_taken_for_the_users_guard(recorded, warehouse):
    x = data(bad=1.0)
    x[5] = 0
    norm = layers.Lambda(lambda v: v / (1 + tf.sqrt(tf.reduce_sum(v * v, 1, keepdims=True))))
    with recorded():
        model = keras.Sequential(
            [layers.Dense(4, use_bias=False), norm, layers.Dropout(0.1), layers.Dense(1)]
        )
        model.compile("sgd", "mse", jit_compile=True)
        model.fit(x, x[:, :1], batch_size=SIZE, shuffle=False, verbose=0)
    report = warehouse.explain("run")
    assert (report.verdict, "root at zero" in report.reason) == ("found", True)
    assert "tf.where" not in report.reason


@pytest.mark.skipif(IS_KERAS_2, reason="it has no keras.ops.select")
def test_a_guard_need_not_be_spelled_where(recorded, warehouse):
    @tf.function
    def step(weight):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(keras.ops.select([weight > 0], [tf.math.log(weight)], 0.0))
        weight.assign_sub(tape.gradient(loss, weight))
        return loss

    with recorded():
        step(tf.Variable([0.0, 1.0]))
    assert "tf.where" in warehouse.explain("run").reason


def test_weights_that_are_loaded_are_no_batch(recorded, warehouse):
    with recorded():
        model = keras.Sequential([keras.Input((4,)), layers.Dense(8), layers.Dense(1)])
        weights = model.get_weights()
        weights[0][2] = np.nan
        model.set_weights(weights)
        model.compile("adam", "mse")
        model.fit(np.ones((8, 4)), np.ones((8, 1)), verbose=0)
    report = warehouse.explain("run")
    assert (report.verdict, report.origin.step, report.examples) == ("found", 0, [])
    assert report.reason.endswith("straight into a variable, as when weights are loaded.")


@pytest.mark.parametrize("watch", [False, True])
def test_a_model_that_was_spoilt_before_the_recording(recorded, warehouse, watch):
    model = keras.Sequential([keras.Input((SIZE,)), layers.Dense(1, name="out")], name="net")
    model.compile("sgd", "mse")
    model.fit(data(np.nan), data()[:, :1], verbose=0)
    with recorded(watch=watch):
        model.fit(data(), data()[:, :1], verbose=0)
    reason = warehouse.explain("run").reason
    assert (
        f"`{weight_path('net', 'out/kernel')}` already held NaN when the recording began" in reason
    )


def test_a_variable_that_is_spoilt_unseen_is_not_said_to_have_been_so_before(recorded, warehouse):
    weight, total = tf.Variable([1.0, 2.0]), tf.Variable([1.0, 2.0])

    def spoil():
        weight.assign(tf.math.log(-weight))
        return 0.0

    with recorded():
        tf.function(lambda: tf.py_function(spoil, [], tf.float32))()
        total.assign_add(2 * weight)
    report = warehouse.explain("run")
    assert (report.verdict, "recording began" in report.reason) == ("suspected", False)


@pytest.mark.parametrize("is_called", [False, True])
def test_an_earlier_models_weights_do_not_take_the_names_of_the_guilty_ones(
    recorded, warehouse, tmp_path, is_called
):
    def build():
        return keras.Sequential([keras.Input((SIZE,)), layers.Dense(1, name="out")], name="twin")

    earlier = build()
    with recorded():
        model = build()
        if is_called:
            earlier(np.ones((1, SIZE)))
        with tf.GradientTape():
            tf.reduce_sum(model(tf.math.log(np.split(data(), 6)[3])))
    warehouse.repro("run", tmp_path / "repro")
    kept = np.load(tmp_path / "repro" / "weights.npz")
    np.testing.assert_array_equal(kept[weight_path("twin", "out/kernel")], model.get_weights()[0])
    np.testing.assert_array_equal(
        kept[weight_path("twin", "out/kernel_1")], earlier.get_weights()[0]
    )
