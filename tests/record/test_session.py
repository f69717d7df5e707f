import itertools
import linecache
import runpy
import shutil
import threading

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context, execute

from tests.record.dumps import Dump, recording
from tfdbg_sql.record import hooks, summaries

pytestmark = pytest.mark.slow


def sizes(folder):
    return {path.name: path.stat().st_size for path in folder.iterdir()}


def test_arguments_are_traced_first_at_each_call_even_if_no_op_has_an_output(tmp_path):
    with recording(tmp_path):
        w = tf.Variable([0.0])
        store = tf.function(lambda features: w.assign(features, read_value=False) and None)
        double = tf.function(lambda a, b: a * b)
        for value in (1.0, np.nan):
            store(np.array([value], "float32"))
        double(np.ones(2), np.ones(2))
    dump = Dump(tmp_path)

    assert list(np.isnan(dump.traced("features")).ravel()) == [False, True]
    assert [trace.op_name for trace in dump.traces[-3:]] == ["a", "b", "mul"]


def test_every_input_of_an_eager_op_has_a_recorded_maker(tmp_path):
    with recording(tmp_path):
        x = tf.constant([1.0, np.nan])
        tf.exp(tf.identity(x + x))
    ops = [event.execution for event in Dump(tmp_path).executions]

    assert [op.op_type for op in ops] == ["_EagerConst", "AddV2", "Identity", "Exp"]
    for maker, user in itertools.pairwise(ops):
        assert set(user.input_tensor_ids) == set(maker.output_tensor_ids)


def test_backward_function_of_an_outer_tape_is_traced(tmp_path):
    with recording(tmp_path):
        x = tf.constant(0.0)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.function(lambda x: tf.sqrt(x))(x)
        tape.gradient(y, x)
    dump = Dump(tmp_path)

    assert [t.values for t in dump.traces if t.op_type == "SqrtGrad"] == [np.inf]
    assert all(dump.ran(name)[0].execution.graph_id for name in ("__forward", "__backward"))


def test_call_that_raises_is_recorded(tmp_path):
    checked = tf.function(lambda x: tf.debugging.check_numerics(tf.math.log(x), "bad"))
    with recording(tmp_path), pytest.raises(tf.errors.InvalidArgumentError):
        checked(np.float32(-1))

    assert [e.execution.num_outputs for e in Dump(tmp_path).ran("__inference")] == [0]


def test_variables_are_named_by_their_handles(tmp_path):
    earlier = tf.Variable(1.0, name="earlier")
    with recording(tmp_path):
        layer = tf.keras.layers.Dense(2, name="head")
        layer(tf.ones((1, 1)))
    dump = Dump(tmp_path)
    names = dump.annotations("variable")

    handles = [str(event.execution.output_tensor_ids[0]) for event in dump.ran("VarHandleOp")]
    assert [names[handle] for handle in handles] == ["head/kernel", "head/bias"]
    assert names[str(earlier.handle._id)] == "earlier"


def test_source_of_a_notebook_cell_is_kept(tmp_path, monkeypatch):
    name, cell = "<ipython-input-3-ab12>", "x = tf.ones(2)\ntf.exp(x)\n"
    monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
    with recording(tmp_path):
        exec(compile(cell, name, "exec"), {"tf": tf})

    assert Dump(tmp_path).sources[name] == cell.splitlines()


def test_threads_are_recorded(tmp_path):
    with recording(tmp_path):
        thread = threading.Thread(target=lambda: tf.exp(1.0))
        thread.start()
        thread.join()

    assert len(Dump(tmp_path).ran("Exp")) == 1


def test_op_filter(tmp_path):
    with recording(tmp_path, op_regex="Log|Exp"):
        tf.function(lambda x: tf.sin(tf.math.log(x)))(tf.exp(tf.cos(1.0)))
    dump = Dump(tmp_path)

    assert [trace.op_type for trace in dump.traces] == ["Log"]
    assert [e.execution.op_type for e in dump.executions if e.execution.tensor_protos] == ["Exp"]
    assert dump.annotations("recorder")["op_regex"] == "Log|Exp"


@pytest.mark.parametrize("used_before", [True, False])
def test_function_is_recorded_only_within_the_recording(tmp_path, used_before):
    wave, x = tf.function(lambda x: tf.sin(x), jit_compile=True), tf.ones(2)
    if used_before:
        wave(x)
    with recording(tmp_path):
        wave(x)
    written = sizes(tmp_path)
    wave(x)
    dump = Dump(tmp_path)

    assert len(dump.traced("Sin")) == 1
    assert sizes(tmp_path) == written
    assert wave.get_concrete_function(x).function_def.attr["_XlaMustCompile"].b
    assert not context.context().op_callbacks
    assert execute.execute is execute.quick_execute


def test_whole_values_are_recorded_without_xla_and_that_is_said(tmp_path, capsys):
    with recording(tmp_path, mode="FULL_TENSOR"):
        tf.function(lambda x: -x, jit_compile=True)(tf.ones(40))
    dump = Dump(tmp_path)

    np.testing.assert_equal(dump.traced("Neg"), [[-1.0] * 40])
    assert dump.annotations("recorder")["xla_disabled"] == "true"
    assert "XLA compilation is off" in capsys.readouterr().err


def test_what_was_traced_within_the_recording_still_works_after_it(tmp_path):
    with recording(tmp_path):
        data = tf.data.Dataset.from_tensors(1.0).map(lambda x: tf.sin(x))

    assert list(data.as_numpy_iterator()) == [pytest.approx(np.sin(1))]


def test_saved_model_holds_no_debug_ops(tmp_path):
    module = tf.Module()
    module.wave = tf.function(lambda x: tf.sin(x))
    with recording(tmp_path / "dump"):
        module.wave(tf.ones(2))
        tf.saved_model.save(module, str(tmp_path / "model"))
    saved = (tmp_path / "model/saved_model.pb").read_bytes()

    assert b"Sin" in saved
    assert b"DebugIdentityV2" not in saved


def test_folder_can_be_used_again(tmp_path):
    folder = tmp_path / "dump"
    for op in (tf.sin, tf.cos):
        with recording(folder):
            op(1.0)
    assert Dump(folder).ran("Sin")
    assert Dump(folder / "dump-2").ran("Cos")

    shutil.rmtree(folder)
    with recording(folder):
        tf.function(lambda x: tf.exp(x))(tf.ones(1))
    assert Dump(folder).traced("Exp")


def test_program_may_use_tensorflows_recorder_too(tmp_path):
    tf.debugging.experimental.enable_dump_debug_info(str(tmp_path / "theirs"), "FULL_HEALTH", -1)
    with recording(tmp_path / "ours"):
        tf.function(lambda x: tf.sin(x))(tf.exp(tf.ones(40)))
    tf.debugging.experimental.disable_dump_debug_info()

    for name, length in (("ours", 17), ("theirs", 11)):
        dump = Dump(tmp_path / name)
        assert [len(values) for values in dump.traced("Sin") + dump.summaries("Exp")] == [
            length
        ] * 2


def test_unknown_tensorflow_falls_back_to_full_health(tmp_path, monkeypatch, capsys):
    monkeypatch.delattr(hooks.traceback_utils, "_EXCLUDED_PATHS")  # The last to be patched.
    with recording(tmp_path):
        monkeypatch.undo()
        tf.function(lambda x: tf.sin(x))(tf.ones(1))

    assert [len(values) for values in Dump(tmp_path).traced("Sin")] == [11]
    assert "Recording plain FULL_HEALTH" in capsys.readouterr().err


def test_the_users_source_is_kept_though_it_is_gone_by_the_first_call(tmp_path):
    path = tmp_path / "made.py"
    path.write_text("import tensorflow as tf\nlog = lambda x: tf.math.log(x)\n")
    with recording(tmp_path / "run"):
        log = tf.function(runpy.run_path(str(path))["log"], autograph=False)
        traced = log.get_concrete_function(tf.TensorSpec(()))
        path.unlink()
        traced(1.0)

    assert Dump(tmp_path / "run").sources[str(path)][1] == "log = lambda x: tf.math.log(x)"


def test_the_recording_ends_before_the_disk_is_full(tmp_path, monkeypatch, capsys):
    disk = shutil.disk_usage(tmp_path)._replace(free=1 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    with recording(tmp_path):
        assert tf.exp(0.0) + tf.exp(0.0) == 2

    assert "nearly full" in Dump(tmp_path).annotations("recorder")["failed"]
    assert capsys.readouterr().err.count("nearly full") == 1


def test_failure_of_the_recorder_spares_the_program(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(summaries, "of_eager_tensor", lambda *_: bytes(-1))
    with recording(tmp_path):
        assert tf.exp(0.0) == 1
    notes = Dump(tmp_path).annotations("recorder")

    assert "ValueError" in notes["failed"]
    assert "finished" not in notes
    assert capsys.readouterr().err.count("the recording failed") == 1
