"""Each rule on a real dump that trips it, and on healthy ones that must not."""

import pytest

from tests import scenarios

pytestmark = pytest.mark.slow

CASES = scenarios.cases("check")


def faults(warehouse, rule, run, **params):
    rows = warehouse.query(rule, run=run, **params).dicts()
    return [row for row in rows if row["severity"] != "info"]


@pytest.mark.parametrize("case", CASES, ids=scenarios.label)
def test_known_answers(warehouse_of, case):
    run, rule = case["dump"], case["expect"]["rule"]
    warehouse = warehouse_of(run)
    if rule is None:
        findings = warehouse.check(run)
    else:
        findings = [row | {"rule": rule} for row in faults(warehouse, f"check_{rule}", run)]
    assert scenarios.is_right(case, findings), findings


@pytest.mark.parametrize(
    ("rule", "run", "op_type", "code", "step", "words"),
    [
        (
            "check_zero_gradients",
            "mlp_sign",
            "Const",
            "hidden @ kernel)",
            0,
            "one variable gets none",
        ),
        ("check_zero_gradients", "dying_relu", "ReluGrad", "# activation", 4, "last 8 steps"),
        ("check_unchanged_variable", "mlp_tiny_rate", "ReadVariableOp", "@ kernel", 0, "line 42"),
        ("check_vanishing_gradients", "mlp_deep_sigmoid", "MatMul", "hidden @ kernel)", 4, "fades"),
        (
            "check_exploding_values",
            "sweep_4",
            "ReadVariableOp",
            "features @ kernel",
            1,
            "by step 9",
        ),
        ("check_saturated_activation", "mlp_raw_inputs", "Tanh", "# squash", 0, "Normalise"),
        ("check_retracing", "retrace", None, "train_step(x, rate)", 1, "Python numbers"),
        ("check_retracing", "retrace_shapes", None, "train_step(x, rate)", 1, "input_signature"),
        ("check_broadcast", "broadcast", "Sub", "predictions - y", 0, "most likely [16]"),
        ("check_broadcast", "weights_column", "Mul", "# weigh", 0, "takes [6, 1] and [6]"),
        ("check_nonfinite", "log_of_zero", "Log", "tf.math.log", 5, "explain"),
    ],
)
def test_the_place_and_the_reason(warehouse_of, rule, run, op_type, code, step, words):
    first = faults(warehouse_of(run), rule, run)[0]
    assert (first["op_type"], first["step"]) == (op_type, step)
    assert code in first["code"]
    assert words in first["message"]


@pytest.mark.parametrize(
    ("rule", "run", "threshold"),
    [
        ("check_dead_units", "dying_relu", {"min_steps": 9}),
        ("check_zero_gradients", "mlp_sign", {"min_steps": 11}),
        ("check_unchanged_variable", "mlp_tiny_rate", {"min_steps": 11}),
        ("check_vanishing_gradients", "mlp_deep_sigmoid", {"max_ratio": 1e-20}),
        ("check_exploding_values", "sweep_4", {"min_growth": 1e38}),
        ("check_saturated_activation", "mlp_raw_inputs", {"min_steps": 11}),
        ("check_retracing", "retrace", {"min_traces": 9}),
    ],
)
def test_a_threshold_lifts_the_finding(warehouse_of, rule, run, threshold):
    assert faults(warehouse_of(run), rule, run, **threshold) == []


def test_a_frozen_layer_is_an_info(warehouse_of):
    rows = warehouse_of("fit_tabular").query("check_unchanged_variable", run="fit_tabular").dicts()
    assert [(row["severity"], row["op_name"].split("/")[1][:5]) for row in rows] == [
        ("info", "dense")
    ] * 2
    assert all("never written" in row["message"] for row in rows)


@pytest.mark.parametrize("run", ["late_enable", "jit_function", "unbuffered_sigkill"])
def test_a_broken_recording_does_not_pass(warehouse_of, run):
    assert faults(warehouse_of(run), "check_incomplete_recording", run)


@pytest.mark.parametrize(
    ("rule", "baseline", "run", "expected"),
    [
        ("check_divergence", "towers", "towers_late_decay", {"step": 4, "severity": "error"}),
        ("check_divergence", "towers", "ring_sigkill", {"step": None, "severity": "warning"}),
        ("check_new_ops", "towers", "towers_mean_penalty", {"op_type": "Mean"}),
        ("check_new_dtypes", "towers_health", "towers_float64", {"severity": "warning"}),
        ("check_new_retraces", "retrace_fixed", "retrace", {"line": 26, "step": 1}),
    ],
)
def test_against_a_baseline(warehouse_of, rule, baseline, run, expected):
    first = faults(warehouse_of(baseline, run), rule, run, baseline=baseline)[0]
    assert {key: first[key] for key in expected} == expected


def test_a_refactor_passes_against_its_baseline(warehouse_of):
    warehouse = warehouse_of("towers", "towers_refactored")
    findings = warehouse.check("towers_refactored", baseline="towers")
    assert {"divergence", "new_ops", "new_dtypes", "new_retraces"} <= set(findings.rules)
    assert [f for f in findings if not f["message"].startswith("Not judged")] == []


def test_a_hinge_loss_at_zero_is_an_info(warehouse_of):
    [row] = warehouse_of("gate_hinge").query("check_zero_gradients", run="gate_hinge").dicts()
    assert row["severity"] == "info"
    assert "A loss has fallen to zero" in row["message"]
