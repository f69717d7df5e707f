"""A function is traced as it would run: pruned, in order, and compiled if it asks for that."""

import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import Dump, recording
from tfdbg_sql.record.rewrite import compiled_probes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]
both_ways = pytest.mark.parametrize("jit_compile", [False, True], ids=["plain", "xla"])


def explained(warehouse, folder):
    warehouse.ingest(folder)
    return warehouse.explain()


def limits(warehouse):
    """What `doctor` finds, but that the test runner's own code has no text."""
    kinds = (row["kind"] for row in warehouse.query("doctor", run="run"))
    return [kind for kind in kinds if kind != "no_source_text"]


def raising(x):
    return tf.gather(x, [5], name="raising")


def left_in_the_function(x):
    raising(x)
    return x


def left_in_a_call(x):
    return tf.function(lambda x: (-x, raising(x)))(x)[0]


def given_to_a_call(x):
    return tf.function(lambda x, ignored: -x)(x, raising(x))


def left_in_a_branch(x):
    return tf.cond(x[0] > 0, lambda: (-x, raising(x)), lambda: (x, x))[0]


def left_in_a_loop(x):
    return tf.while_loop(lambda x, _: x[0] < 3, lambda x, _: (x + 1, raising(x)), (x, x))[0]


@pytest.mark.parametrize(
    "program",
    [left_in_the_function, left_in_a_call, given_to_a_call, left_in_a_branch, left_in_a_loop],
)
def test_an_op_that_is_pruned_stays_so_and_says_why(tmp_path, warehouse, program):
    x = tf.ones(1)
    with recording(tmp_path / "run"):
        recorded = tf.function(program)(x)
    warehouse.ingest(tmp_path / "run")

    assert recorded == tf.function(program)(x)
    assert [row["reason"] for row in warehouse.query("why_not_run", run="run", op="raising")] == [
        "unused"
    ]
    assert limits(warehouse) == []


def nested(x, turns):
    def halve(x):
        return tf.multiply(x, 0.5, name="half")

    x = tf.add(x, 1.0, name="first")
    for turn in tf.range(turns):
        x = tf.add(x, 8.0, name="even") if turn % 2 == 0 else tf.function(halve)(x)
    return tf.negative(x, name="last")


@pytest.mark.parametrize("way", ["plain", "xla", "xla within a function", "xla within a dataset"])
def test_traces_come_in_the_order_of_the_program(tmp_path, way):
    with recording(tmp_path):
        inner = tf.function(nested, jit_compile=way != "plain")
        outer = tf.function(lambda x: tf.abs(inner(x, tf.constant(3)), name="after"))
        if "dataset" in way:
            list(tf.data.Dataset.from_tensors(1.0).map(outer))
        elif "within" in way:
            outer(tf.constant(1.0))
        else:
            tf.function(tf.abs)(inner(tf.constant(1.0), tf.constant(3)), name="after")
    names = ("first", "even", "half", "last", "after")
    traces = [(t.op_name.split("/")[-1], t.values) for t in Dump(tmp_path).traces]

    expected = [("first", 2), ("even", 10), ("half", 5), ("even", 13), ("last", -13), ("after", 13)]
    assert [trace for trace in traces if trace[0] in names] == expected


@both_ways
def test_a_loops_condition_is_traced_at_each_turn(tmp_path, jit_compile):
    with recording(tmp_path):
        tf.function(nested, jit_compile=jit_compile)(tf.constant(1.0), tf.constant(2))

    verdict = "while/LogicalAnd" if jit_compile else "while/Less"  # XLA counts the turns too.
    assert Dump(tmp_path).traced(verdict) == [True, True, False]


def test_a_nan_that_only_xla_makes_is_found(tmp_path, warehouse):
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            root = tf.sqrt(x)
        return tape.gradient(root, x, output_gradients=x)

    with recording(tmp_path / "run"):
        plain, compiled = (tf.function(slope, jit_compile=on)(tf.zeros(40)) for on in (False, True))
    explanation = explained(warehouse, tmp_path / "run")

    assert np.isfinite(plain).all() and np.isnan(compiled).all()
    assert (explanation.verdict, explanation.origin.op_type) == ("found", "SqrtGrad")


def test_a_half_mean_is_as_exact_as_xla_makes_it(tmp_path):
    with recording(tmp_path):
        mean = tf.function(tf.reduce_mean, jit_compile=True)(tf.fill([224, 224], np.float16(8)))

    assert mean == Dump(tmp_path).traced("Mean")[0] == 8


def test_a_size_that_depends_on_values_compiles(tmp_path):
    with recording(tmp_path):
        tf.function(lambda x: tf.reduce_sum(tf.exp(x[x < 1])), jit_compile=True)(tf.range(-2.0, 40))

    [summary] = Dump(tmp_path).traced("Exp")
    assert summary[1] == 3
    np.testing.assert_allclose(summary[-3:], np.exp([-2, -1, 0]), rtol=1e-6)


def countdown(x):
    total = tf.constant(0.0)
    for _ in tf.range(50):
        x -= 1
        total += tf.sqrt(x)
    return total * 2


@both_ways
def test_the_first_bad_turn_of_a_loop_is_found(tmp_path, warehouse, jit_compile):
    with recording(tmp_path / "run"):
        tf.function(countdown, jit_compile=jit_compile)(tf.constant(40.0))
    explanation = explained(warehouse, tmp_path / "run")

    origin = explanation.origin
    assert (explanation.verdict, origin.op_type, origin.iteration) == ("found", "Sqrt", 40)


@pytest.mark.parametrize(("start", "verdict"), [(2, "found"), (40, "suspected"), (60, "unknown")])
def test_no_sure_answer_rests_on_turns_that_the_log_cannot_hold(
    tmp_path, warehouse, monkeypatch, request, start, verdict
):
    monkeypatch.setattr(compiled_probes, "LOOP_WORDS", 200)
    compiled_probes.appender.cache_clear()
    request.addfinalizer(compiled_probes.appender.cache_clear)
    with recording(tmp_path / "run"):
        tf.function(countdown, jit_compile=True)(tf.constant(float(start)))

    assert explained(warehouse, tmp_path / "run").verdict == verdict
    assert limits(warehouse) == ["loop_cut"]


def test_an_error_reads_as_it_does_without_the_recorder(tmp_path):
    with recording(tmp_path), pytest.raises(tf.errors.InvalidArgumentError) as raised:
        tf.function(raising)(tf.ones(1))

    assert "Detected at node raising defined at" in raised.value.message
    assert "twin" not in raised.value.message.replace("test_twins", "")


def test_what_led_to_a_failed_check_is_in_the_dump(tmp_path, warehouse):
    checked = tf.function(lambda x: tf.debugging.check_numerics(tf.math.log(x), "bad") + 1)
    with recording(tmp_path / "run"), pytest.raises(tf.errors.InvalidArgumentError):
        checked(np.float32(-1))

    assert explained(warehouse, tmp_path / "run").origin.op_type == "Log"


def test_a_function_whose_twin_fails_runs_as_it_is(tmp_path, warehouse, monkeypatch, capsys):
    def uncompilable(dtype):
        def tfdbg_probe(x):
            return tf.strings.to_number(tf.strings.as_string(x), tf.int64)

        return compiled_probes.probe(tfdbg_probe, dtype, is_inlined=True)

    monkeypatch.setattr(compiled_probes, "as_words", uncompilable)
    with recording(tmp_path / "run"):
        assert tf.function(lambda x: -x, jit_compile=True)(tf.ones(1)) == -1

    assert "cannot be traced" in capsys.readouterr().err
    assert explained(warehouse, tmp_path / "run").verdict == "unknown"


@pytest.mark.parametrize(
    ("program", "inner"),
    [
        (lambda x: tf.math.log(tf.identity(tf.nn.softmax(x * 200))), "Softmax"),
        (lambda x: tf.reduce_max(tf.sqrt(x)), "Sqrt"),
    ],
)
def test_ops_that_tensorflow_merges_make_no_fault(tmp_path, warehouse, program, inner):
    x = tf.constant([-1.0, 4.0])
    with recording(tmp_path / "run"):
        recorded = tf.function(program)(x)

    assert np.isfinite(recorded).all()
    np.testing.assert_equal(recorded.numpy(), tf.function(program)(x).numpy())
    assert explained(warehouse, tmp_path / "run").verdict == "clean"
    assert limits(warehouse) == []
    [row] = warehouse.query("why_not_run", run="run", op=inner)
    assert "merges it" in row["message"]


@both_ways
def test_a_call_that_raises_is_not_repeated(tmp_path, jit_compile):
    def count_and_fail(x):
        with tf.control_dependencies([calls.assign_add(1)]):
            return tf.reshape(x, [calls + 2, 1])

    def calls_made():
        calls.assign(0)
        with pytest.raises(tf.errors.InvalidArgumentError):
            tf.function(count_and_fail, jit_compile=jit_compile)(tf.ones(2))
        return int(calls)

    calls = tf.Variable(0)
    with recording(tmp_path):
        recorded = calls_made()

    assert recorded == calls_made()
    assert "untraceable" not in Dump(tmp_path).annotations("recorder")


def test_an_iterator_can_be_checkpointed(tmp_path):
    with recording(tmp_path / "run"):
        iterator = iter(tf.data.Dataset.range(3).map(lambda x: tf.multiply(x, 2, name="twice")))
        next(iterator)
        checkpoint = tf.train.Checkpoint(iterator=iterator)
        checkpoint.restore(checkpoint.save(str(tmp_path / "checkpoint")))
        assert list(iterator) == [2, 4]

    assert set(map(int, Dump(tmp_path / "run").traced("twice"))) == {0, 2, 4}


def test_a_dataset_within_a_function_is_traced_and_saved_clean(tmp_path):
    def total():
        data = tf.data.Dataset.range(3).map(lambda x: tf.multiply(x, 2, name="twice"))
        return data.reduce(np.int64(0), lambda so_far, x: so_far + x)

    module = tf.Module()
    module.total = tf.function(total)
    with recording(tmp_path / "run"):
        module.total()
        tf.saved_model.save(module, str(tmp_path / "model"), module.total.get_concrete_function())

    assert sorted(Dump(tmp_path / "run").traced("twice")) == [0, 2, 4]
    assert b"tfdbg_probe" not in (tmp_path / "model/saved_model.pb").read_bytes()
    assert tf.saved_model.load(str(tmp_path / "model")).total() == 6
