"""A reason is given only where no other is possible. The programs are those of failing_ops.py."""

import pytest

from tfdbg_sql.analysis.explain import hazards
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
        ("product", "MatMul", "overflow", "the result is too large for float32"),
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


def test_every_hazard_has_a_sentence():
    names = {hazard.name for hazard in hazards.HAZARDS + hazards.OVERFLOWS}
    assert names == explanation_words.HAZARDS.keys()
