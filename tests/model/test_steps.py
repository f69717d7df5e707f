"""Steps and iterations, against what the programs are known to do."""

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "where", "source", "steps", "iterations"),
    [
        ("log_of_zero", "op_type = 'Log'", "call", 8, 1),
        ("retrace", "op_type = 'Mean'", "call", 8, 1),
        ("nan_in_while", "op_type = 'Sqrt'", "call", 6, 4),
        ("nan_in_shared_function", "op_type = 'Sqrt'", "call", 6, 2),
        ("tf21_full_tensor", "op_name LIKE '%doubled'", "call", 2, 2),
        ("eager_reciprocal", "op_type = 'Reciprocal'", "loop", 7, 1),
        ("eager_mixed", "op_type = 'Reciprocal'", "loop", 7, 1),
        ("same_second", "op_type = 'Log'", "loop", 3, 1),
        ("bad_input_map", "op_type = 'Log'", "element", 7, 1),
        ("bad_input_map", "op_type LIKE '%PyFunc' AND output_slot = 0", "element", 7, 1),
        ("loop_v1", "op_name LIKE '%next_x'", "repetition", 1, 5),
        ("multi_host", "op_name = 'log1'", "repetition", 1000, 1),
    ],
)
def test_each_step_has_each_iteration_once(warehouse_of, run, where, source, steps, iterations):
    rows = warehouse_of(run).sql(
        f"SELECT step_source, step, iteration FROM tensors WHERE run = '{run}' AND {where} "
        "ORDER BY tensor_id"
    )
    assert rows.tuples() == [(source, s, i) for s in range(steps) for i in range(iterations)]


def steps_by(warehouse_of, run, column, where):
    rows = warehouse_of(run).sql(
        f"SELECT {column}, min(step), max(step) FROM tensors WHERE run = '{run}' AND {where} "
        "GROUP BY 1 ORDER BY 1"
    )
    return rows.tuples()


def test_steps_go_on_past_the_last_recorded_call_of_a_killed_run(warehouse_of):
    assert steps_by(warehouse_of, "unbuffered_sigkill", "step_source", "kind = 'graph'") == [
        ("call", 0, 147),
        ("repetition", 148, 150),
    ]


def test_keras_training_and_validation_count_apart_across_retraces(warehouse_of):
    assert steps_by(warehouse_of, "ragged_schedule", "function_name", "step_source = 'call'") == [
        ("one_step_on_data", 0, 5),
        ("one_step_on_data (evaluate)", 0, 3),
    ]


def test_an_op_of_only_one_turn_counts_to_that_turn(warehouse_of):
    rows = warehouse_of("relu_dead").sql(
        "SELECT step FROM executions JOIN runs USING (run_id) "
        "WHERE name = 'relu_dead' AND op_type = 'AssignSubVariableOp'"
    )
    assert rows.tuples() == [(4,)]
