"""A reason is given only where no other is possible. The programs are those of failing_ops.py."""

import pytest

from tfdbg_sql.analysis.explain import hazards
from tfdbg_sql.analysis.explain.health import Bad
from tfdbg_sql.report import explanation_words


@pytest.mark.parametrize(
    ("run", "op_type", "cause", "reason"),
    [
        ("power_overflow", "Pow", "overflow", "the result is too large for float32"),
        ("power_of_zero", "Pow", "division", "the exponent holds 1 negative number: zero to a"),
        ("power_either", "Pow", "other", "Pow made +Inf from finite input."),
        ("slogdet", "LogMatrixDeterminant", "domain", "the matrix is singular"),
        ("solve", "MatrixTriangularSolve", "other", " from finite input."),
        ("empty_max", "Max", "domain", "The input is empty: the maximum of no elements is -Inf."),
        ("empty_min", "Min", "domain", "The input is empty: the minimum of no elements is +Inf."),
        ("tiny_divisor", "RealDiv", "overflow", "the result is too large for float32"),
        ("tiny_divisor_concise", "RealDiv", "other", "RealDiv made +Inf from finite input."),
        ("product", "MatMul", "overflow", "or a value on the way to it, is too large for float32"),
    ],
)
def test_the_reason_is_the_true_one_or_none(warehouse_of, run, op_type, cause, reason):
    report = warehouse_of(run).explain(run)
    assert (report.verdict, report.origin.op_type, report.origin.step) == ("found", op_type, 2)
    assert report.cause == cause
    assert reason in report.reason
    assert all(place.health.startswith("finite") for place in report.inputs)
    assert report.inputs


def test_a_row_of_the_growth_is_about_one_op(warehouse_of):
    warehouse = warehouse_of("two_growths")
    *_, last = warehouse.explain("two_growths").growth
    [(step, before), (_, now)] = warehouse.sql(
        "SELECT step, max_value FROM tensors WHERE run = 'two_growths' AND op_name = $op "
        "AND step > 0 ORDER BY step",
        {"op": last["op_name"]},
    ).tuples()
    assert (step, last["magnitude"]) == (1, now)
    assert last["leap"] == pytest.approx(now / before)


def test_a_gpu_leaves_open_why_a_sparse_cross_entropy_failed():
    def causes(device):
        found = hazards.explanations("SparseSoftmaxCrossEntropyWithLogits", Bad.NAN, {}, device)
        return {hazard.cause for hazard in found}

    assert causes("/device:CPU:0") == {"overflow"}
    assert causes("/device:GPU:0") == {"overflow", "domain"}


def test_a_step_that_counts_elements_says_so(warehouse_of):
    in_a_map, in_the_step = (warehouse_of(r).explain(r) for r in ("bad_input_map", "log_of_zero"))
    assert "steps count its elements" in " ".join(in_a_map.caveats)
    assert in_the_step.caveats == []


@pytest.mark.slow
def test_complex_values_that_are_not_finite_are_seen(warehouse_of):
    report = warehouse_of("dtypes_graph").explain("dtypes_graph")
    held = {place.op_name: place.health for place in report.harmless}
    assert held["complex64_nan"] == "1 NaN of 1 complex64"
    assert held["complex64_inf"] == "not finite, 1 complex64"


def test_every_hazard_has_a_sentence():
    names = {hazard.name for hazard in (*hazards.HAZARDS, *hazards.OVERFLOWS, hazards.BAD_LABEL)}
    assert names == explanation_words.HAZARDS.keys()
