"""The recorder writes down attributes, control edges and calls, and the model reads them."""

import numpy as np
import pytest
import tensorflow as tf

from tests.record.dumps import recording

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unjudged")]
both_ways = pytest.mark.parametrize("jit_compile", [False, True], ids=["plain", "xla"])


@pytest.fixture
def ran(tmp_path, warehouse):
    def ran(program, *arguments):
        with recording(tmp_path / "run"):
            program(*arguments)
        warehouse.ingest(tmp_path / "run")
        return warehouse

    return ran


def sources(warehouse, op_name):
    """For each time that an op ran, the named ops upstream of it."""
    ids = warehouse.sql(f"SELECT tensor_id FROM tensors WHERE op_name = '{op_name}' ORDER BY 1")
    walks = (warehouse.query("upstream", run="run", tensor_id=row["tensor_id"]) for row in ids)
    return [{row["op_name"] for row in walk if row["op_name"][:4] == "from"} for walk in walks]


def bases(warehouse):
    return {
        (row["kind"], row["basis"])
        for row in warehouse.sql("FROM dataflow")
        if row["kind"] != "input"
    }


@both_ways
def test_calls_of_one_function_with_equal_tensors_are_kept_apart(ran, jit_compile):
    inner = tf.function(lambda x: tf.negative(x, name="inside"))

    @tf.function(jit_compile=jit_compile)
    def outer(x):
        a, b, c = (tf.abs(x, name=f"from_{name}") for name in "abc")
        first, _, third = inner(b), inner(c), inner(a)  # The second is pruned.
        return tf.square(third, name="third"), tf.square(first, name="first")

    warehouse = ran(outer, tf.ones(2))

    assert sources(warehouse, "inside") == [{"from_b"}, {"from_a"}]
    assert sources(warehouse, "first") == [{"from_b"}]
    assert sources(warehouse, "third") == [{"from_a"}]
    assert {row["basis"] for row in warehouse.query("tensor_edges", run="run", step=0)} == {
        "recorded"
    }


def test_calls_that_need_different_results_are_kept_apart(ran):
    inner = tf.function(lambda x, y: (-x, -y))

    @tf.function
    def outer(x):
        a, b, c, d = (tf.abs(x, name=f"from_{name}") for name in "abcd")
        left, right = inner(a, b)[0], inner(c, d)[1]
        return tf.square(left, name="left"), tf.square(right, name="right")

    warehouse = ran(outer, tf.ones(2))

    assert sources(warehouse, "left") == [{"from_a"}]
    assert sources(warehouse, "right") == [{"from_d"}]


def test_a_function_with_several_callers_has_recorded_edges_and_inferred_turns(ran):
    inner = tf.function(lambda x: -x)
    middle = tf.function(lambda x: inner(x + 1))

    warehouse = ran(tf.function(lambda x: inner(x) * middle(x)), tf.ones(2))

    assert {basis for _, basis in bases(warehouse)} == {"recorded"}
    turns = {row["basis"] for row in warehouse.query("tensor_edges", run="run", step=0)}
    assert turns == {"recorded", "inferred: by order of tracing"}


def test_loops_branches_and_a_nested_gradient_have_recorded_edges(ran):
    layer = tf.function(lambda x: tf.tanh(x, name="from_layer"))

    @tf.function
    def outer(x):
        limit, a, b = (tf.abs(x, name=f"from_{name}") for name in ("limit", "a", "b"))
        [total] = tf.while_loop(lambda t: tf.less(t, limit, name="test"), lambda t: [t + a], [0.0])
        cases = [lambda: b, lambda: a, lambda: tf.multiply(b, 2.0, name="chosen")]
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = layer(x)
        return total, tf.switch_case(tf.cast(x, tf.int32), cases), tape.gradient(y, x)

    warehouse = ran(outer, tf.constant(2.0))

    kinds = ("argument", "result", "loop", "branch", "saved")
    assert bases(warehouse) == {(kind, "recorded") for kind in kinds}
    assert sources(warehouse, "while/test") == [{"from_limit"}, {"from_limit", "from_a"}]
    assert sources(warehouse, "switch_case/indexed_case/chosen") == [{"from_b"}]


def test_two_variables_that_one_function_is_given_are_not_taken_for_one(ran):
    def program():
        first, second = tf.Variable(1.0, name="first"), tf.Variable(1.0, name="second")
        halve = tf.function(lambda variable: variable.assign(variable / 2))
        tf.function(lambda: (halve(first), halve(second)))()

    writes = ran(program).sql(
        "SELECT op_id, count(DISTINCT variable_id) AS variables FROM internal.variable_links "
        "WHERE access = 'write' AND NOT is_initial GROUP BY op_id"
    )

    assert {row["variables"] for row in writes} == {1}


def convolve(x):
    return tf.nn.conv2d(x, tf.ones((2, 2, 1, 1)), [1, 2, 3, 1], "SAME")


def in_a_session(x):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        session.run(convolve(tf.constant(x)))


@pytest.mark.parametrize("program", [convolve, tf.function(convolve), in_a_session])
def test_attributes(ran, program):
    rows = ran(program, np.ones((1, 4, 4, 1), np.float32)).query(
        "op_attributes", run="run", op="Conv2D"
    )

    found = {row["attribute"]: row["value"] for row in rows}
    assert (found["strides"], found["padding"]) == ("[1,2,3,1]", "SAME")
    assert (found["data_format"], len(rows)) == ("NHWC", len(found))


def test_control_edges(ran):
    @tf.function
    def program(x):
        with tf.control_dependencies([tf.abs(x, name="earlier")]):
            return tf.negative(x, name="later")

    rows = ran(program, tf.ones(2)).query("control_edges", run="run", op="later")

    assert [(row["source_op_name"], row["source_op_type"]) for row in rows] == [("earlier", "Abs")]


def test_calls_within_calls_are_kept_apart(ran):
    def both(x):
        shared = tf.negative(x)
        return shared, tf.exp(shared)

    inner = tf.function(both)
    middle = tf.function(lambda x, y: (inner(x)[0], inner(y)[1]))

    @tf.function
    def outer(x):
        a, b, c, d = (tf.abs(x, name=f"from_{name}") for name in "abcd")
        results = *middle(a, b), *middle(c, d)
        return [tf.square(each, name=f"to_{n}") for each, n in zip(results, "abcd", strict=True)]

    warehouse = ran(outer, tf.ones(2))

    assert [sources(warehouse, f"to_{name}") for name in "abcd"] == [
        [{f"from_{name}"}] for name in "abcd"
    ]


def test_an_attribute_may_be_any_sequence_in_eager_code(ran):
    rows = ran(tf.squeeze, tf.ones((1, 2)), range(1)).query(
        "op_attributes", run="run", op="Squeeze"
    )

    assert {row["attribute"]: row["value"] for row in rows}["squeeze_dims"] == "[0]"
