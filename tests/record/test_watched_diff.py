"""What a watched or sampled run left out is never taken for a difference between two runs."""

import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import recording
from tfdbg_sql import log
from tfdbg_sql.record.steps import mark_step

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]


def drift(at=None, noise=0.0):
    """As under Keras, each tenth step ends with two more calls, of another function."""
    tf.random.set_seed(0)
    weight = tf.Variable(1.0)
    validate = tf.function(lambda x: tf.abs(weight - x))

    @tf.function
    def train(x):
        jitter = tf.random.uniform(()) * noise if noise else 0.0
        return weight.assign_add(0.1 * (x - weight) + jitter)

    for step in range(30):
        mark_step(step)
        train(tf.constant(9.0 if step == at else 2.0))
        for batch in range(2 * (step % 10 == 9)):
            validate(tf.constant(float(batch)))


@pytest.mark.parametrize(
    ("baseline", "candidate", "program", "expected"),
    [
        ({}, {"watch": True}, {}, ("identical", None, None)),
        ({"every": 10}, {}, {}, ("identical", None, None)),
        ({"watch": True}, {"watch": True}, {"at": 13}, ("different", 13, "result")),
        ({"every": 10}, {"every": 10}, {"at": 23}, ("different", 23, "result")),
        ({"every": 10}, {"every": 10}, {"at": 20}, ("different", 20, "input")),
        ({}, {"watch": True}, {"noise": 1.0}, ("incomparable", None, None)),
    ],
)
def test_diff_claims_only_what_the_runs_show(
    tmp_path, warehouse, baseline, candidate, program, expected
):
    with recording(tmp_path / "old", **baseline):
        drift(noise=program.get("noise", 0.0))
    with recording(tmp_path / "new", **candidate):
        drift(**program)
    warehouse.ingest(tmp_path / "old", tmp_path / "new")

    report = warehouse.diff("old", "new")

    origin = report.origin or {}
    assert (report.verdict, origin.get("step"), origin.get("cause")) == expected
    assert report.added_ops == report.removed_ops == []


class Noise(tf.keras.layers.Layer):
    """As Keras 2's dropout, it keeps no seed in a variable, so a replay draws other numbers."""

    def call(self, x):
        noisy = x + tf.random.normal(tf.shape(x))
        log("noisy", tf.reduce_mean(noisy))
        return noisy


class Shift(tf.keras.layers.Layer):
    def call(self, x):
        log("noisy", tf.reduce_mean(x))
        return x + 1


class Decayed(tf.keras.Sequential):
    """Reports another loss than it differentiates."""

    def train_step(self, batch):
        with tf.GradientTape() as tape:
            error = tf.reduce_mean(tf.square(self(batch[0]) - batch[1]))
            loss = error + tf.nn.l2_loss(self.trainable_weights[0])
        self.optimizer.apply_gradients(
            zip(tape.gradient(loss, self.trainable_weights), self.trainable_weights, strict=True)
        )
        return {"loss": error}


def noisy_fit(
    rate=0.01, row=None, seed=0, kind=tf.keras.Sequential, noise=Noise, test=1, epochs=1, **options
):
    tf.keras.backend.clear_session()
    tf.keras.utils.set_random_seed(seed)
    x = np.linspace(-1, 1, 192, dtype="float32").reshape(96, 2)
    y = x.sum(axis=1, keepdims=True)
    if row is not None:
        x[row] += 3
    model = kind([tf.keras.Input((2,)), noise(), tf.keras.layers.Dense(1)])
    model.compile(tf.keras.optimizers.SGD(rate), "mse", jit_compile=False, **options)
    model.fit(x, y, batch_size=8, epochs=epochs, shuffle=False, verbose=0)
    model.evaluate(x * test, y, verbose=0)


def store_fits(tmp_path, warehouse, **programs):
    for name, program in programs.items():
        with recording(tmp_path / name, watch="full" not in name):
            noisy_fit(**program)
        warehouse.ingest(tmp_path / name)


def test_a_fit_whose_replay_drew_other_numbers_is_compared_by_its_own_figures(tmp_path, warehouse):
    changed = {"rate": {"rate": 0.05}, "row": {"row": 5 * 8}, "seed": {"seed": 1}}
    store_fits(tmp_path, warehouse, old={}, test={"test": 5}, **changed)

    for name, expected in {
        "rate": ("different", 0, "learning_rate"),
        "seed": ("different", 0, "loss"),
        "row": ("different", 5, "loss"),
        "test": ("different", 0, None),
    }.items():
        report = warehouse.diff("old", name)
        origin = report.origin or {}
        assert (report.verdict, origin.get("step"), origin.get("signal_name")) == expected
        assert (report.compared_by, report.compared_count, report.steps) == ("scalars", 0, [])
        assert any("no tensor or weight was compared" in text for text in report.unseen)
        assert not any("no recorded match" in text for text in report.caveats)
        assert any("not seeded alike" in text for text in report.caveats) == (name == "seed")
    assert "evaluate" in warehouse.diff("old", "test").origin["function_name"]
    assert not warehouse.query("tensor_differences", baseline="old", candidate="rate").dicts()


@pytest.mark.parametrize(
    "programs",
    [
        {"old": {}, "same": {}},
        {"full": {"kind": Decayed}, "watched": {"kind": Decayed}},
        {"single": {}, "grouped": {"steps_per_execution": 3}},
        {"full": {}, "grouped": {"steps_per_execution": 3}},
        {"plain": {}, "measured": {"metrics": ["cosine_similarity"]}},
        {"short": {}, "long": {"epochs": 2}},
    ],
    ids="-".join,
)
def test_scalars_that_agree_or_mean_other_things_give_no_verdict(tmp_path, warehouse, programs):
    store_fits(tmp_path, warehouse, **programs)

    assert warehouse.diff(*programs).verdict == "incomparable"
    assert warehouse.diff(*reversed(programs)).verdict == "incomparable"


def test_a_faithful_run_and_one_that_is_not_part_at_their_first_result(tmp_path, warehouse):
    store_fits(tmp_path, warehouse, noisy={}, plain={"noise": Shift})

    for pair in (("noisy", "plain"), ("plain", "noisy")):
        assert warehouse.diff(*pair).origin["step"] == 0


def test_diff_names_the_changed_op_of_an_eager_run_that_nothing_was_left_out_of(
    tmp_path, warehouse
):
    for name, activation in ("old", tf.tanh), ("new", tf.sigmoid):
        with recording(tmp_path / name, watch=True):
            weight = tf.Variable(1.0)
            for _ in range(3):
                with tf.GradientTape() as tape:
                    loss = activation(weight) * 2
                weight.assign_sub(tape.gradient(loss, weight))
    warehouse.ingest(tmp_path / "old", tmp_path / "new")

    changes = warehouse.query("op_changes", baseline="old", candidate="new").dicts()
    assert "Sigmoid" in {change["op_type"] for change in changes}


def test_the_pipeline_of_an_eager_run_is_not_said_never_to_have_run(tmp_path, warehouse):
    for name, watch in ("old", False), ("run", True):
        with recording(tmp_path / name, watch=watch):
            weight = tf.Variable(1.0)
            for root in tf.data.Dataset.from_tensor_slices([1.0, 4.0, 9.0]).map(tf.sqrt):
                with tf.GradientTape() as tape:
                    loss = weight * root
                weight.assign_sub(tape.gradient(loss, weight))
    warehouse.ingest(tmp_path / "old", tmp_path / "run")

    [sqrt] = warehouse.query("why_not_run", run="run", op="Sqrt").dicts()
    assert sqrt["reason"] == "not_recorded"
    [caveat] = warehouse.explain("run").caveats
    assert "tf.data pipelines were not traced" in caveat
    assert warehouse.diff("old", "run").verdict == "identical"


def test_eager_ops_that_a_watched_run_lacks_are_no_changes(tmp_path, warehouse):
    train = tf.function(tf.reduce_sum)
    for name, watch in ("old", False), ("new", True):
        with recording(tmp_path / name, watch=watch):
            for step in range(30):
                kind = tf.float64 if 0 < step < 29 else tf.float32  # In the steps left out.
                if step:
                    tf.sqrt(tf.ones(3, kind))
                train(tf.ones(3))
    warehouse.ingest(tmp_path / "old", tmp_path / "new")

    assert not warehouse.query("op_changes", baseline="old", candidate="new").dicts()
