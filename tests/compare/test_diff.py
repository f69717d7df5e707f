import json
import shutil

import numpy as np
import pytest

from tests import scenarios
from tests.commands import refusal, run
from tfdbg_sql.report.json import plain


@pytest.fixture
def diff(warehouse_of):
    def compare(baseline, candidate, **tolerances):
        return warehouse_of(baseline, candidate).diff(baseline, candidate, **tolerances)

    return compare


@pytest.mark.slow
@pytest.mark.parametrize("case", scenarios.cases("diff"), ids=scenarios.label)
def test_known_answers(diff, case):
    report = plain(diff(case["baseline"], case["dump"]))
    assert scenarios.is_right(case, report), (report["verdict"], report["origin"])


@pytest.mark.slow
def test_errors_are_numpys_and_the_query_agrees(warehouse_of):
    warehouse = warehouse_of("towers", "towers_other_batch")
    origin = warehouse.diff("towers", "towers_other_batch").origin
    old, new = (
        warehouse.tensor(name, "matmul_1", step=3).astype(float).ravel()
        for name in ("towers", "towers_other_batch")
    )
    assert origin["max_abs_error"] == pytest.approx(abs(new - old).max())
    assert origin["max_rel_error"] == pytest.approx(abs((new - old) / old).max())
    assert origin["cosine"] == pytest.approx(old @ new / np.linalg.norm(old) / np.linalg.norm(new))
    assert (origin["cause"], "`items`" in origin["reason"]) == ("input", True)


@pytest.mark.slow
def test_tolerance_is_per_element_in_python_and_in_sql(warehouse_of):
    """Just below the largest error, no statistic gives the difference away."""
    names = {"baseline": "edited", "candidate": "edited_transposed"}
    warehouse = warehouse_of(*names.values())
    [(largest,)] = warehouse.sql(
        """
        SELECT max(list_max(list_transform(
            list_zip(a.elements, b.elements), lambda pair: abs(pair[1] - pair[2]))))
        FROM tensor_values AS a JOIN tensor_values AS b
            USING (kind, op_name, output_slot, step, iteration)
        WHERE a.run = $baseline AND b.run = $candidate AND a.op_name NOT LIKE '%Placeholder%'
        """,
        names,
    ).tuples()
    for share, verdict in (0.99, "different"), (1.01, "identical"):
        tolerances = {"rtol": 0, "atol": share * largest}
        report = warehouse.diff(*names.values(), **tolerances)
        [row] = warehouse.query("first_divergence", **names, **tolerances).dicts()
        assert (report.verdict, row["verdict"]) == (verdict, verdict)
        assert row["tensor_id"] == (report.origin and report.origin["tensor_id"])


@pytest.mark.slow
def test_a_pure_refactor_changes_no_op(diff):
    report = diff("towers", "towers_refactored")
    assert report.added_ops == report.removed_ops == report.changed_ops == report.caveats == []
    [change] = report.changed_source
    assert "+class Tower:" in change["diff"].splitlines()


@pytest.mark.slow
def test_an_identical_verdict_says_what_it_leaves_out(diff):
    report = diff("commit_1", "commit_2")
    assert (report.verdict, report.compared_by) == ("identical", "counts")
    assert "L2Loss" in [op["op_type"] for op in report.added_ops]
    assert "values may still differ" in report.caveats[0]
    assert "Ops were added or removed" in report.caveats[-1]


def test_the_screen(warehouse_of):
    done = run(warehouse_of("sweep_1", "sweep_4"), "diff", "sweep_1", "sweep_4")
    lines = done.stdout.splitlines()
    assert done.exit_code == 1
    assert lines[0] == "Different: sweep_4 against sweep_1"
    assert "within rtol 1e-5 and atol 1e-6" in lines[1]
    assert lines[lines.index("") + 1 :][:3] == [
        "First difference, at step 0",
        "  Const `mul/x` in train_step",
        "  /project/sweep.py:18",
    ]
    assert len(lines) < 30


@pytest.mark.slow
@pytest.mark.parametrize(
    ("baseline", "candidate", "verdict", "status"),
    [("towers", "towers_longer", "identical", 0), ("edited", "edited_no_steps", "incomparable", 1)],
)
def test_json_and_exit_status(warehouse_of, baseline, candidate, verdict, status):
    done = run(warehouse_of(baseline, candidate), "diff", baseline, candidate, "--format", "json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["verdict"], report["origin"]) == (status, verdict, None)
    assert report["caveats"]


def test_refusals(warehouse_of):
    warehouse = warehouse_of("towers")
    assert "nowhere" in refusal(warehouse, "diff", "towers", "nowhere")
    assert "rtol" in refusal(warehouse, "diff", "towers", "towers", "--rtol", "nan")
    assert "atol" in refusal(warehouse, "diff", "towers", "towers", "--atol=-1")


@pytest.mark.slow
def test_changed_data_is_reported_at_its_batch(diff):
    """Keras hands the whole array to tf.data in every step. Row 5 is in the third batch."""
    origin = diff("fit_predict", "fit_nan_feature").origin
    assert (origin["step"], origin["cause"]) == (2, "input")


@pytest.mark.slow
def test_an_op_filter_is_a_caveat(diff):
    assert "filter" in diff("misaligned_int32", "misaligned_int32").caveats[-1]


@pytest.mark.slow
def test_steps_whose_calls_were_lost_count_with_the_rest(dumps, warehouse, tmp_path):
    cut = shutil.copytree(dumps / "log_of_zero", tmp_path / "cut")
    [executions] = cut.glob("*.execution")
    executions.write_bytes(executions.read_bytes()[: executions.stat().st_size // 2])
    warehouse.ingest(cut)
    sources = warehouse.sql("SELECT DISTINCT step_source FROM tensors WHERE kind = 'graph'")
    assert sorted(sources.tuples()) == [("call",), ("repetition",)]
    steps = warehouse.sql("SELECT min(step), max(step) FROM tensors WHERE kind = 'graph'")
    assert warehouse.sql("FROM internal.step_span(1)").tuples() == steps.tuples()


def test_the_steps_are_the_querys_and_no_table_is_left(warehouse_of):
    names = {"baseline": "regression_base", "candidate": "regression_changed"}
    with warehouse_of(*names.values()).open() as held:
        steps = held.diff(*names.values()).steps
        assert any(row["differing_count"] for row in steps)
        assert steps == held.query("error_by_step", **names).dicts()
        assert not held.sql("FROM duckdb_tables() WHERE database_name = 'memory'").tuples()
