"""Each op has the layer that the user made, its phase, and the user's own line."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

from tests.record.dumps import tensorflows_recording
from tests.versions import IS_KERAS_2

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]

X = np.random.default_rng(0).normal(size=(4, 3, 2)).astype("float32")


def fit(model):
    model.compile("sgd", "mse", metrics=["mae"], jit_compile=False)
    model.fit(X, X[:, 0, :1], verbose=0)


def rows(warehouse, sql):
    return set(warehouse.sql(sql).tuples())


class Block(layers.Layer):
    def __init__(self, name):
        super().__init__(name=name)
        self.inner = layers.Dense(2, name="inner")

    def call(self, x):
        return tf.sin(self.inner(x))  # block


def test_a_functional_model_with_nested_shared_and_recurrent_layers(recorded, warehouse, line_of):
    with recorded():
        x = keras.Input((3, 2))
        shared = layers.Dense(2, name="shared")  # shared
        y = Block("upper")(Block("lower")(shared(shared(x))))
        y = layers.GRU(1, name="memory")(y)  # gru
        fit(keras.Model(x, y, name="net"))

    products = "FROM tensors WHERE op_type = 'MatMul' OR op_type LIKE 'BatchMatMul%'"
    places = {
        ("net/shared", "Dense", line_of("shared")),
        ("net/lower/inner", "Dense", line_of("block")),
        ("net/upper/inner", "Dense", line_of("block")),
        ("net/memory", "GRU", line_of("gru")),
    }
    columns = "phase, layer_path, layer_class, coalesce(forward_line, line)"
    expected = {(phase, *place) for phase in ("forward", "backward") for place in places}
    assert rows(warehouse, f"SELECT {columns} {products}") == expected
    phases = {"data", "forward", "loss", "backward", "update", "metric"}
    assert rows(warehouse, "SELECT phase FROM tensors") >= {(phase,) for phase in phases}
    assert rows(warehouse, "SELECT phase FROM tensors WHERE op_type = 'Abs'") == {("metric",)}
    made = "SELECT line, config ->> 'units' FROM layers WHERE layer = 'memory'"
    assert rows(warehouse, made) == {(line_of("gru"), "1")}
    owners = rows(warehouse, "SELECT layer_path FROM weight_steps")
    assert owners == {place[:1] for place in places}


class Pair(keras.Model):
    def __init__(self):
        super().__init__()
        self.first, self.second = layers.Dense(2), layers.Dense(1)

    def call(self, x):
        hidden = self.first(x[:, 0])  # first
        return self.second(hidden)  # second


def test_names_hold_across_runs_though_keras_counts_on(recorded, warehouse, line_of):
    for name in ("one", "two"):
        with recorded(name):
            fit(Pair())  # pair

    for run in ("one", "two"):
        forward = f"FROM tensors WHERE run = '{run}' AND op_type = 'MatMul' AND phase = 'forward'"
        places = {("pair/dense", line_of("first")), ("pair/dense_1", line_of("second"))}
        assert rows(warehouse, f"SELECT layer_path, line {forward}") == places
        kernels = (
            f"SELECT variable FROM weight_steps WHERE run = '{run}' AND variable LIKE '%kernel'"
        )
        assert rows(warehouse, kernels) == {("pair/dense/kernel",), ("pair/dense_1/kernel",)}
    assert rows(warehouse, "SELECT line FROM layers WHERE layer = 'pair'") == {(line_of("pair"),)}


class Scale(tf.Module):
    def __init__(self, name):
        super().__init__(name=name)
        self.factor = tf.Variable(2.0)

    def __call__(self, x):
        return tf.tanh(x * self.factor)


@pytest.mark.parametrize("wrap", [tf.function, lambda train: train], ids=["function", "eager"])
def test_modules_in_a_loop_of_the_users(recorded, warehouse, wrap):
    with recorded():
        early, late = Scale("early"), Scale("late")

        @wrap
        def train(x):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.square(late(early(x))))
            for module, gradient in zip(
                (early, late), tape.gradient(loss, [early.factor, late.factor]), strict=True
            ):
                module.factor.assign_sub(gradient / 10)

        for _ in range(2):
            train(X)

    wanted = "op_type IN ('Tanh', 'TanhGrad', 'Square', 'RealDiv')"
    assert rows(warehouse, f"SELECT op_type, layer, phase FROM tensors WHERE {wanted}") == {
        *(("Tanh", name, "forward") for name in ("early", "late")),
        *(("TanhGrad", name, "backward") for name in ("early", "late")),
        ("Square", None, "loss"),
        ("RealDiv", None, "update"),
    }


def test_tensorflows_own_dump_has_what_the_name_scopes_tell(tmp_path, warehouse):
    parts = [keras.Input((3, 2)), layers.Flatten(), Block("block"), layers.Dense(1, name="out")]
    with tensorflows_recording(tmp_path / "run"):
        fit(keras.Sequential(parts, name="net"))
    warehouse.ingest(tmp_path / "run")

    found = rows(warehouse, "SELECT layer, phase FROM tensors WHERE op_type = 'MatMul'")
    assert found == {
        (layer, phase) for layer in ("inner", "out") for phase in ("forward", "backward")
    }
    assert rows(warehouse, "SELECT basis FROM layers") == {("inferred: by name scope",)}


def test_an_operation_of_a_functional_model_has_its_own_line(recorded, warehouse, line_of):
    with recorded():
        x = keras.Input((3, 2))
        cos = tf.cos if IS_KERAS_2 else keras.ops.cos
        y = cos(layers.Dense(1)(x[:, 0]))  # first cosine
        y = cos(y)  # second cosine
        fit(keras.Model(x, y))

    lines = rows(warehouse, "SELECT line FROM tensors WHERE op_type = 'Cos'")
    assert lines == {(line_of("first cosine"),), (line_of("second cosine"),)}


def test_a_model_that_is_loaded_again_keeps_one_row_for_each_layer(recorded, warehouse, line_of):
    for name, rate in ("old", 0.2), ("new", 0.3):
        keras.backend.clear_session()  # As in a new process, Keras's names begin anew.
        keras.utils.set_random_seed(0)
        with recorded(name):
            dropout = layers.Dropout(rate, name="drop")  # dropout
            model = keras.Sequential(
                [keras.Input((3, 2)), layers.Flatten(), dropout, layers.Dense(1)]
            )
            fit(model)
            loaded = keras.layers.deserialize(keras.layers.serialize(model))
            loaded.predict(X, verbose=0)
    found = warehouse.sql("SELECT layer, line FROM layers WHERE run = 'new' ORDER BY position")
    assert [layer for layer, _ in found.tuples()] == ["sequential", "flatten", "drop", "dense"]
    assert ("drop", line_of("dropout")) in found.tuples()
    changes = warehouse.query("setting_changes", baseline="old", candidate="new")
    assert changes.tuples() == [("drop", "sequential/drop", "rate", "0.2", "0.3")]


def test_so_it_does_when_keras_has_numbered_other_layers_before(recorded, warehouse):
    keras.Sequential([layers.Flatten(), layers.Dense(1)])  # As a notebook's first run leaves it.
    with recorded():
        model = keras.Sequential([keras.Input((3, 2)), layers.Flatten(), layers.Dense(1)])
        fit(model)
        keras.layers.deserialize(keras.layers.serialize(model)).predict(X, verbose=0)
    found = warehouse.sql("SELECT layer_path FROM layers ORDER BY position").tuples()
    assert found == [("sequential",), ("sequential/flatten",), ("sequential/dense",)]


@pytest.mark.parametrize("given", [(1,), (1, 2, 3)])
def test_no_layer_is_numbered_onto_a_name_that_was_given(recorded, warehouse, given):
    keras.backend.clear_session()
    layers.Dense(1), layers.Dense(1)  # So Keras goes on with dense_2.
    with recorded():
        named = [layers.Dense(4, name=f"dense_{number}") for number in given]
        keras.Sequential([layers.Flatten(), *named], name="teacher").predict(X, verbose=0)
        mixed = [layers.Flatten(), layers.Dense(2, name="dense_1"), layers.Dense(1)]
        fit(keras.Sequential(mixed, name="student"))
    found = warehouse.sql("SELECT layer_path FROM layers WHERE layer_class = 'Dense'").tuples()
    expected = [f"teacher/dense_{number}" for number in given]
    assert sorted(path for (path,) in found) == ["student/dense_1", "student/dense_2", *expected]


def test_layers_on_top_of_a_loaded_model_keep_kerass_names(recorded, warehouse):
    keras.backend.clear_session()
    layers.Dense(1), layers.Dense(1), layers.Dense(1)
    with recorded():
        loaded = layers.Dense(4, name="dense_1")
        fit(keras.Sequential([layers.Flatten(), loaded, layers.Dense(1)]))
    found = warehouse.sql("SELECT layer FROM layers WHERE layer_class = 'Dense' ORDER BY 1")
    assert found.tuples() == [("dense_1",), ("dense_3",)]


def test_a_given_name_that_is_in_no_ones_way_lets_the_others_be_renumbered(recorded, warehouse):
    keras.backend.clear_session()
    layers.Dense(1)
    with recorded():
        wide = layers.Dense(4, name="dense_128")
        fit(keras.Sequential([layers.Flatten(), wide, layers.Dense(1)]))
    found = warehouse.sql("SELECT layer FROM layers WHERE layer_class = 'Dense' ORDER BY 1")
    assert found.tuples() == [("dense",), ("dense_128",)]
