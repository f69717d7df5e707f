import re
import struct

import pytest

from tests import scenarios


@pytest.fixture(scope="module")
def shared(warehouse_of):
    return warehouse_of("log_of_zero", "log_of_zero_no_tensor", "eager_reciprocal", "towers_eager")


def pick(result, columns):
    return [tuple(row[column] for column in columns.split()) for row in result]


@pytest.mark.parametrize(
    ("run", "last_step", "first_bad"), [("log_of_zero", 7, 5), ("eager_reciprocal", 6, 4)]
)
def test_run_summary(shared, run, last_step, first_bad):
    [counts] = (case["expect"] for case in scenarios.cases("counts") if case["dump"] == run)
    summary = shared.query("run_summary", run=run)
    assert pick(summary, "mode first_step last_step first_nonfinite_step stored_count") == [
        ("FULL_HEALTH", 0, last_step, first_bad, 0)
    ]
    assert pick(summary, "trace_count execution_count graph_op_count") == [
        (counts["traces"], counts["executions"], counts["graph_op_creations"])
    ]


def test_a_summary_does_not_call_the_unobserved_finite(shared):
    summary = shared.query("run_summary", run="log_of_zero_no_tensor")
    assert pick(summary, "checked_count nonfinite_count") == [(0, None)]


def test_nonfinite_by_step(shared):
    graph = shared.query("nonfinite_by_step", run="log_of_zero")
    assert pick(graph, "step") == [(5,), (6,), (7,)]
    assert pick(graph, "first_op_name")[0] == ("Log",)
    eager = shared.query("nonfinite_by_step", run="eager_reciprocal")
    assert pick(eager, "step") == [(4,), (5,), (6,)]
    assert pick(eager, "first_op_name")[0] == ("Reciprocal",)
    assert len(shared.query("nonfinite_by_step", run="towers_eager")) == 0


def test_nonfinite_by_op(shared):
    columns = "op_type line first_step last_step nonfinite_count nan_tensor_count"
    assert pick(shared.query("nonfinite_by_op", run="log_of_zero", top=1), columns) == [
        ("Log", 20, 5, 7, 3, 2)
    ]
    assert pick(shared.query("nonfinite_by_op", run="eager_reciprocal", top=4), columns) == [
        ("Reciprocal", 29, 4, 4, 1, 0),
        ("Mul", 17, 4, 4, 1, 0),
        ("Sum", 18, 4, 4, 1, 0),
        ("RealDiv", 18, 4, 4, 1, 1),
    ]


def test_nonfinite_by_line(shared):
    graph = pick(shared.query("nonfinite_by_line", run="log_of_zero"), "line first_step")
    assert graph[:2] == [(20, 5), (21, 5)]
    eager = pick(shared.query("nonfinite_by_line", run="eager_reciprocal"), "line op_types")
    assert eager[:2] == [(29, ["Reciprocal"]), (17, ["Mul"])]


def test_nan_by_op_type(shared):
    graph = dict(shared.query("nan_by_op_type", run="log_of_zero").tuples())
    assert (graph["Log"], graph["Softmax"], graph["Mean"]) == (2, 2, 3)
    eager = dict(shared.query("nan_by_op_type", run="eager_reciprocal").tuples())
    assert eager["Square"] == 3 and "Reciprocal" not in eager


def test_op_counts(shared):
    assert ("Log", 1, 8, 0) in shared.query("op_counts", run="log_of_zero").tuples()
    assert ("Tanh", 0, 0, 12) in shared.query("op_counts", run="towers_eager").tuples()


def test_largest_tensors(shared):
    graph = shared.query("largest_tensors", run="log_of_zero", top=2)
    assert pick(graph, "op_name element_count") == [("MatMul", 8 * 3), ("add", 8 * 3)]
    eager = shared.query("largest_tensors", run="towers_eager", top=1)
    assert pick(eager, "op_name shape line") == [("MatMul", [5, 4], 18)]


def record_sizes(path):
    data, offset = path.read_bytes(), 0
    while offset < len(data):
        size = struct.unpack_from("<Q", data, offset)[0] + 16
        yield size
        offset += size


@pytest.mark.parametrize("run", ["log_of_zero", "towers_eager"])
def test_dump_size_by_line_accounts_for_every_byte(shared, dumps, run):
    rows = shared.query("dump_size_by_line", run=run, top=100).dicts()
    sizes = [size for path in (dumps / run).glob("*execution*") for size in record_sizes(path)]
    assert sum(row["bytes"] for row in rows) == sum(sizes)
    assert sum(row["record_count"] for row in rows) == len(sizes)
    assert "tape.gradient" in rows[0]["code"]
    assert 0 < rows[0]["saved_share"] < rows[-1]["saved_share"] < 1


def test_the_op_regex_saves_what_it_promises(shared, dumps):
    row = shared.query("dump_size_by_line", run="log_of_zero").dicts()[1]
    types = shared.sql(
        "SELECT op_type FROM tensors WHERE run = 'log_of_zero' AND kind = 'graph' "
        "ORDER BY tensor_id"
    )
    [traces] = (dumps / "log_of_zero").glob("*traces")
    # TensorFlow keeps an op if re.match finds its type.
    saved = sum(
        size
        for trace, size in zip(types, record_sizes(traces), strict=True)
        if not re.match(row["op_regex"], trace["op_type"])
    )
    assert saved == pytest.approx(row["saved_share"] * row["bytes"] / row["share"])
    assert saved > 0
