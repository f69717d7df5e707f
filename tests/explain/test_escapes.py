"""Harm that is easily overlooked, or seen where there is none. The programs are in escapes.py."""

import pytest

from tfdbg_sql.model import feeds

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("variant", "verdict", "op_type", "step", "reason"),
    [
        ("second_output", "found", "Log", 2, "the log of a negative number"),
        ("own_list", "found", "Log", 2, "the log of a negative number"),
        ("new_mask", "found", "SelectV2", 2, "let it through"),
        ("last_update", "suspected", "AssignAddVariableOp", 2, "+Inf"),
        ("numpy_nan", "suspected", "AssignVariableOp", 2, "was set to a value that holds NaN"),
        ("filtered", "suspected", "Sum", 2, "+Inf"),
        ("unseen_guard", "suspected", "RealDiv", 2, "zero divided by zero"),
        ("complex_cast", "found", "Log", 2, "the log of a negative number"),
        ("masked_label", "found", "SparseSoftmaxCrossEntropyWithLogits", 2, "a label points at"),
        ("soft_labels", "found", "SoftmaxCrossEntropyWithLogits", 0, "each class by its label"),
        ("masked_overflow", "found", "Exp", 2, "Exp made +Inf: the result is too large"),
    ],
)
def test_the_harm_is_traced_to_its_op(warehouse_of, variant, verdict, op_type, step, reason):
    report = warehouse_of(f"escape_{variant}").explain(f"escape_{variant}")
    assert (report.verdict, report.origin.op_type, report.origin.step) == (verdict, op_type, step)
    assert reason in report.reason


@pytest.mark.parametrize("variant", ["long_loop", "least", "no_limit", "guard"])
def test_what_is_left_out_or_was_there_all_along_is_no_harm(warehouse_of, variant):
    assert warehouse_of(f"escape_{variant}").explain(f"escape_{variant}").verdict == "clean"


def test_what_lies_beyond_the_reach_of_a_feed_is_not_taken_for_finite(
    dumps, warehouse, monkeypatch
):
    monkeypatch.setattr(feeds, "_MAX_VISITS", 0)
    warehouse.ingest(dumps / "escape_filtered")
    assert warehouse.sql(
        "SELECT DISTINCT source_op_id, choice FROM internal.feed_links "
        "JOIN internal.op_links USING (run_id, op_id) WHERE op_type = 'Sum'"
    ).tuples() == [(None, None)]
    assert warehouse.explain().verdict == "suspected"


def test_the_search_takes_few_items_of_a_list_that_a_loop_reads(warehouse_of):
    warehouse = warehouse_of("escape_own_list")
    [(run_id,)] = warehouse.sql("SELECT run_id FROM runs WHERE name = 'escape_own_list'").tuples()
    [(most,)] = warehouse.sql(
        f"SELECT count(*) AS taken FROM internal.operands({run_id}, 0, 1e12, 'nonfinite') "
        "GROUP BY tensor_id ORDER BY taken DESC LIMIT 1"
    ).tuples()
    assert most < 10


@pytest.mark.parametrize(
    ("run", "line"),
    [("keras3_fit", "keras_fit.py:14"), ("recurrent_lstm", "recurrent.py:48")],
)
def test_the_harm_names_a_weight_rather_than_a_metric(warehouse_of, run, line):
    assert f"the variable made at {line} " in warehouse_of(run).explain(run).harm
