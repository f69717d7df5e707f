"""`with tfdbg_sql.record()`, and the answers that only its dumps can give."""

import inspect
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from typer.testing import CliRunner

import tfdbg_sql
from tfdbg_sql.cli.app import app

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TFDBG_SQL_DB", raising=False)


def ask(*words):
    return json.loads(CliRunner().invoke(app, [*words, "--format", "json"]).stdout)


def train(depth=2, activation=tf.tanh, epsilon=1e-5):
    rng = np.random.default_rng(1)
    kernels = [tf.Variable(rng.normal(0, 0.3, (8, 8)), dtype=tf.float32) for _ in range(depth)]

    @tf.function
    def train_step(x, y):
        with tf.GradientTape() as tape:
            for kernel in kernels:
                x = activation(x @ kernel)
            x = x * tf.math.rsqrt(tf.reduce_mean(x * x, 1, keepdims=True) + epsilon)  # EPSILON
            loss = tf.reduce_mean(tf.square(x - y))
        for kernel, gradient in zip(kernels, tape.gradient(loss, kernels), strict=True):
            kernel.assign_sub(0.05 * gradient)
        return loss

    for _ in range(8):
        train_step(*rng.normal(size=(2, 16, 8)).astype("float32"))


def test_check_sees_a_vanishing_gradient_and_passes_a_healthy_run():
    with tfdbg_sql.record(name="deep"):
        train(depth=12, activation=tf.sigmoid)
    with tfdbg_sql.record(name="shallow"):
        train()

    def warnings(run):
        return {found["rule"] for found in ask("check", run) if found["severity"] != "info"}

    assert "vanishing_gradients" in warnings("deep")
    assert warnings("shallow") == set()


def test_diff_finds_a_changed_constant():
    for name, epsilon in (("before", 1e-5), ("after", 1e-2)):
        with tfdbg_sql.record(name):
            train(epsilon=epsilon)

    origin = ask("diff", "before", "after")["origin"]
    assert (origin["op_type"], origin["step"]) == ("Const", 0)
    assert origin["code"].endswith("# EPSILON")


def test_explain_shows_the_leap_before_an_overflow(capsys):
    keras = tf.keras
    keras.utils.set_random_seed(0)
    x = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(1)])
    rate = keras.optimizers.schedules.PiecewiseConstantDecay([2], [0.01, 1e25])
    model.compile(keras.optimizers.SGD(rate), "mse")

    with tfdbg_sql.record():
        model.fit(x, x[:, :1], batch_size=16, epochs=3, verbose=0)

    origin = ask("explain")["origin"]
    assert (origin["op_type"], origin["step"]) in [("Square", 4), ("SquaredDifference", 4)]
    assert "step 3" in capsys.readouterr().out


def test_bad_numpy_input_of_an_eager_loop_ends_the_block(capsys):
    w = tf.Variable([1.0])
    with tfdbg_sql.record("dump", stop_at_harm=True, tags={"a": "b"}, db="my.duckdb") as recording:
        for step, value in enumerate([1.0, np.nan, 2.0], 10):
            tfdbg_sql.mark_step(step)
            w.assign(tf.multiply(w, np.float32([value])))

    origin = ask("explain", "--db", "my.duckdb")["origin"]
    assert (step, origin["op_type"], origin["step"]) == (11, "_EagerConst", 11)
    assert (recording.run, recording.dump.name) == ("dump", "dump")
    assert recording.explanation.verdict == "found"
    assert "tf.multiply(w" in capsys.readouterr().out
    assert tfdbg_sql.Warehouse("my.duckdb").runs({"a": "b"}).dicts()


def test_exception_is_explained_and_goes_on():
    checked = tf.function(lambda x: tf.debugging.check_numerics(tf.sqrt(x), "bad"))
    with pytest.raises(tf.errors.InvalidArgumentError), tfdbg_sql.record():
        for step, value in ((5, 1.0), (6, -1.0)):
            tfdbg_sql.mark_step(step)
            checked(np.float32([value]))

    origin = ask("explain")["origin"]
    assert (origin["op_type"], origin["step"]) == ("Sqrt", 6)


def test_empty_and_nested_blocks(tmp_path, capsys):
    with tfdbg_sql.record("outer") as outer, tfdbg_sql.record("inner"):
        pass

    assert outer.run is None
    assert not list(tmp_path.iterdir())
    assert "Already recording" in capsys.readouterr().err


@pytest.mark.parametrize("first", ["import tfdbg_sql.record.steps as steps", "pass"])
def test_public_names_work_in_any_import_order_and_stay_light(first):
    program = f"""
{first}
import sys, tfdbg_sql
from tfdbg_sql import mark_step, record
import tfdbg_sql.record.folders as folders
mark_step(3)
assert callable(record) and record is tfdbg_sql.record and folders.claim
assert not {{"tensorflow", "duckdb", "numpy"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert "stop_at_harm" in inspect.signature(tfdbg_sql.record).parameters


def test_an_older_dump_below_the_folder_is_not_taken_for_the_recording(dumps, tmp_path):
    shutil.copytree(dumps / "log_of_zero", tmp_path / "logs" / "yesterday")
    with tfdbg_sql.record("logs", name="today") as recording:
        tf.sin(1.0)
    assert (recording.run, recording.explanation.verdict) == ("today", "clean")
    assert [run["name"] for run in ask("runs")] == ["today"]


def test_a_lake_is_refused_before_the_program_runs(dumps, tmp_path):
    warehouse = tfdbg_sql.Warehouse("one.duckdb")
    warehouse.ingest(dumps / "backward_sqrt_eager")
    warehouse.export("lake")
    with pytest.raises(tfdbg_sql.TfdbgSqlError, match="into a lake"), tfdbg_sql.record(db="lake"):
        pytest.fail("the block ran")
    (tmp_path / "script.py").write_text("open('ran', 'w')")
    refused = CliRunner().invoke(app, ["record", "--db", "lake", "script.py"])
    assert (refused.exit_code, (tmp_path / "ran").exists()) == (2, False)
