"""Expected rows come from reading the programs: log_of_zero.py trains for 8 steps and takes the
Log at line 20; eager.py takes the Reciprocal of a zero at line 29, in step 4 of 7."""

import itertools

import numpy as np
import pytest

pytestmark = pytest.mark.slow

RUNS = (
    *("log_of_zero", "log_of_zero_full_tensor", "eager_reciprocal", "towers_eager"),
    *("loop_v1", "loop_v2", "nan_in_while", "dtypes_graph", "dtypes_eager", "tf21_full_tensor"),
)


@pytest.fixture(scope="module")
def ask(warehouse_of):
    warehouse = warehouse_of(*RUNS)

    def rows(name, run, columns, **params):
        result = warehouse.query(name, run=run, **params)
        picked = [tuple(row[column] for column in columns.split()) for row in result]
        return picked if " " in columns else [value for (value,) in picked]

    return rows


def test_tensors_at_line(ask):
    assert ask("tensors_at_line", "log_of_zero", "step op_type has_nonfinite", line=20) == [
        (step, "Log", step >= 5) for step in range(8)
    ]
    assert ask("tensors_at_line", "eager_reciprocal", "kind inf_count", line=29, step=4) == [
        ("eager", 1)
    ]
    assert len(ask("tensors_at_line", "log_of_zero", "step", line=20, file="log_of_zero.py")) == 8
    assert ask("tensors_at_line", "log_of_zero", "step", line=20, file="zero.py") == []


def test_op_history(ask):
    assert ask("op_history", "eager_reciprocal", "step inf_count", op="Reciprocal") == [
        (step, int(step == 4)) for step in range(7)
    ]
    losses = ask("op_history", "log_of_zero_full_tensor", "value", op="train_step")
    assert np.isnan(losses).tolist() == [False] * 5 + [True] * 3
    inside = ask("op_history", "log_of_zero_full_tensor", "value", op="Neg", line=21)
    assert repr(losses) == repr(inside)
    assert ask("op_history", "towers_eager", "line", op="Tanh", line=19) == [19] * 6


def halley(x):
    f = np.polynomial.Polynomial([-1000, 1, 1, 5, 0.1])
    slope, bend = f.deriv()(x), f.deriv(2)(x)
    return x - 2 * f(x) * slope / (2 * slope**2 - f(x) * bend)


@pytest.mark.parametrize("run", ["loop_v1", "loop_v2"])
def test_loop_values_follow_halleys_method(ask, run):
    x, expected = halley(-10), []
    for iteration in range(5):
        x = halley(x)
        expected.append((iteration, pytest.approx(x, rel=1e-4), [pytest.approx(x, rel=1e-4)]))
    assert ask("loop_values", run, "iteration value elements", op="next_x") == expected
    names = ask("loop_values", run, "op_name")
    assert "while/next_x" in names and "first_x" not in names


def test_loop_values_lists_a_loop_variable_once_a_turn(ask):
    rows = ask("loop_values", "loop_v2", "iteration value", op="Placeholder_1")
    x = itertools.accumulate(range(4), lambda x, _: halley(x), initial=halley(-10))
    assert rows == [(turn, pytest.approx(value, rel=1e-4)) for turn, value in enumerate(x)]


def test_loop_values_of_an_eager_loop_over_two_kernels(ask):
    rows = ask("loop_values", "towers_eager", "iteration op_name elements", line=25, step=3)
    assert [(i, op, len(elements)) for i, op, elements in rows] == [(0, "Mul", 12), (1, "Mul", 12)]
    assert set(ask("loop_values", "towers_eager", "elements", line=25, max_elements=11)) == {None}


def test_eager_or_graph(ask):
    lines = dict(ask("eager_or_graph", "log_of_zero", "line ran_as"))
    assert (lines[13], lines[20], lines[40]) == ("eager", "graph", "call")
    assert "call" in ask("eager_or_graph", "tf21_full_tensor", "ran_as")
    assert set(ask("eager_or_graph", "eager_reciprocal", "ran_as")) == {"eager"}


def test_bad_elements(ask):
    rows = ask("bad_elements", "dtypes_graph", "indices element", op="bfloat16_matrix")
    assert repr(rows) == "[([1, 0], nan), ([1, 1], inf), ([1, 2], -inf)]"
    assert ask("bad_elements", "dtypes_graph", "indices", op="float32_rank7", top=2) == [
        [int(i) for i in np.unravel_index(flat, (1, 2, 1, 1, 3, 1, 1))] for flat in (3, 4)
    ]
    assert ask("bad_elements", "dtypes_eager", "flat_index", top=3) == [3, 4, 5]
    # The outlier is in example 0 of step 5.
    first = ask("bad_elements", "log_of_zero_full_tensor", "step op_name indices", top=2)
    assert [(step, op, indices[0]) for step, op, indices in first] == [(5, "Log", 0)] * 2


def test_a_bad_tensor_whose_elements_are_unknown_still_gets_a_row(ask):
    assert ask("bad_elements", "dtypes_graph", "indices", op="complex64_matrix") == [None]
    with pytest.warns(UserWarning, match="FULL_TENSOR"):
        assert ask("bad_elements", "log_of_zero", "op_name indices", top=1) == [("Log", None)]


def test_op_stack_and_tensor_stack(ask):
    frames = [(40, "<module>"), (28, "train_step"), (20, "cross_entropy")]
    assert ask("op_stack", "log_of_zero", "line func", op="Log") == frames
    assert ask("op_stack", "eager_reciprocal", "code", op="Reciprocal") == [
        "class_weights = tf.math.reciprocal(counts)  # CAUSE"
    ]
    [log] = ask("tensors_at_line", "log_of_zero", "tensor_id", line=20, step=5)
    assert ask("tensor_stack", "log_of_zero", "line func", tensor_id=log) == frames
    depths = ask("tensor_stack", "log_of_zero", "depth", tensor_id=log, libraries=True)
    assert depths == list(range(len(depths))) and len(depths) > 3
    [eager] = ask("tensors_at_line", "towers_eager", "tensor_id", line=21, step=0)[:1]
    assert ask("tensor_stack", "towers_eager", "line", tensor_id=eager) == [40, 21]


def test_graph_nesting(ask):
    rows = ask("graph_nesting", "nan_in_while", "depth graph_name role")[:5]
    assert [(depth, name and name.rstrip("_0123456789"), role) for depth, name, role in rows] == [
        (0, None, "top"),
        (1, "train_step", "function"),
        (2, "looped", "function"),
        (3, "while_cond", "loop"),
        (3, "while_body", "loop"),
    ]
    assert sum(ask("graph_nesting", "nan_in_while", "trace_count")) == 762
    assert sum(ask("graph_nesting", "tf21_full_tensor", "trace_count")) == 32
    assert ask("graph_nesting", "towers_eager", "depth") == []


def test_function_calls_and_call_traces(ask):
    calls = ask("function_calls", "log_of_zero", "step line trace_count nonfinite_count")
    assert [(*call[:3], call[3] > 0) for call in calls] == [(s, 40, 33, s >= 5) for s in range(8)]
    call = ask("function_calls", "log_of_zero", "execution_id", function="train_step")[5]
    traces = ask("call_traces", "log_of_zero", "op_name has_nonfinite", execution_id=call)
    assert len(traces) == 33
    assert next(name for name, is_bad in traces if is_bad) == "Log"
    assert ask("function_calls", "log_of_zero", "step", function="train") == []
    assert ask("function_calls", "towers_eager", "step") == []
