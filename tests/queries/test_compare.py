import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def ask(warehouse_of):
    def rows(name, baseline, candidate, columns, **params):
        result = warehouse_of(baseline, candidate).query(
            name, baseline=baseline, candidate=candidate, **params
        )
        return [tuple(row[column] for column in columns.split()) for row in result.dicts()]

    return rows


def test_op_matches_follow_the_dataflow_and_not_the_order(ask):
    """The refactored program builds the second tower first."""
    rows = ask("op_matches", "towers", "towers_refactored", "op_name baseline_op_name confidence")
    assert [row for row in rows if row[0].endswith("/Tanh")] == [
        ("tower/Tanh", "Tanh_1", 1),
        ("tower_1/Tanh", "Tanh", 1),
    ]


def test_op_changes(ask):
    rows = ask("op_changes", "commit_2", "commit_3", "change op_type line")
    assert rows == [("added", "Log", 17), ("removed", "Log1p", 17)]
    rows = ask("op_changes", "towers_health", "towers_float64", "change before after")
    assert {row for row in rows if row[1]} == {("dtype", "float32", "float64")}


def test_retraces_are_no_new_ops(ask):
    """Each wrapper is traced once and embeds a longer first sentence."""
    rows = ask("op_changes", "lengths_retraced", "lengths_rewrapped", "change op_type")
    assert rows == [("shape", "ResourceGather")]


def test_first_divergence(ask):
    columns = "verdict compared_by op_type step line difference"
    rows = ask("first_divergence", "towers", "towers_late_decay", columns)
    assert rows == [("different", "values", "Mul", 4, 25, "values")]


def test_error_by_step(ask):
    rows = ask("error_by_step", "towers", "towers_late_decay", "function_name step differing_count")
    assert [count > 0 for name, _, count in rows if name] == [False] * 4 + [True] * 2
    assert rows[4] == ("train_step", 4, 2)  # The two updates.


def test_tensor_differences(ask):
    """A tenth of the rate gives a tenth of each update."""
    columns = "op_name max_rel_error cosine"
    rows = ask("tensor_differences", "towers", "towers_late_decay", columns, step=4)
    expected = pytest.approx(0.9, 1e-5), pytest.approx(1)
    assert rows == [("mul_2", *expected), ("mul_3", *expected)]


def test_source_changes_leave_out_moved_lines(ask):
    assert ask("source_changes", "commit_1", "commit_2", "change line") == [
        ("removed", 19),
        ("added", 10),
        ("added", 20),
    ]
