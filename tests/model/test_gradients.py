"""The lines are those of backward.py, which takes two square roots, and of backward_loop.py."""

import pytest

from tests.scenarios import marked_line


def forward_lines(warehouse, run, op_type):
    rows = warehouse.sql(
        "SELECT DISTINCT forward_line FROM tensors "
        "WHERE run = $run AND op_type = $type AND is_gradient",
        {"run": run, "type": op_type},
    )
    return {line for (line,) in rows.tuples()}


@pytest.mark.parametrize("run", ["backward_sqrt", "backward_sqrt_eager"])
def test_one_gradient_stack_serves_several_lines(warehouse_of, run):
    warehouse = warehouse_of(run)
    assert forward_lines(warehouse, run, "SqrtGrad") == {17, 23}
    assert forward_lines(warehouse, run, "MatMul") == {15}
    assert forward_lines(warehouse, run, "Neg") == {15, 24}  # One reads no forward tensor.


def test_gradient_of_a_loop_body(warehouse_of):
    found = forward_lines(warehouse_of("backward_loop"), "backward_loop", "SqrtGrad")
    assert found == {marked_line("backward_loop.py", "length")}


def test_custom_gradient_keeps_its_own_line(warehouse_of):
    assert forward_lines(warehouse_of("custom_gradient"), "custom_gradient", "Exp") == {None}


def test_eager_and_graph_agree(warehouse_of):
    warehouse = warehouse_of("towers", "towers_eager")
    for op_type in ("TanhGrad", "MatMul", "Sign"):
        lines = forward_lines(warehouse, "towers", op_type)
        assert lines == forward_lines(warehouse, "towers_eager", op_type)
        assert lines
        assert None not in lines


def test_gradients_of_residual_blocks_stay_in_their_layer(warehouse_of):
    rows = warehouse_of("residual_blocks").sql(
        "SELECT DISTINCT regexp_extract(op_name, '/(attend|mix)(_[0-9]+)?/', 1) AS part, "
        "forward_line FROM tensors WHERE run = 'residual_blocks' AND is_gradient AND part <> ''"
    )
    parts = ("attend", "mix")
    assert set(rows.tuples()) == {(p, marked_line("residual_blocks.py", p)) for p in parts}


@pytest.mark.slow
def test_a_second_backward_pass_finds_its_ops_though_it_reads_an_old_tensor(warehouse, tmp_path):
    import tensorflow as tf

    from tests.record.dumps import tensorflows_recording

    with tensorflows_recording(tmp_path / "run"):
        rows, weights = tf.random.normal((4, 3)), tf.Variable(tf.ones((3, 3)))
        for _ in range(8):
            with tf.GradientTape(persistent=True) as tape:
                hidden = tf.tanh(tf.matmul(rows, weights))
                losses = tf.reduce_sum(tf.square(hidden)), tf.reduce_sum(tf.exp(hidden))
            for loss in losses:
                weights.assign_sub(0.01 * tape.gradient(loss, weights))
    warehouse.ingest(tmp_path / "run")
    [line] = warehouse.sql("SELECT DISTINCT line FROM tensors WHERE op_type = 'Tanh'").tuples()
    assert forward_lines(warehouse, "run", "TanhGrad") == set(line)
